"""What a reviewer should see beside a proposal: what it repeats, and what it may contradict."""

import re
from dataclasses import dataclass
from typing import Literal

from memory.access import Actor
from memory.errors import ModelUnavailable
from memory.guidance.search import guidance_search
from memory.guidance.selectors import entries_for, in_full
from memory.models import Fact
from memory.search.embedder import current_embedder
from memory.search.facts import shares_of_words
from memory.search.query import FILTER
from memory.sql.conditions import rows_in
from memory.text.terms import index_terms

CANDIDATES = 4
SAME_TOPIC = 0.6
SAME_WORDS = 0.8
NEGATION = re.compile(r"\b(?:no|not|never|avoid|without|cannot|forbidden|banned)\b|n['’]t\b", re.IGNORECASE)
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


@dataclass(frozen=True)
class SimilarFact:
    fact: Fact
    relation: Literal["contradiction", "duplicate", "related"]


def lookalikes(actor: Actor, entry: Fact) -> list[SimilarFact]:
    """Among the entries, proposals and facts that the actor may see. These are hints: the reviewer decides."""
    if not (words := FILTER.sub("", f"{entry.title} {entry.text}")[:500].strip()):
        return []
    waiting = in_full(entries_for(actor).filter(state=Fact.State.PENDING_REVIEW))
    found = [fact for fact, _ in guidance_search(actor=actor, text=words, limit=CANDIDATES)]
    found += waiting.filter(pk__in=shares_of_words(rows_in(waiting), words, CANDIDATES))
    others = [fact for fact in found if fact.pk not in (entry.pk, entry.replaces_id, entry.promoted_from_id)]
    close = sorted(zip(similarities(entry, others), others, strict=True), key=lambda pair: -pair[0])
    return [compare(entry, fact, score) for score, fact in close if score >= SAME_TOPIC]


def compare(entry: Fact, other: Fact, similarity: float) -> SimilarFact:
    if may_contradict(entry, other):
        return SimilarFact(other, "contradiction")
    return SimilarFact(other, "duplicate" if similarity >= SAME_WORDS else "related")


def similarities(entry: Fact, others: list[Fact]) -> list[float]:
    try:
        own, *vectors = current_embedder().embed([fact.text for fact in (entry, *others)])
        return [float(own @ vector) for vector in vectors]
    except ModelUnavailable:
        terms, *rest = (set(index_terms(fact.text)) for fact in (entry, *others))
        return [2 * len(terms & other) / max(1, len(terms) + len(other)) for other in rest]


def may_contradict(a: Fact, b: Fact) -> bool:
    """For two texts on one topic: whether only one is negated, or each has a number that the other lacks."""
    first, second = (set(NUMBER.findall(fact.text.replace(",", ""))) for fact in (a, b))
    return bool(NEGATION.search(a.text)) != bool(NEGATION.search(b.text)) or bool(first - second and second - first)
