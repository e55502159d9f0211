"""`search --deep`: the first three phases of research, which are plan, glossary and search."""

from datetime import datetime

from memory.access import Actor
from memory.errors import InvalidInput
from memory.search.messages import MOST_RESULTS, Hit, Results, search_messages
from memory.search.query import checked_text, read_query
from research.deep.pool import messages_by_id
from research.deep.retrieval import Gathering
from research.glossary.client import expand
from research.questions.plan import plan_for


def search_deeply(*, actor: Actor, text: str, limit: int = 10, before: datetime | None = None) -> Results:
    """`search_messages`, with whole discussions weighed and further hops followed."""
    if not 1 <= limit <= MOST_RESULTS:
        raise InvalidInput(f"The limit must be from 1 to {MOST_RESULTS}.")
    if not read_query(actor, text := checked_text(text)).text:  # filters alone leave nothing to plan
        return search_messages(actor=actor, text=text, limit=limit, before=before)
    definitions, _ = expand(actor, text, before)
    gathered = Gathering(actor, text, plan_for(text), definitions, before).result()
    messages = messages_by_id(actor, ranked := gathered.ranked[:limit])
    return Results([Hit(messages[pk], -place) for place, pk in enumerate(ranked) if pk in messages], gathered.notices)
