"""Who is acting, and the one filter that says what they may read.

Every read starts with `Model.objects.visible_to(actor)`. Each of those is built from the two conditions here,
and no role widens them. A written statement starts from the same condition, through `memory.sql.conditions`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Self
from zoneinfo import ZoneInfo

from django.db.models import Q
from django.db.models.expressions import RawSQL

from memory.errors import NotAllowed
from memory.sql.conditions import column_where

if TYPE_CHECKING:
    from memory.models import Channel, Person, Workspace

NOTHING = Q(pk__in=[])


def any_of(conditions: Iterable[Q]) -> Q:
    """The conditions joined with OR. With none, it matches no row."""
    return reduce(or_, conditions, NOTHING)


class Door(StrEnum):
    """The interface through which a request came."""

    CLI = "cli"
    CONSOLE = "console"
    SLACK = "slack"
    REST = "rest"
    MCP = "mcp"
    SYSTEM = "system"


@dataclass(frozen=True)
class Actor:
    workspace: "Workspace"
    person: "Person | None"
    """None is a full member who is in no private channel."""
    door: Door
    audience: "Channel | None" = None
    """Where the result will be posted: only what everyone there may see is used."""
    sees_everything: bool = False
    """For Lore's own background work, and the audited `--all` of the command line."""
    public_only: bool = False
    """Only what every full member may see: for a private request that its approvers will read."""
    asks_from_slack_only: bool = False
    """The result is for the person alone, but the question was put in a "Slack only" channel."""

    @classmethod
    def of(cls, person: "Person", door: Door) -> Self:
        return cls(person.workspace, person, door)

    @classmethod
    def system(cls, workspace: "Workspace", door: Door = Door.SYSTEM) -> Self:
        return cls(workspace, None, door, sees_everything=True)

    def speaking_in(self, channel: "Channel") -> Self:
        return replace(self, audience=channel)

    @property
    def zone(self) -> ZoneInfo:
        return self.person.zone if self.person else ZoneInfo("UTC")

    @property
    def is_active(self) -> bool:
        return self.person is None or (self.person.is_active and self.person.workspace_id == self.workspace.pk)

    @property
    def reads_public(self) -> bool:
        """Guests and outsiders see only their own channels, and so does a reply that one of them could read."""
        if self.person and not self.person.is_full_member:
            return False
        return self.is_active and not self.is_overheard

    @cached_property
    def is_overheard(self) -> bool:
        """Whether a guest or an outsider can read the reply.

        It is cached, as one reply makes dozens of reads. Sending the reply checks again, with a new actor.
        """
        return bool(self.audience and self.audience.has_outsiders())

    def has_role(self, role: str) -> bool:
        if self.person is None:
            return self.sees_everything
        if role == "reviewer" and not self.person.is_full_member:
            return False
        return self.is_active and (
            role in self.person.roles or (role == "operator" and "superuser" in self.person.roles)
        )

    def require_role(self, role: str) -> None:
        if not self.has_role(role):
            raise NotAllowed(f"That takes the {role} role. Ask an operator for it.")

    def require_person(self) -> "Person":
        if self.person is None:
            raise NotAllowed("That must be done as a person.")
        return self.person


def readable_channels(actor: Actor) -> Q:
    """The condition on `Channel` rows."""
    if not actor.is_active:
        return NOTHING
    readable = Q(workspace=actor.workspace.pk)
    if actor.sees_everything:
        return readable
    if actor.door in (Door.REST, Door.MCP):
        readable &= Q(slack_only=False)
    joined = NOTHING
    if actor.person and not actor.public_only:
        joined = Q(pk__in=column_where(actor.person.channels.through, "channel_id", Q(person=actor.person.pk)))
    public = Q(is_private=False) if actor.reads_public else NOTHING
    if actor.audience is None:
        return readable & (public | joined)
    # Whoever joins the channel later reads the reply too, so no other private channel counts, whoever is in it.
    here = Q(pk=actor.audience.pk)
    if actor.person and (actor.audience.is_private or not actor.person.is_full_member):
        here &= joined
    return readable & (public | here)


def readable_channel_ids(actor: Actor) -> RawSQL:
    return column_where(actor.workspace.channels.model, "id", readable_channels(actor))


def reviewed_by(actor: Actor) -> Q:
    """`memory.facts.permissions.reviews`, as a condition on the rows that the actor can read."""
    if actor.has_role("reviewer"):
        return Q(pk__isnull=False)
    if actor.person is None:
        return NOTHING
    return Q(private_to__isnull=False) | (Q(channel__is_private=True) if actor.person.is_full_member else NOTHING)


def readable_scopes(actor: Actor) -> Q:
    """The condition on rows that carry the columns of `Scoped`."""
    if not actor.is_active:
        return NOTHING
    if actor.sees_everything:
        return Q(workspace=actor.workspace.pk)
    readable = Q(channel__in=readable_channel_ids(actor))
    if actor.reads_public:
        readable |= Q(channel__isnull=True, group__isnull=True, private_to__isnull=True)
    if actor.person and actor.audience is None and not actor.public_only:
        groups = column_where(actor.person.groups.through, "group_id", Q(person=actor.person.pk))
        readable |= Q(private_to=actor.person.pk) | Q(group__in=groups)
    return Q(workspace=actor.workspace.pk) & readable
