"""The events that change what Lore holds, or who may see it. What narrows access is applied before Slack is asked."""

from dataclasses import asdict

from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Replace

from approvals.models import Approval
from memory.audit import audit
from memory.ingest.directory import members_change
from memory.models import Channel
from memory.work.locks import database_lock
from research.models import Run
from slackbot.client import Slack
from slackbot.intake.handlers import on_event
from slackbot.intake.inbox import subject_ts
from slackbot.intake.mentions import is_follow_up
from slackbot.markup import Json, mapping
from slackbot.models import Event, Gap, Post, Presence, Question, Reminder
from slackbot.people import person_in_record, person_refresh
from slackbot.records import slack_id
from slackbot.sync.channels import channel_known, channel_lock, channel_watched, system_actor
from slackbot.sync.messages import messages_delete, records_store
from slackbot.sync.purge import channel_leave, channel_purge, workspace_leave
from slackbot.sync.schedule import schedule_channel, schedule_homes_review

PRIVACY_CHANGES = ("channel_convert_to_private", "channel_convert_to_public")


def channel_id(event: Json) -> str:
    return slack_id(mapping(event.get("channel")).get("id") or event.get("channel"))


@on_event("message")
def message(slack: Slack, event: Json) -> None:
    subtype = event.get("subtype")
    if subtype == "message_deleted" or mapping(event.get("message")).get("subtype") == "tombstone":
        if ts := subject_ts(event):
            messages_delete(slack, channel_id(event), [ts])
    elif subtype in PRIVACY_CHANGES:
        channel_changed(slack, event)
    elif event.get("channel_type") in ("im", "mpim") or is_follow_up(slack, event):
        return
    elif channel := channel_watched(slack, channel_id(event)):
        records_store(slack, channel, [event])


@on_event("member_joined_channel", "member_left_channel", "channel_left", "group_left")
@on_event("channel_rename", "channel_archive", "channel_unarchive", "channel_shared", "channel_unshared")
@on_event("group_rename", "group_archive", "group_unarchive")
def channel_changed(slack: Slack, event: Json) -> None:
    with database_lock(channel_lock(slack, channel_id(event))), transaction.atomic():
        if channel := channel_known(slack, channel_id(event)):
            apply_narrower_access(slack, channel, event)
            Presence.objects.filter(channel=channel).update(checked_at=None)
        schedule_channel(slack.workspace, channel_id(event))


def apply_narrower_access(slack: Slack, channel: Channel, event: Json) -> None:
    match event.get("subtype") or event["type"]:
        case "channel_convert_to_private":
            Channel.objects.filter(pk=channel.pk).update(is_private=True)
        case "channel_shared":
            Channel.objects.filter(pk=channel.pk).update(is_shared=True)
        case "channel_archive" | "group_archive":
            Channel.objects.filter(pk=channel.pk).update(is_archived=True)
        case "member_left_channel":
            members_change(actor=system_actor(slack), channel=channel, left=[slack_id(event.get("user"))])
        case _:
            return
    schedule_homes_review(slack.workspace)


@on_event("channel_deleted", "group_deleted")
def channel_deleted(slack: Slack, event: Json) -> None:
    if channel := channel_known(slack, channel_id(event)):
        channel_leave(system_actor(slack), channel)
        channel_purge(system_actor(slack), channel, for_good=True)


@on_event("channel_id_changed")
@transaction.atomic
def channel_id_changed(slack: Slack, event: Json) -> None:
    old = slack_id(event.get("old_channel_id"))
    new = slack_id(event.get("new_channel_id"))
    if not new or not (channel := channel_known(slack, old)):
        return
    if duplicate := channel_known(slack, new):  # a message came under the new id first; its history is read again
        channel_purge(system_actor(slack), duplicate)
        duplicate.delete()
    Channel.objects.filter(pk=channel.pk).update(slack_id=new)
    Presence.objects.filter(channel=channel).update(checked_at=None, read_at=None)
    for model in (Event, Question, Post):
        model.objects.filter(workspace=slack.workspace, channel_slack_id=old).update(channel_slack_id=new)
    # These name a message as CHANNEL_ID/ts. Under the old id, an edit would be answered again and a deletion missed.
    for named in (Question, Run, Approval, Reminder, Gap):
        column = "key" if named is Question else "asked_in"
        rows = named._default_manager.filter(workspace=slack.workspace, **{f"{column}__startswith": f"{old}/"})
        rows.update(**{column: Replace(column, Value(f"{old}/"), Value(f"{new}/"))})
    slack.installation.allowed_channels = [new if each == old else each for each in slack.installation.allowed_channels]
    slack.installation.save(update_fields=["allowed_channels"])
    audit(actor=system_actor(slack), event="slack.channel_id_changed", target=channel)
    schedule_channel(slack.workspace, new)


@on_event("user_change", "team_join")
def person_changed(slack: Slack, event: Json) -> None:
    person = person_in_record(slack, mapping(event.get("user")))
    if person is None or slack.workspace.people.filter(**asdict(person)).exists():  # most often a new status
        return
    row = slack.workspace.people.filter(slack_id=person.slack_id)
    if not person.is_active:
        row.update(is_active=False)
    if person.is_guest:
        row.update(is_guest=True)
        schedule_homes_review(slack.workspace)
    person_refresh(slack, person.slack_id)


@on_event("app_uninstalled", "tokens_revoked")
def uninstalled(slack: Slack, event: Json) -> None:
    is_ours = event["type"] == "app_uninstalled" or mapping(event.get("tokens")).get("bot")
    is_late = 0 < (event.get("event_time") or 0) < int(slack.installation.installed_at.timestamp())
    if is_ours and not is_late:
        workspace_leave(system_actor(slack), slack.installation)
