"""Scopes by name: `workspace`, `personal`, `channel:NAME` and `group:NAME`."""

from memory.access import Actor
from memory.errors import InvalidInput, NotFound
from memory.models import Channel
from memory.models.scoped import Scope
from memory.screening.redact import clean
from memory.workspaces.lookups import channel_find


def scope_name(scope: Scope) -> str:
    if scope.private_to:
        return "personal"
    if scope.channel:
        return f"channel:{scope.channel.name}"
    return f"group:{scope.group.name}" if scope.group else "workspace"


def scope_named(actor: Actor, name: str) -> Scope:
    kind, _, which = clean(name).strip().partition(":")
    if kind == "workspace" and not which:
        return Scope()
    if kind in ("personal", "person") and not which:
        return Scope(private_to=actor.require_person())
    if kind == "channel" or kind.startswith("#"):
        return Scope(channel=channel_find(actor, which or kind))
    if kind == "group":
        if group := actor.require_person().groups.filter(name__iexact=which.strip()).first():
            return Scope(group=group)
        raise NotFound(f"You are in no group called {which[:100]!r}.")
    raise InvalidInput("A scope is workspace, personal, channel:NAME or group:NAME.")


def own_scopes(actor: Actor) -> list[Scope]:
    """The scopes that a person belongs to, widest first. A full member may also write to any public channel."""
    person = actor.require_person()
    channels = Channel.objects.visible_to(actor).filter(members=person, is_archived=False).order_by("name")
    return [
        *([Scope()] if person.is_full_member else []),
        *(Scope(group=group) for group in person.groups.order_by("name")),
        *(Scope(channel=channel) for channel in channels),
        Scope(private_to=person),
    ]
