"""Canvases and huddle notes. Slack gives their text as HTML, and they are read again when they change."""

from contextlib import suppress

from memory.documents.errors import Unreadable
from memory.documents.mirrors import Canvas, canvas_store, mirror_drop, mirror_of
from memory.documents.services import Posting
from memory.models import Channel, Document, Job
from memory.work.jobs import handles
from slackbot import lanes
from slackbot.client import Slack
from slackbot.files.transfer import download, file_info, unavailable
from slackbot.intake.handlers import on_event
from slackbot.markup import Json, mapping, string
from slackbot.records import canvas_from, slack_id
from slackbot.sync.channels import is_watched, system_actor
from slackbot.sync.files import schedule_canvas


def canvas_fetch(slack: Slack, channel: Channel, file: Json, posting: Posting | None = None) -> Canvas:
    """A link to a canvas does not open it to the channel, though Lore may be able to read it elsewhere."""
    lists = [file[key] for key in ("channels", "groups") if isinstance(file.get(key), list)]
    lists += map(mapping, mapping(file.get("shares")).values())
    if lists and not any(channel.slack_id in each for each in [*lists, [string(file.get("linked_channel_id"))]]):
        raise unavailable("it is not shared with this channel")
    return canvas_from(file, download(slack, file, "canvas.html"), ".html", posting.message.at if posting else None)


@handles("slack.canvas_read", lanes.FILES)
def run_canvas(job: Job) -> None:
    channel_id, file_id = job.key.split(":", 1)
    slack = Slack.of(job.workspace)
    channel = job.workspace.channels.filter(pk=int(channel_id)).first()
    if not (slack and channel and is_watched(slack, channel) and job.workspace.policy.slack_files):
        return
    stored = mirror_of(channel, file_id)
    is_tab = bool(job.payload.get("is_tab"))
    if not (is_tab or (stored and (stored.is_imported or stored.shares.exists()))):
        return
    with suppress(Unreadable):  # the text that Lore has stays, and the next reading tries again
        if file := file_info(slack, file_id):
            canvas_store(
                actor=system_actor(slack), channel=channel, canvas=canvas_fetch(slack, channel, file), is_tab=is_tab
            )
        elif stored:
            mirror_drop(system_actor(slack), stored)


@on_event("file_change", "file_deleted")
def canvas_changed(slack: Slack, event: Json) -> None:
    if file_id := slack_id(event.get("file_id")):
        for document in Document.objects.filter(channel__workspace=slack.workspace, slot=file_id).exclude(digest=""):
            if event["type"] == "file_deleted":
                mirror_drop(system_actor(slack), document)
            else:
                schedule_canvas(document.channel, file_id, is_edit=True)
