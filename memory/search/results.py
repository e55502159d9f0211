"""`search`, as every door offers it: messages and remembered facts, with what has been replaced marked."""

from collections.abc import Callable
from typing import Any

from django.db.models import Q

from memory.access import Actor
from memory.citations.sources import Source, message_source, statement_source
from memory.models import Fact
from memory.search.chunks import chunk_texts, one_per_chunk
from memory.search.facts import search_facts
from memory.search.messages import MAX_RESULTS, Results, search_messages
from memory.timeline.successors import successors

# A remembered fact has no conversation to rank it by. One that matches this well leads; the others come last.
LEADING_SCORE = 0.65


def search(
    *, actor: Actor, text: str, limit: int = 10, find: Callable[..., Results] = search_messages
) -> dict[str, Any]:
    found = find(actor=actor, text=text, limit=limit)
    rows = one_per_chunk(hit.message for hit in found.hits)
    if len(rows) < len(found.hits) == limit:
        rows = one_per_chunk(hit.message for hit in find(actor=actor, text=text, limit=MAX_RESULTS).hits)
    replaced, chunks = successors(actor=actor, messages=rows[:limit]), chunk_texts(rows[:limit])
    messages = [
        marked(message_source(row), replaced.get(row.pk))
        | ({"text": chunks[row.pk], "passage": row.text} if row.pk in chunks else {})
        for row in rows[:limit]
    ]
    leading: list[Source] = []
    trailing: list[Source] = []
    for hit in search_facts(actor=actor, text=text, limit=limit, among=Q(message=None)):
        successor = hit.view.step.latest_successor
        for fact in (fact for fact in hit.view.step.facts if fact.message_id is None):
            source = marked(statement_source(fact), successor.first if successor else None)
            (leading if hit.score >= LEADING_SCORE else trailing).append(source)
    return {"results": (leading + messages + trailing)[:limit], "notices": found.notices}


def marked(source: Source, successor: Fact | None) -> Source:
    return source | {"superseded": bool(successor), "superseded_by": statement_source(successor) if successor else None}
