from datetime import datetime
from typing import Annotated, Any, Self

from auditlog.models import LogEntry
from django.http import HttpRequest
from ninja import Path, Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from memory.audit import audit_entries
from memory.errors import NotFound
from memory.models import Channel, Group, Person, Role
from memory.rest.actors import reader, writer
from memory.rest.fields import Body
from memory.rest.idempotency import IdempotencyKey, once
from memory.rest.pagination import Page, Paging
from memory.screening.redact import clean
from memory.workspaces.channels import channel_configure
from memory.workspaces.groups import group_delete, group_save
from memory.workspaces.people import person_set_roles

router = Router(tags=["Workspace"])


class Row(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    id: int


class PersonOut(Row):
    slack_id: str
    handle: str
    name: str
    roles: list[str]
    is_guest: bool
    is_outsider: bool
    is_active: bool


class Roles(Body):
    roles: list[Role] = Field(max_length=len(Role))


class GroupIn(Body):
    name: str
    member_ids: list[Annotated[int, Field(ge=1, lt=2**63)]] = Field(max_length=10_000)


class GroupOut(Row):
    name: str
    member_ids: list[int]

    @classmethod
    def of(cls, group: Group) -> Self:
        return cls(id=group.pk, name=group.name, member_ids=sorted(person.pk for person in group.members.all()))


class ChannelOut(Row):
    slack_id: str
    name: str
    is_private: bool
    slack_only: bool
    captures: bool


class ChannelIn(Body):
    slack_only: bool = Field(description="Once set, the channel is absent from this API. Undo it in the console")
    captures: bool


class AuditFilters(Paging):
    event: str = Field("", description="Such as `fact.forgotten`, or `fact.` for all of a kind")


class AuditOut(Row):
    at: datetime
    event: str
    door: str
    person_id: int | None
    target: str
    name: str = Field(description="The target's name at the time. Empty for a fact, a message and their like")
    details: dict[str, Any]
    before: dict[str, Any] = Field(description="What the settings in `details` were, where they changed")

    @classmethod
    def of(cls, entry: LogEntry) -> Self:
        data = entry.additional_data
        shown = {name: data[name] for name in ("event", "door", "details")}
        shown |= {"name": data.get("name", ""), "before": data.get("before", {})}
        return cls(id=entry.pk, at=entry.timestamp, person_id=data["person"], target=entry.object_repr, **shown)


@router.get("/audit", response=Page[AuditOut])
def list_audit(request: HttpRequest, filters: Query[AuditFilters]) -> Page[AuditOut]:
    """Newest first, among what you may see. For an auditor."""
    return filters.page(
        audit_entries(reader(request)).filter(changes_text__startswith=clean(filters.event)), AuditOut.of
    )


@router.get("/settings/people", response=Page[PersonOut])
def list_people(request: HttpRequest, paging: Query[Paging]) -> Page[PersonOut]:
    """People and their roles."""
    actor = reader(request)
    actor.require_role(Role.OPERATOR)
    return paging.page(Person.objects.visible_to(actor).order_by("pk"), PersonOut.model_validate)


@router.put("/settings/people/{id}/roles", response=PersonOut)
def set_roles(request: HttpRequest, id: int, body: Roles) -> PersonOut:
    """Only a superuser grants or takes `superuser`."""
    roles = [role.value for role in body.roles]
    return PersonOut.model_validate(person_set_roles(actor=writer(request), person_id=id, roles=roles))


@router.get("/settings/groups", response=Page[GroupOut])
def list_groups(request: HttpRequest, paging: Query[Paging]) -> Page[GroupOut]:
    """Groups and their members."""
    actor = reader(request)
    actor.require_role(Role.OPERATOR)
    return paging.page(Group.objects.visible_to(actor).prefetch_related("members").order_by("pk"), GroupOut.of)


@router.post("/settings/groups", response={201: GroupOut})
def create_group(request: HttpRequest, body: GroupIn, key: IdempotencyKey = None) -> Status[GroupOut]:
    """A group is a scope for facts and entries."""
    actor = writer(request)
    actor.require_role(Role.OPERATOR)
    ids = once(request, key, body, lambda: [group_save(actor=actor, **dict(body))])
    if group := Group.objects.visible_to(actor).filter(pk__in=ids).first():
        return Status(201, GroupOut.of(group))
    raise NotFound("There is no such group.")


@router.put("/settings/groups/{id}", response=GroupOut)
def update_group(request: HttpRequest, id: Annotated[int, Path(ge=1)], body: GroupIn) -> GroupOut:
    """Replace its name and its members."""
    return GroupOut.of(group_save(actor=writer(request), group_id=id, **dict(body)))


@router.delete("/settings/groups/{id}", response={204: None})
def delete_group(request: HttpRequest, id: Annotated[int, Path(ge=1)], erase: bool = False) -> Status[None]:
    """A group that holds facts or entries is deleted only with `erase`, and they go with it for good."""
    group_delete(actor=writer(request), group_id=id, erase=erase)
    return Status(204, None)


@router.get("/settings/channels", response=Page[ChannelOut])
def list_channels(request: HttpRequest, paging: Query[Paging]) -> Page[ChannelOut]:
    """The channels that you may see."""
    actor = reader(request)
    actor.require_role(Role.OPERATOR)
    return paging.page(Channel.objects.visible_to(actor).order_by("pk"), ChannelOut.model_validate)


@router.put("/settings/channels/{id}", response=ChannelOut)
def configure_channel(request: HttpRequest, id: int, body: ChannelIn) -> ChannelOut:
    """Keep a channel to Slack, or stop capturing its facts."""
    return ChannelOut.model_validate(channel_configure(actor=writer(request), channel_id=id, **dict(body)))
