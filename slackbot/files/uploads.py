"""Read a shared file into a document, and say how that went. A file that a backfill found is read in silence."""

from memory.documents.errors import Cause, Unreadable
from memory.documents.mirrors import canvas_store
from memory.documents.parser import require_readable, suffix_of
from memory.documents.services import Posting, document_add, shares_remove, shown_name
from memory.errors import NotFound
from memory.models import Job, Message, Share
from memory.work.jobs import handles
from slackbot import lanes
from slackbot.client import Slack
from slackbot.delivery.reactions import react
from slackbot.files.canvases import canvas_fetch
from slackbot.files.transfer import download, file_info, unavailable
from slackbot.intake.handlers import on_event
from slackbot.intake.inbox import was_heard_live
from slackbot.markup import Json, is_canvas, string
from slackbot.models import Mute
from slackbot.outgoing.blocks import notice
from slackbot.outgoing.posts import Place, post_add
from slackbot.people import person_for
from slackbot.records import slack_id
from slackbot.sync.channels import channel_watched, is_watched, system_actor
from slackbot.sync.messages import records_store

READY = "page_facing_up"
MEDIA = ("image/", "video/", "audio/")


@handles("slack.file", lanes.FILES)
def run_file(job: Job) -> None:
    message_id, file_id = job.key.split(":", 1)
    slack = Slack.of(job.workspace)
    message = Message.objects.live().filter(pk=int(message_id)).first()
    if not (slack and message and is_watched(slack, message.channel)):
        return
    file: Json = {}
    try:
        if (file := file_info(slack, file_id)) and not message.shares.filter(file_id=file_id).exists():
            read(slack, message, file)
    except Unreadable as problem:
        # Screenshots are shared all day, so of those each person hears once.
        is_media = problem.cause == Cause.UNSUPPORTED and string(file.get("mimetype")).startswith(MEDIA)
        key = f"media:{message.author_id}" if is_media else f"file:{message.pk}:{file_id}"
        tell(message, key, problem.notice(name_of(file)))
    except NotFound:
        return
    if not message.shares.filter(file_id=file_id).exists():
        return
    if not file_info(slack, file_id):  # deleted while it was being read
        file_deleted(slack, {"file_id": file_id})
    elif was_heard_live(message):
        react(slack, message, READY)


def name_of(file: Json) -> str:
    return shown_name(string(file.get("name")) or string(file.get("title")) or "That file")


def read(slack: Slack, message: Message, file: Json) -> None:
    name = name_of(file)
    kind = string(file.get("mimetype"))
    if file.get("mode") == "external" or file.get("is_external"):
        raise unavailable("it is kept outside Slack")
    posting = Posting(message, file["id"], string(file.get("permalink")) or message.permalink)
    if is_canvas(file):
        canvas = canvas_fetch(slack, message.channel, file, posting)
        canvas_store(actor=system_actor(slack), channel=message.channel, canvas=canvas, posting=posting)
        return
    # A pasted picture may have a name that does not say what it is.
    is_vague = not (suffix_of(name) or (kind.startswith("text/") and kind != "text/html") or kind == "application/pdf")
    require_readable(f"{name}.unknown" if is_vague else name, int(file.get("size") or 0))
    content = download(slack, file, name)
    document, _ = document_add(
        actor=system_actor(slack), channel=message.channel, name=name, content=content, posting=posting
    )
    if document.notices:
        tell(message, f"file:{message.pk}:{file['id']}", " ".join([f"I read {name}.", *document.notices]))


def tell(message: Message, key: str, text: str) -> None:
    """Only whoever shared it."""
    author = message.author
    if author and was_heard_live(message) and not Mute.objects.filter(person=author).exists():
        place = Place.only_for(author, message.channel.slack_id, message.thread_ts)
        post_add(key=key, place=place, card=notice(text).citing(messages=[message]))


@on_event("file_deleted")
def file_deleted(slack: Slack, event: Json) -> None:
    shares = Share.objects.filter(document__channel__workspace=slack.workspace, file_id=slack_id(event.get("file_id")))
    shares_remove(actor=system_actor(slack), shares=list(shares))


@on_event("app_mention")
def store_with_mention(slack: Slack, event: Json) -> None:
    """The mention's twin event may come later, and the question must know that a file is on its way."""
    if event.get("files") and (channel := channel_watched(slack, slack_id(event.get("channel")))):
        records_store(slack, channel, [event])


@on_event("message")
def decline_in_private(slack: Slack, event: Json) -> None:
    if event.get("channel_type") == "im" and event.get("files") and not event.get("bot_id"):
        place = Place.direct(person_for(slack, slack_id(event.get("user"))), slack_id(event.get("channel")))
        card = notice(
            "I don't read files in direct messages. Share it in a channel that I am in; a private one will do."
        )
        post_add(key=f"file:{place.channel_slack_id}/{event.get('ts')}", place=place, card=card)
