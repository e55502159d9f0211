"""`search --deep`: the first three phases of research, which are plan, glossary and search."""

from datetime import datetime

from memory.access import Actor
from memory.errors import InvalidInput
from memory.search.messages import MAX_RESULTS, Hit, Results, search_messages
from memory.search.query import checked_text, read_query
from research.deep.pool import messages_by_id
from research.deep.retrieval import DeepSearch
from research.glossary.client import look_up_terms
from research.questions.plan import plan_for


def search_deeply(*, actor: Actor, text: str, limit: int = 10, before: datetime | None = None) -> Results:
    """`search_messages`, with whole discussions weighed and further hops followed."""
    if not 1 <= limit <= MAX_RESULTS:
        raise InvalidInput(f"The limit must be from 1 to {MAX_RESULTS}.")
    text = checked_text(text)
    if not read_query(actor, text).text:  # filters alone leave nothing to plan
        return search_messages(actor=actor, text=text, limit=limit, before=before)
    definitions, _ = look_up_terms(actor, text, before)
    results = DeepSearch(actor, text, plan_for(text), definitions, before).result()
    ranked = results.ranked[:limit]
    messages = messages_by_id(actor, ranked)
    return Results([Hit(messages[pk], -rank) for rank, pk in enumerate(ranked) if pk in messages], results.notices)
