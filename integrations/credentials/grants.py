from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone
from oauth2_provider import models as oauth

from integrations.credentials.keys import checked_scopes
from integrations.credentials.models import Grant
from memory.access import Actor
from memory.audit import audit
from memory.errors import NotFound


@transaction.atomic
def grant_give(*, actor: Actor, client: oauth.Application, scopes: Iterable[str]) -> Grant:
    person = actor.require_person()
    given = {"scopes": checked_scopes(person, scopes), "revoked_at": None, "created_at": timezone.now()}
    grant, _ = Grant.objects.update_or_create(person=person, client=client, defaults=given)
    audit(actor=actor, event="grant.given", target=grant, scopes=grant.scopes)
    return grant


@transaction.atomic
def grant_revoke(*, actor: Actor, grant_id: int) -> Grant:
    grant = Grant.objects.visible_to(actor).filter(pk=grant_id).first()
    if grant is None:
        raise NotFound("There is no such connection.")
    # Deleted, so that a later consent to the same client revives none of them.
    for issued in (oauth.Grant, oauth.RefreshToken, oauth.AccessToken):
        issued.objects.filter(user=grant.person.user_id, application=grant.client_id).delete()
    if Grant.objects.filter(pk=grant.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit(actor=actor, event="grant.revoked", target=grant, holder=grant.person.name)
    return grant
