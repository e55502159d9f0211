import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from integrations.credentials.models import ApiKey
from memory.access import Actor
from memory.audit import audit
from memory.auth.callers import Capability, open_to
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.models import Person
from memory.screening.redact import screen

# Screening knows this prefix, and redacts a key that is pasted into Slack.
PREFIX = "lore_"
LONGEST_NAME = 100
MAX_DAYS = 3650


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def checked_scopes(person: Person, scopes: Iterable[str]) -> list[str]:
    wanted = set(scopes)
    if not wanted or not wanted <= set(Capability):
        raise InvalidInput(f"Choose one or more of these scopes: {', '.join(Capability)}.")
    if not wanted <= set(open_to(person)):
        raise NotAllowed(f"{person.name} is not a full member, and can have only: {', '.join(open_to(person))}.")
    return [each.value for each in Capability if each in wanted]


@transaction.atomic
def key_create(*, actor: Actor, person: Person, name: str, scopes: Iterable[str], days: int | None = None) -> str:
    """Returns the key, which is not kept. Only its person, or the command line, may ask."""
    if actor.person != person and not actor.sees_everything:
        raise NotAllowed("A key can only be your own.")
    if not person.is_active:
        raise NotAllowed(f"{person.name} is deactivated, and cannot have a key.")
    if len(name) > LONGEST_NAME or not (name := screen(name).strip()):
        raise InvalidInput(f"A key needs a name of at most {LONGEST_NAME} characters.")
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise InvalidInput(f"A key expires in 1 to {MAX_DAYS:,} days, or never.")
    secret = PREFIX + secrets.token_hex(24)
    key = ApiKey.objects.create(
        person=person,
        name=name,
        scopes=checked_scopes(person, scopes),
        digest=digest(secret),
        hint=secret[-4:],
        expires_at=timezone.now() + timedelta(days=days) if days else None,
    )
    audit(actor=actor, event="key.created", target=key, scopes=key.scopes, holder=person.name, ending=key.hint)
    return secret


@transaction.atomic
def key_revoke(*, actor: Actor, key_id: int) -> ApiKey:
    key = ApiKey.objects.visible_to(actor).filter(pk=key_id).first()
    if key is None:
        raise NotFound("There is no such key.")
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit(actor=actor, event="key.revoked", target=key, holder=key.person.name, ending=key.hint)
    return key
