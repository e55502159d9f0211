"""The `Idempotency-Key` header: a request that is retried creates nothing more."""

import hashlib
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any

from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone
from ninja import Header

from memory.errors import InvalidInput
from memory.models import Receipt
from memory.rest.actors import caller_of
from memory.work.locks import lock_until_commit

RECEIPT_LIFETIME = timedelta(days=1)
IdempotencyKey = Annotated[
    str | None,
    Header(alias="Idempotency-Key", max_length=200, description="A retry with the same key creates nothing more."),
]


class KeyReused(InvalidInput):
    pass


def digest_of(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


@transaction.atomic
def once(request: HttpRequest, key: str | None, asked: object, create: Callable[[], list[Any]]) -> list[str]:
    """The ids of the rows that `create` makes now, or made for an earlier request with this idempotency key."""
    if not key:
        return [str(row.pk) for row in create()]
    person = caller_of(request).actor.require_person()
    key = digest_of(key)
    digest = digest_of((request.path, asked))
    lock_until_commit(f"receipt:{person.pk}:{key}")
    Receipt.objects.filter(person=person, at__lt=timezone.now() - RECEIPT_LIFETIME).delete()
    receipt = Receipt.objects.filter(person=person, key=key).first() or Receipt.objects.create(
        person=person, key=key, request=digest, created=[str(row.pk) for row in create()]
    )
    if receipt.request != digest:
        raise KeyReused("That Idempotency-Key was used for a different request.")
    return list(receipt.created)
