"""Signing in. There are no passwords: a person follows a one-time link, from Slack or from the command line."""

import hashlib
import secrets
from datetime import timedelta
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from memory.access import Actor, Door
from memory.audit import audit
from memory.errors import NotAllowed, NotFound
from memory.models import Person, SignInLink, Workspace

LINK_MINUTES = 15
SETUP_MINUTES = 60
USED_OR_EXPIRED = "This link has been used, or has expired."


@transaction.atomic
def sign_in_link(*, actor: Actor, person: Person, next_path: str = "") -> str:
    """A link that signs `person` in once, and then opens `next_path`. Only they, or the command line, may ask."""
    if actor.person != person and not actor.sees_everything:
        raise NotAllowed("A sign-in link can only be your own.")
    if person.is_bot or not person.is_active:
        raise NotAllowed(f"{person.name} is {'a bot' if person.is_bot else 'deactivated'}, and cannot sign in.")
    token = new_token(person, LINK_MINUTES)
    audit(actor=actor, event="person.link_made", target=person)
    query = f"?{urlencode({'next': next_path})}" if next_path else ""
    return f"{settings.LORE_PUBLIC_URL}/console/login/{token}/{query}"


def setup_link() -> str:
    """For the command line, while Lore holds no workspace: whoever follows it becomes the first superuser."""
    return f"{settings.LORE_PUBLIC_URL}/console/setup/link/{new_token(None, SETUP_MINUTES)}/"


def setup_link_check(token: str, *, use: bool) -> None:
    link = SignInLink.objects.filter(digest=digest(token), expires_at__gt=timezone.now(), person=None)
    if Workspace.objects.exists() or not link.exists():
        raise NotFound(USED_OR_EXPIRED)
    if use and not link.delete()[0]:  # of two requests at once, one wins
        raise NotFound(USED_OR_EXPIRED)


def new_token(person: Person | None, minutes: int) -> str:
    token = secrets.token_urlsafe(32)
    now = timezone.now()
    SignInLink.objects.filter(expires_at__lte=now).delete()
    SignInLink.objects.create(digest=digest(token), person=person, expires_at=now + timedelta(minutes=minutes))
    return token


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def live_link(token: str) -> QuerySet[SignInLink]:
    return SignInLink.objects.filter(digest=digest(token), expires_at__gt=timezone.now(), person__is_active=True)


def link_holder(token: str) -> Person:
    """Whom the link would sign in. Looking does not use it up, as chat clients fetch links to preview them."""
    if (link := live_link(token).select_related("person__workspace").first()) and link.person:
        return link.person
    raise NotFound(USED_OR_EXPIRED)


@transaction.atomic
def link_redeem(token: str) -> Person:
    person = link_holder(token)
    if not SignInLink.objects.filter(digest=digest(token)).delete()[0]:  # of two requests at once, one wins
        raise NotFound(USED_OR_EXPIRED)
    user_for(person)
    audit(actor=Actor.of(person, Door.CONSOLE), event="person.signed_in", target=person)
    return person


def user_for(person: Person) -> User:
    """The Django user that stands for this one person in sessions and OAuth grants. It carries no rights itself."""
    if person.user is None:
        defaults = {"first_name": person.name[:150], "password": make_password(None)}
        person.user, _ = User.objects.get_or_create(username=f"person-{person.pk}", defaults=defaults)
        person.save(update_fields=["user"])
    return person.user
