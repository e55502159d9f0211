"""The one way in for messages, from an export or from Slack, in any order and any number of times."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from django.db import connection, models, transaction
from psycopg.types.json import Jsonb

from memory.capture.context import mark_dependents_unread
from memory.capture.withdrawal import follow_edits
from memory.errors import InvalidInput
from memory.ingest.directory import IncomingPerson, people_store
from memory.models import Channel, Embedding, Message
from memory.screening.redact import REDACTED, clean, screen
from memory.search.vocabulary import count_terms
from memory.signals import reworded
from memory.text.links import links_in
from memory.text.terms import index_terms
from memory.work.locks import lock_channel

MAX_CHARACTERS = 40_000  # Slack cuts a message there too
MAX_REVISIONS = 5
CHANGING_FIELDS = "text links terms embedded_with edited_at revisions unread bot_name subtype".split()
TS = re.compile(r"(\d{1,10})(?:\.(\d{1,9}))?", re.ASCII)
EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class IncomingMessage:
    ts: str
    text: str
    """Readable text, with ~strike-through~, > quotes and `code` still marked."""
    author: str = ""
    """A Slack id."""
    bot_name: str = ""
    thread_ts: str = ""
    edited_ts: str = ""
    reactions: dict[str, int] = field(default_factory=dict)
    by_model: bool = True
    """Whether a language model, where one is set, is to read it for facts."""
    subtype: str = ""


class Outcome(StrEnum):
    NEW = "new"
    EDITED = "edited"
    KNOWN = "known"
    ERASED = "erased"


def time_of_ts(ts: str) -> datetime:
    """A Slack timestamp as a time, exact to the microsecond."""
    if not (match := TS.fullmatch(ts)):
        raise InvalidInput("A message has no valid ts.")
    return EPOCH + timedelta(seconds=int(match[1]), microseconds=int((match[2] or "").ljust(6, "0")[:6]))


@transaction.atomic
def messages_store(
    *, channel: Channel, messages: Sequence[IncomingMessage], is_latest: bool = True
) -> Counter[Outcome]:
    """Store messages, searchable by keyword at once. `memory.pipeline` embeds and captures them afterwards.

    The latest edit wins, and an erased message stays erased. Reactions carry no date, so they are taken only when
    the caller knows that its copy `is_latest`.
    """
    lock_channel(channel)
    authors = author_ids(channel, {each.author for each in messages} - {""})
    rows = {row.ts: row for row in channel.messages.filter(ts__in=[each.ts for each in messages])}
    unwanted = opted_out(channel, authors, [each for each in messages if each.ts not in rows])
    old_terms = {ts: row.terms for ts, row in rows.items()}
    unknown = [row for row in rows.values() if row.subtype == Message.Kind.UNKNOWN]
    changed: dict[str, Message] = {}
    outcomes: Counter[Outcome] = Counter()
    for incoming in messages:
        text = screen(incoming.text[: 2 * MAX_CHARACTERS])[:MAX_CHARACTERS]
        edited_at = time_of_ts(incoming.edited_ts) if incoming.edited_ts else None
        reactions = {clean(name): count for name, count in incoming.reactions.items()}
        if incoming.ts in unwanted:
            outcomes[Outcome.ERASED] += 1
        elif (row := rows.get(incoming.ts)) is None:
            row = rows[incoming.ts] = changed[incoming.ts] = Message(
                channel=channel,
                ts=incoming.ts,
                at=time_of_ts(incoming.ts),
                thread_ts=incoming.thread_ts if incoming.thread_ts != incoming.ts else "",
                author_id=authors.get(incoming.author),
                bot_name=screen(incoming.bot_name),
                subtype=incoming.subtype,
                edited_at=edited_at,
                awaits_model=incoming.by_model,
                reactions=reactions,
            )
            set_text(row, text)
            outcomes[Outcome.NEW] += 1
        elif row.state == Message.State.ERASED:
            outcomes[Outcome.ERASED] += 1
        else:
            before = row.text
            if merge_wording(row, text, edited_at) | follow_parts(row, incoming, text, edited_at, is_latest=is_latest):
                changed[row.ts] = row
            if is_latest and reactions != row.reactions:
                row.reactions = reactions
                Message.objects.filter(pk=row.pk).update(reactions=reactions)
            outcomes[Outcome.KNOWN if row.text == before else Outcome.EDITED] += 1
    save_changed(channel, list(changed.values()), old_terms)
    edits = [each for each in messages if each.edited_ts and each.ts in changed and each.ts in old_terms]
    if edits:
        follow_edits([rows[each.ts].pk for each in edits], by_model=edits[0].by_model)
    for subtype in {row.subtype for row in unknown}:  # those that read the same as before need no new reading
        Message.objects.filter(pk__in=[row.pk for row in unknown if row.subtype == subtype]).update(subtype=subtype)
    return outcomes


def author_ids(channel: Channel, slack_ids: set[str]) -> dict[str, int]:
    people = channel.workspace.people.filter(slack_id__in=slack_ids).values_list("slack_id", "pk")
    if missing := slack_ids - dict(people).keys():
        strangers = [IncomingPerson(each, each, each, is_outsider=True) for each in sorted(missing)]
        people_store(workspace=channel.workspace, people=strangers, overwrite=False)
    return dict(people.all())


def opted_out(channel: Channel, authors: dict[str, int], new: list[IncomingMessage]) -> set[str]:
    """The stamps of messages whose authors want none kept. Each leaves a marker, so no later import brings it."""
    refusing = channel.workspace.people.filter(pk__in=authors.values(), is_opted_out=True)
    slack_ids = set(refusing.values_list("slack_id", flat=True))
    stamps = {each.ts for each in new if each.author in slack_ids}
    Message.objects.bulk_create(
        Message(channel=channel, ts=ts, at=time_of_ts(ts), state=Message.State.ERASED, unread=0) for ts in stamps
    )
    return stamps


def set_text(row: Message, text: str) -> None:
    row.text, row.links, row.terms, row.embedded_with = text, links_in(text), index_terms(text), ""


def merge_wording(row: Message, text: str, edited_at: datetime | None) -> bool:
    """Keep every wording by its date, so that the order in which they arrive does not matter."""
    wordings = {datetime.fromisoformat(at): earlier for at, earlier in row.revisions} | {
        row.edited_at or row.at: row.text
    }
    if edited_at == row.edited_at and REDACTED in row.text and text != row.text:  # older rules redacted more
        set_text(row, text)
        return True
    if (edited_at or row.at) in wordings:
        return False
    *earlier, (latest_at, latest) = sorted((wordings | {edited_at or row.at: text}).items())
    before = row.revisions, row.edited_at
    row.revisions = [[at.isoformat(), wording] for at, wording in earlier[-MAX_REVISIONS:]]
    row.edited_at = latest_at
    if latest != row.text:
        set_text(row, latest)
    return before != (row.revisions, row.edited_at)


def follow_parts(
    row: Message, incoming: IncomingMessage, text: str, edited_at: datetime | None, *, is_latest: bool
) -> bool:
    """Follow a change that is no edit: a part that an earlier Lore dropped, or one that has since been removed."""
    if (edited_at or row.at) != (row.edited_at or row.at):
        return False
    before = row.text, row.bot_name, row.is_statement
    if row.subtype == Message.Kind.UNKNOWN or (is_latest and set(text.split("\n")) < set(row.text.split("\n"))):
        row.bot_name, row.subtype = screen(incoming.bot_name), incoming.subtype
        if text != row.text:
            set_text(row, text)
    return before != (row.text, row.bot_name, row.is_statement)


def save_changed(channel: Channel, rows: list[Message], old_terms: dict[str, list[str]]) -> None:
    if not rows:
        return
    edited = [row for row in rows if row.pk]
    for row in edited:
        row.unread += 1
    Message.objects.bulk_update(edited, CHANGING_FIELDS)
    Embedding.objects.filter(message__in=[row for row in edited if not row.embedded_with]).delete()
    insert([row for row in rows if not row.pk])
    count_terms(channel, added=[row.terms for row in rows], removed=[old_terms[row.ts] for row in edited])
    mark_dependents_unread(channel, rows)
    if edited:
        reworded.send(sender=Message, message_ids=[row.pk for row in edited])


def insert(rows: list[Message]) -> None:
    """With `bulk_create`, writing the statement would take half of an import's time to store."""
    fields = [each for each in Message._meta.concrete_fields if not each.primary_key]
    statement = f"COPY memory_message ({', '.join(each.attname for each in fields)}) FROM STDIN"
    columns = [(each.attname, isinstance(each, models.JSONField)) for each in fields]
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row([Jsonb(getattr(row, name)) if is_json else getattr(row, name) for name, is_json in columns])
