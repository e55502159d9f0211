"""Find every stored secret, in any app's `SecretField`, and encrypt them all again with the current key."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db.models import QuerySet

from integrations.secrets import SecretField, SecretUnreadable, decrypt, encrypt


def stored_secrets() -> Iterator[tuple[QuerySet[Any], str, str]]:
    """Each secret's row as a queryset, its field and its ciphertext.

    The queryset is empty if the secret has changed since.
    """
    for model in apps.get_models():
        for field in model._meta.local_fields:
            if isinstance(field, SecretField):
                rows = model._base_manager
                for pk, stored in rows.filter(**{f"{field.name}__gt": ""}).values_list("pk", field.name):
                    yield rows.filter(pk=pk, **{field.name: stored}), field.name, stored


def unreadable_secrets() -> Counter[str]:
    """How many no configured key opens, by the kind of row that holds them."""
    unreadable: Counter[str] = Counter()
    for row, _, stored in stored_secrets():
        try:
            decrypt(stored)
        except SecretUnreadable:
            unreadable[str(row.model._meta.verbose_name)] += 1
    return unreadable


def secrets_reencrypt() -> int:
    """Returns how many were written. One that cannot be read stays as it is."""
    count = 0
    for row, field, stored in stored_secrets():
        try:
            count += row.update(**{field: encrypt(decrypt(stored))})
        except SecretUnreadable:
            continue
    return count


def describe_unreadable(unreadable: Counter[str]) -> str:
    kinds = ", ".join(f"{kind}: {count:,}" for kind, count in sorted(unreadable.items()))
    return f"Stored secrets were encrypted with another key ({kinds})."


UNREADABLE_REMEDY = "Set LORE_OLD_SECRET_KEY to that key and run `lore reencrypt`, or enter them again."
