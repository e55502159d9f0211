"""The canvases of an export. Slack's own exports name them without their text, which other tools add."""

from contextlib import suppress

from memory.access import Actor
from memory.documents.errors import Unreadable
from memory.documents.mirrors import canvas_store
from memory.documents.parser import most_bytes
from memory.documents.services import Posting
from memory.errors import NotFound
from memory.models import Channel
from slackbot.export.archive import Damaged, Entry
from slackbot.markup import Json, string
from slackbot.records import canvas_from, slack_id

LEFT_OUT = "canvases and huddle notes whose text is not in the export"


def canvas_import(actor: Actor, channel: Channel, file: Json, ts: str, uploads: dict[str, Entry]) -> bool:
    """`ts` names the message that shares it, and is empty for a tab of the channel. Says whether it was read."""
    message = channel.messages.live().filter(ts=ts).first() if ts else None
    with suppress(Damaged, Unreadable, NotFound):
        if (upload := uploads.get(slack_id(file.get("id")))) and upload.size <= most_bytes():
            content, suffix = upload.content(), ".html"
        else:
            content, suffix = string(file.get("plain_text")).encode(errors="ignore"), ".md"
        if content and (message or not ts) and not hasattr(channel, "presence"):  # else Slack has the latest
            canvas = canvas_from(file, content, suffix, message.at if message else None)
            posting = Posting(message, canvas.file_id, canvas.link) if message else None
            canvas_store(actor=actor, channel=channel, canvas=canvas, posting=posting, is_tab=not ts)
            return True
    return False
