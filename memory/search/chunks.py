"""A search finds passages, and shows the chunks that hold them."""

from collections.abc import Iterable

from django.db.models import Q

from memory.access import any_of
from memory.models import Message


def one_per_chunk(messages: Iterable[Message]) -> list[Message]:
    """Keep the first passage of each chunk, be the file in one channel or in several, and every other message."""
    firsts: dict[object, Message] = {}
    for each in messages:
        firsts.setdefault((each.document.digest, each.chunk.lower) if each.document else each.pk, each)
    return list(firsts.values())


def chunk_texts(messages: Iterable[Message]) -> dict[int, str]:
    """For each passage among these, its chunk, less whatever has been forgotten or erased from it."""
    stamps = {
        each: [each.document.stamp(position) for position in range(each.chunk.lower, each.chunk.upper)]
        for each in messages
        if each.document
    }
    if not stamps:
        return {}
    wanted = any_of(Q(channel=each.channel_id, ts__in=its) for each, its in stamps.items())
    bodies = {row.ts: row.body for row in Message.objects.live().filter(wanted).only("ts", "text", "section")}
    return {each.pk: "\n".join(filter(None, [each.section, *map(bodies.get, its)])) for each, its in stamps.items()}
