"""Keep documents in step with the files that messages carry."""

from collections.abc import Sequence

from memory.access import Actor, Door
from memory.documents.storing import shares_remove
from memory.jobs import job_add
from memory.models import Channel, Job, Share
from slackbot.markup import Json, mappings
from slackbot.records import slack_id, stamp

GONE = "tombstone"


def note_files(channel: Channel, messages: Sequence[Json]) -> None:
    """Have new files read, once each. One that a message has lost goes, whether or not Lore heard of its deletion."""
    files = {stamp(record.get("ts")): mappings(record.get("files")) for record in messages}
    kept = {ts: {slack_id(each.get("id")) for each in its if each.get("mode") != GONE} for ts, its in files.items()}
    shares = Share.objects.filter(message__channel=channel, message__ts__in=kept).select_related("message")
    if lost := [share for share in shares if share.file_id not in kept[share.message.ts]]:
        shares_remove(actor=Actor.system(channel.workspace, Door.SLACK), shares=lost)
    if not channel.workspace.policy.slack_files:
        return
    for message in channel.messages.live().filter(ts__in=[ts for ts in kept if kept[ts]], bot_name="").order_by("ts"):
        for file_id in sorted(kept[message.ts] - {""}):
            job_add(workspace=channel.workspace, kind="slack.file", key=f"{message.pk}:{file_id}")


def is_reading_files(channel: Channel, ts: str) -> bool:
    """Whether a file that came with this message is waiting for, or in, its first reading."""
    if (message := channel.messages.filter(ts=ts).first()) is None:
        return False
    jobs = Job.objects.filter(workspace=channel.workspace, kind="slack.file", key__startswith=f"{message.pk}:")
    return jobs.filter(status=Job.Status.PENDING, error="").exists()
