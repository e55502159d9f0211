"""Keep documents in step with the files that messages carry."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from memory.access import Actor, Door
from memory.documents.mirrors import canvas_untab
from memory.documents.services import shares_remove
from memory.models import Channel, Job, Share
from memory.work.jobs import job_add
from slackbot.markup import Json, is_canvas, mappings
from slackbot.records import slack_id, stamp

GONE = "tombstone"
TYPING_SECONDS = 30
STILL_EDITED = timedelta(days=30)


def note_files(channel: Channel, messages: Sequence[Json]) -> None:
    """Have new files read, once each. One that a message has lost goes, whether or not Lore heard of its deletion."""
    files = {stamp(record.get("ts")): mappings(record.get("files")) for record in messages}
    kept = {ts: {slack_id(each.get("id")) for each in its if each.get("mode") != GONE} for ts, its in files.items()}
    shares = Share.objects.filter(message__channel=channel, message__ts__in=kept).select_related("message")
    if lost := [share for share in shares if share.file_id not in kept[share.message.ts]]:
        shares_remove(actor=Actor.system(channel.workspace, Door.SLACK), shares=lost)
    if not channel.workspace.policy.slack_files:
        return
    for message in channel.messages.live().filter(ts__in=[ts for ts in kept if kept[ts]]).order_by("ts"):
        # An email's text is in its message. Slack's own bot posts a huddle's notes.
        wanted = [each for each in files[message.ts] if each.get("mode") not in (GONE, "email")]
        for file_id in sorted({slack_id(each.get("id")) for each in wanted if message.is_statement or is_canvas(each)}):
            if file_id:
                job_add(workspace=channel.workspace, kind="slack.file", key=f"{message.pk}:{file_id}")


def note_canvases(channel: Channel, tabs: list[str]) -> None:
    """Have a channel's canvases read again, in case an edit went unheard."""
    stored = channel.documents.files().exclude(slot="").exclude(digest="")
    for document in stored.filter(is_imported=True).exclude(slot__in=tabs):
        canvas_untab(actor=Actor.system(channel.workspace, Door.SLACK), document=document)
    lately = stored.filter(added_at__gte=timezone.now() - STILL_EDITED).values_list("slot", flat=True)
    for file_id in sorted({*tabs, *lately}):
        schedule_canvas(channel, file_id, is_tab=file_id in tabs)


def schedule_canvas(channel: Channel, file_id: str, *, is_tab: bool = False, is_edit: bool = False) -> None:
    """While someone types, each edit puts the reading off a little."""
    when = timezone.now() + timedelta(seconds=TYPING_SECONDS * is_edit)
    key, payload = f"{channel.pk}:{file_id}", {"is_tab": is_tab}
    job_add(workspace=channel.workspace, kind="slack.canvas_read", key=key, payload=payload, run_after=when, again=True)


def is_reading_files(channel: Channel, ts: str) -> bool:
    """Whether a file that came with this message is waiting for, or in, its first reading."""
    if (message := channel.messages.filter(ts=ts).first()) is None:
        return False
    jobs = Job.objects.filter(workspace=channel.workspace, kind="slack.file", key__startswith=f"{message.pk}:")
    return jobs.filter(status=Job.Status.PENDING, error="").exists()
