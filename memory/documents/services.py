"""The writes that add a document and delete one."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import batched, groupby
from pathlib import PurePath

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from psycopg.types.range import Range

from memory.access import Actor
from memory.audit import audit
from memory.capture.linking import unlink
from memory.documents.chunking import Passage, chunks_of, passages_of
from memory.documents.dates import date_of, moment_on
from memory.documents.errors import Cause, Unreadable
from memory.documents.parser import parse
from memory.documents.pictures import with_pictures_read
from memory.documents.structure import Parsed
from memory.documents.versions import replace_older_version, restore_earlier_versions
from memory.errors import NotAllowed, NotFound
from memory.ingest.erasure import messages_erase
from memory.ingest.messages import insert, set_text
from memory.models import Channel, Document, Fact, Message, Role, Share, Workspace
from memory.models.documents import LIBRARY, TOPICS
from memory.pipeline import schedule_catch_up
from memory.screening.redact import screen
from memory.search.vocabulary import count_terms
from memory.text.terms import index_terms
from memory.work.locks import lock_channel

# A short document is read for facts at once. A long one would flood the list of facts, so it waits for a question.
MAX_CAPTURED_PASSAGES = 100
LONGEST_THREAD = 200
LONGEST_NAME = 200


@dataclass(frozen=True)
class Posting:
    """The Slack message that a file came with."""

    message: Message
    file_id: str
    link: str


def library_of(workspace: Workspace) -> Channel:
    return workspace.channels.get_or_create(slack_id=LIBRARY, defaults={"name": "library", "is_private": False})[0]


def shown_name(name: str) -> str:
    return " ".join(screen(name[: 4 * LONGEST_NAME]).split())[:LONGEST_NAME] or "Untitled"


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def document_add(
    *,
    actor: Actor,
    channel: Channel,
    name: str,
    content: bytes,
    day: date | None = None,
    posting: Posting | None = None,
    beside: Collection[str] = (),
) -> tuple[Document, bool]:
    """Store a file, searchable by keyword at once, and say whether it was new to the channel. Raises `Unreadable`.

    `day` is the date that a person gives it. `beside` holds the digests of same-named files in the same import.
    """
    if not Channel.objects.visible_to(actor).filter(pk=channel.pk).exists():
        raise NotFound("There is no such channel.")
    arrived = posting.message.at if posting else timezone.now()
    given = moment_on(day, arrived) if day else None
    same = channel.documents.filter(digest=digest_of(content))
    parsed = None if same.live().exists() else with_pictures_read(parse(name, content), channel)
    with transaction.atomic():
        lock_channel(channel)
        if posting:
            if not Message.objects.filter(pk=posting.message.pk).exclude(state=Message.State.ERASED).exists():
                raise NotFound("The file's message has been deleted.")
            same.filter(is_erased=True).update(digest="")  # sharing it afresh is saying it again
        document = same.first()
        is_new = document is None
        if document is None:
            parsed = parsed or with_pictures_read(parse(name, content), channel)
            document = Document(channel=channel, name=shown_name(name), digest=digest_of(content), added_at=arrived)
            document.author = posting.message.author if posting else actor.person
            own = date_of(parsed, name, arrived=arrived, is_shared=bool(posting))
            document.at, document.dating = (given, Document.Dating.GIVEN) if given else own
            store(actor, document, parsed)
            replace_older_version(actor, document, beside)

        if document.is_erased:
            raise Unreadable(Cause.UNAVAILABLE, "was erased from Lore, and an import does not bring it back.")
        if given and (document.dating, document.at.date()) != (Document.Dating.GIVEN, given.date()):
            redate(actor, document, given)
        if posting:
            share = {"document": document, "link": posting.link}
            Share.objects.get_or_create(message=posting.message, file_id=posting.file_id, defaults=share)
            document.link = document.link or posting.link
        else:
            document.is_imported = True
        document.save(update_fields=["link", "is_imported"])
    return document, is_new


def has_text(passages: list[Passage]) -> bool:
    return any(character.isalnum() for each in passages for character in each.body)


def store(actor: Actor, document: Document, parsed: Parsed) -> None:
    passages = passages_of(parsed.blocks)
    if not has_text(passages):
        raise Unreadable(Cause.NO_TEXT, " ".join(["is empty: it has no text.", *parsed.notices]))
    document.pages, document.notices = parsed.pages, parsed.notices
    document.save()
    rows = list(passage_rows(document, passages))
    title = index_terms(PurePath(document.name).stem)
    is_short = sum(row.is_statement for row in rows) <= MAX_CAPTURED_PASSAGES
    for row in rows:
        row.terms = list(dict.fromkeys(row.terms + title))
        row.unread = int(is_short and row.is_statement)
    insert(rows)
    count_terms(document.channel, added=[row.terms for row in rows])
    audit(actor=actor, event="document.added", target=document, pages=document.pages, passages=len(rows))
    schedule_catch_up(actor.workspace)


def passage_rows(document: Document, passages: list[Passage]) -> Iterator[Message]:
    """Each section is a thread, so that a passage is read with its neighbours and with no chat."""
    offset = 0
    usual = Message.Kind.TOPIC if document.slot in TOPICS else ""
    for _, section in groupby(passages, key=lambda each: each.section):
        for thread in batched(section, LONGEST_THREAD):
            sizes = {"tokens": settings.LORE_CHUNK_TOKENS, "overlap": settings.LORE_CHUNK_OVERLAP}
            for chunk in chunks_of([each.body for each in thread], **sizes):
                for position, passage in enumerate(thread[chunk.own : chunk.end], offset + chunk.own):
                    row = Message(
                        channel=document.channel,
                        document=document,
                        section=passage.section,
                        page=passage.page,
                        subtype=Message.Kind.ROW if passage.is_row else usual,
                        awaits_model=True,
                        chunk=Range(offset + chunk.first, offset + chunk.end),
                        ts=document.stamp(position),
                        thread_ts=f"{document.pk}:{offset}",
                        at=document.at + timedelta(microseconds=position),
                        author=document.author,
                    )
                    set_text(row, passage.text)
                    yield row
            offset += len(thread)


def redate(actor: Actor, document: Document, at: datetime) -> None:
    if not may_delete(actor, document):
        raise NotAllowed(f"{document.name} is here already, and only whoever may delete it can change its date.")
    facts = Fact.objects.filter(message__document=document)
    shift = at - document.at
    unlink(actor.workspace, list(facts.values_list("pk", flat=True)))
    facts.update(said_at=F("said_at") + shift)
    document.passages.update(at=F("at") + shift)
    document.at, document.dating = at, Document.Dating.GIVEN
    document.save(update_fields=["at", "dating"])
    audit(actor=actor, event="document.dated", target=document)
    schedule_catch_up(actor.workspace)


def may_delete(actor: Actor, document: Document) -> bool:
    """Whoever shared it. An imported file is nobody's own words, so an operator may delete it."""
    if actor.person is None:
        return actor.sees_everything
    return actor.person.pk == document.author_id or (document.author_id is None and actor.has_role(Role.OPERATOR))


@transaction.atomic
def document_delete(*, actor: Actor, document_id: int) -> None:
    """Erase a document with all that came from it. The same file can be added again."""
    document = Document.objects.visible_to(actor).filter(pk=document_id).first()
    if document is None:
        raise NotFound("There is no such document.")
    if not may_delete(actor, document):
        raise NotAllowed("Only the person who shared a file can delete it. An operator can delete an imported one.")
    messages_erase(actor=actor, channel=document.channel, stamps=document.passages.values_list("ts", flat=True))
    Document.objects.filter(pk=document.pk, slot="").update(digest="")  # a sync must not bring a canvas back
    restore_earlier_versions(actor, document)
    audit(actor=actor, event="document.deleted", target=document)
    schedule_catch_up(actor.workspace)


@transaction.atomic
def shares_remove(*, actor: Actor, shares: list[Share]) -> None:
    """A document goes with the last of its shares."""
    for share in shares:
        lock_channel(share.document.channel)
        Share.objects.filter(pk=share.pk).delete()
        document = Document.objects.live().filter(pk=share.document_id)
        remaining = share.document.shares.order_by("pk").first()
        if remaining or share.document.is_imported:
            document.update(link=remaining.link if remaining else "")
        elif document.exists():
            document_delete(actor=actor, document_id=share.document_id)
