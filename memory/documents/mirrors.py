"""Documents that follow something in Slack: a channel's topic or purpose, or a canvas. Only the latest text is kept."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from memory.access import Actor
from memory.documents.chunking import passages_of
from memory.documents.dates import date_of
from memory.documents.parser import parse
from memory.documents.services import Posting, digest_of, document_delete, has_text, shown_name, store
from memory.documents.structure import Paragraph, Parsed
from memory.documents.versions import keep_forgotten
from memory.errors import NotFound
from memory.models import Channel, Document, Message, Share
from memory.models.documents import TOPICS
from memory.work.locks import lock_channel


@dataclass(frozen=True)
class Topic:
    slot: str
    """One of `TOPICS`."""
    text: str
    at: datetime


@dataclass(frozen=True)
class Canvas:
    file_id: str
    title: str
    content: bytes
    suffix: str
    at: datetime
    link: str


def topic_store(*, actor: Actor, channel: Channel, topic: Topic) -> None:
    document = unsaved_document(
        channel, topic.slot, f"{topic.slot.title()} of #{channel.name}", topic.text.encode(), topic.at
    )
    document.is_imported = True
    if is_newer(document) and (topic.text or mirror_of(channel, topic.slot)):
        mirror_replace(actor, document, Parsed([Paragraph(line) for line in topic.text.splitlines()]))


def canvas_store(
    *, actor: Actor, channel: Channel, canvas: Canvas, posting: Posting | None = None, is_tab: bool = False
) -> None:
    """It stays for as long as it is a tab of the channel, or a message shares it. Raises `Unreadable`."""
    document = unsaved_document(channel, canvas.file_id, canvas.title, canvas.content, canvas.at)
    document.link = canvas.link
    document.author = posting.message.author if posting else None
    if posting and not posting.message.shares.filter(file_id=canvas.file_id).exists():  # shared afresh
        channel.documents.filter(slot=canvas.file_id, is_erased=True, shares=None).update(digest="")
    parsed = None
    if is_newer(document):
        parsed = parse(f"a{canvas.suffix}", canvas.content) if canvas.content.strip() else Parsed([])
    with transaction.atomic():
        lock_channel(channel)
        if posting and not Message.objects.filter(pk=posting.message.pk).exclude(state=Message.State.ERASED).exists():
            raise NotFound("The canvas's message has been deleted.")
        if parsed:
            mirror_replace(actor, document, parsed)
        if (current := mirror_of(channel, canvas.file_id)) and posting:
            share = {"document": current, "link": posting.link}
            Share.objects.get_or_create(message=posting.message, file_id=posting.file_id, defaults=share)
        elif current and is_tab:
            Document.objects.filter(pk=current.pk).update(is_imported=True)


@transaction.atomic
def canvas_untab(*, actor: Actor, document: Document) -> None:
    """It is no longer a tab of its channel."""
    lock_channel(document.channel)
    Document.objects.filter(pk=document.pk).update(is_imported=False)
    if not document.shares.exists():
        mirror_drop(actor, document)


def unsaved_document(channel: Channel, slot: str, name: str, content: bytes, at: datetime) -> Document:
    digest = f"{slot}:{digest_of(content)}"
    return Document(channel=channel, slot=slot, name=shown_name(name), digest=digest, at=at, added_at=at, pages=1)


def mirror_of(channel: Channel, slot: str) -> Document | None:
    """The document in this slot. An erased or empty one counts, so that an older copy does not bring the text back."""
    return channel.documents.filter(slot=slot).exclude(digest="").first()


def is_newer(document: Document) -> bool:
    old = mirror_of(document.channel, document.slot)
    return old is None or (old.digest != document.digest and old.added_at <= document.added_at)


@transaction.atomic
def mirror_replace(actor: Actor, document: Document, parsed: Parsed) -> None:
    lock_channel(document.channel)
    if not is_newer(document):
        return
    old = mirror_of(document.channel, document.slot)
    document.dating = Document.Dating.SHARED
    if old:
        document.is_imported, document.author = old.is_imported, old.author or document.author
    if document.slot not in TOPICS:
        document.at, document.dating = date_of(parsed, document.name, arrived=document.added_at, is_shared=True)
    if has_text(passages_of(parsed.blocks)):
        store(actor, document, parsed)
    else:
        document.is_erased, document.name = True, ""
        document.save()
    if old:
        keep_forgotten(old, document)
        old.shares.update(document=document)
        mirror_drop(actor, old)


def mirror_drop(actor: Actor, document: Document) -> None:
    if Document.objects.live().filter(pk=document.pk).exists():
        document_delete(actor=Actor.system(actor.workspace, actor.door), document_id=document.pk)
    Document.objects.filter(pk=document.pk).update(digest="")
