"""Keep people, channels and membership in step with their source, be it an export or Slack."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from django.db import transaction
from django.utils.text import slugify

from memory.access import Actor
from memory.audit import audit_change
from memory.models import Channel, Person, Workspace
from memory.signals import workspace_opened


@dataclass(frozen=True)
class IncomingPerson:
    slack_id: str
    handle: str
    name: str
    display_name: str = ""
    title: str = ""
    time_zone: str = "UTC"
    is_bot: bool = False
    is_guest: bool = False
    is_outsider: bool = False
    is_active: bool = True


@dataclass(frozen=True)
class IncomingChannel:
    slack_id: str
    name: str
    is_private: bool
    is_shared: bool = False
    is_archived: bool = False


def workspace_create(*, name: str, slack_id: str = "") -> Workspace:
    stem = slug = slugify(name, allow_unicode=True)[:90] or "workspace"
    number = 1
    while Workspace.objects.filter(slug=slug).exists():
        number += 1
        slug = f"{stem}-{number}"
    workspace = Workspace.objects.create(slug=slug, name=name, slack_id=slack_id)
    workspace_opened.send(sender=Workspace, workspace=workspace)
    return workspace


def people_store(*, workspace: Workspace, people: Iterable[IncomingPerson], overwrite: bool = True) -> None:
    """Add people. Without `overwrite`, those already known stay as they are."""
    rows = {person.slack_id: Person(workspace=workspace, **asdict(person)) for person in people}
    if not overwrite:
        Person.objects.bulk_create(rows.values(), batch_size=1000, ignore_conflicts=True)
        return
    Person.objects.bulk_create(
        rows.values(),
        batch_size=1000,
        update_conflicts=True,
        unique_fields=["workspace", "slack_id"],
        update_fields=[name for name in IncomingPerson.__dataclass_fields__ if name != "slack_id"],
    )


def channel_store(*, workspace: Workspace, channel: IncomingChannel) -> Channel:
    return Channel.objects.update_or_create(workspace=workspace, slack_id=channel.slack_id, defaults=asdict(channel))[0]


@transaction.atomic
def members_change(
    *, actor: Actor, channel: Channel, joined: Iterable[str] = (), left: Iterable[str] = (), replace: bool = False
) -> None:
    """Change a channel's members by Slack id. With `replace`, everyone who is not in `joined` has left."""
    before = set(channel.members.values_list("slack_id", flat=True))
    after = set(joined) if replace else (before | set(joined)) - set(left)
    if before != after:
        strangers = (IncomingPerson(each, each, each, is_outsider=True) for each in after - before)
        people_store(workspace=channel.workspace, people=strangers, overwrite=False)
        left_people = list(channel.members.filter(slack_id__in=before - after))
        channel.members.set(channel.workspace.people.filter(slack_id__in=after))
        moved = {"joined": list(channel.members.filter(slack_id__in=after - before)), "left": left_people}
        audit_change(actor=actor, event="channel.members_changed", target=channel, before={}, after=moved)
