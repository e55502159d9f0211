"""Find the dated fact that a reminder is about, and where that fact stands later."""

from collections.abc import Iterable
from datetime import date
from uuid import UUID

from django.db.models import Q

from memory.access import Actor
from memory.capture.value_spans import BARE_ORDINAL
from memory.models import Fact
from memory.search.facts import search_facts
from memory.text.dates import moved_to
from memory.text.terms import query_terms
from memory.text.values import ValueType, day_in_key
from memory.timeline.chain import Chain, Step, when_said
from memory.timeline.selectors import chains_of

# The share of a reminder's words that a fact must hold. A date that agrees is most of the evidence.
MIN_SHARED_WITH_DATE = 0.3
MIN_SHARED = 0.66


def day_of_fact(fact: Fact) -> date | None:
    is_one_day = fact.value_type == ValueType.DATE and "/" not in fact.value_key
    return fact.due_on or (day_in_key(fact.value_key) if is_one_day else None)


def day_of_step(chain: Chain, step: Step) -> date | None:
    """ "Pushing it to the 23rd" may have no date of its own. It counts from the date that it moved."""
    day = None
    for fact in (each.first for each in chain.steps[: chain.steps.index(step) + 1]):
        ordinal = BARE_ORDINAL.match(fact.value)
        moved = moved_to(int(ordinal["day"]), day, fact.text, fact.said_at.date()) if day and ordinal else None
        day = day_of_fact(fact) or moved
    return day


def earliest_current_step(chain: Chain) -> Step:
    """While a date is disputed, the earlier one stands: an early reminder does less harm than a late one."""
    return min(chain.standing, key=lambda step: day_of_step(chain, step) or date.max)


def day_of_chain(chain: Chain) -> date | None:
    return day_of_step(chain, earliest_current_step(chain))


def chain_about(reader: Actor, topic: str, day: date | None) -> Chain | None:
    if not (terms := set(query_terms(topic))):
        return None
    dated = Q(due_on__isnull=False) | Q(value_type=ValueType.DATE)
    for hit in search_facts(actor=reader, text=topic, limit=5, among=dated):
        chain = hit.view.chain
        held = {term for fact in chain.facts for term in query_terms(f"{fact.subject} {fact.text}")}
        is_about = len(terms & held) >= (MIN_SHARED_WITH_DATE if day else MIN_SHARED) * len(terms)
        if is_about and (its_day := day_of_chain(chain)) and day in (None, its_day):
            return chain
    return None


def chain_now(reader: Actor, fact_ids: Iterable[UUID]) -> Chain | None:
    """Where a person has since split the chain in two, the part that began it."""
    return min(chains_of(reader, fact_ids), key=lambda chain: when_said(chain.facts[0]), default=None)
