"""Search entries and standing facts together, by relevance with a boost for priority."""

from collections.abc import Sequence

from django.db.models import Q

from memory.access import Actor
from memory.errors import InvalidInput
from memory.guidance.drafts import checked_tags
from memory.guidance.selectors import entries_in_force, in_full
from memory.models import Fact
from memory.search.facts import narrowed, relevance_of, search_facts
from memory.search.query import read_query
from memory.sql.conditions import rows_in

MAX_RESULTS = 50
BOOSTS: dict[str, float] = {Fact.Priority.MUST: 0.15, Fact.Priority.SHOULD: 0.08, Fact.Priority.CONTEXT: 0}


def guidance_search(
    *, actor: Actor, text: str, tags: Sequence[str] = (), kind: str | None = None, limit: int = 5
) -> list[tuple[Fact, str]]:
    """Each with its status. With `tags`, only entries that carry one of them."""
    if not 1 <= limit <= MAX_RESULTS:
        raise InvalidInput(f"The limit must be from 1 to {MAX_RESULTS}.")
    query = read_query(actor, text)
    among = Q()
    if kind:
        among &= Q(kind=kind)
    if tags := checked_tags(tags):
        among &= Q(tags__overlap=tags)
    entries = entries_in_force(actor).filter(among)
    scores = relevance_of(rows_in(narrowed(entries, query)), query.text, limit)
    found = [
        (scores[each.pk] + BOOSTS[each.priority], each, "active") for each in in_full(entries).filter(pk__in=scores)
    ]
    promoted = {entry.promoted_from_id for _, entry, _ in found}
    for hit in search_facts(actor=actor, text=text, limit=2 * limit, among=among & ~Q(origin=Fact.Origin.GOVERNED)):
        # A match on an old wording leads to the value that holds now.
        step = hit.view.step.latest_successor or hit.view.step
        if step.first.pk not in promoted and all(step.first != fact for _, fact, _ in found):
            found.append((hit.score, step.first, hit.view.status if step is hit.view.step else step.status.value))
    return [(fact, status) for _, fact, status in sorted(found, key=lambda each: (-each[0], each[1].anchor))[:limit]]
