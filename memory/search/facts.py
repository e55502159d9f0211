"""Search the facts that a reader may see, by subject and by keyword."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, FloatField, IntegerField, QuerySet
from django.db.models.expressions import RawSQL

from memory.access import Actor
from memory.errors import ModelUnavailable
from memory.models import Fact
from memory.neural.checkpoint import Floats
from memory.neural.encoders import encoder
from memory.search.indexes import fact_index, walking
from memory.search.query import Query, checked_text, read_query
from memory.search.vectors import vector_literal
from memory.text.terms import query_terms
from memory.timeline.selectors import FactView, chains_of, views_of

LEAST_SIMILARITY = 0.35
KEYWORD_WEIGHT = 0.4
WALK_BREADTH = 100
STATUS_PENALTY = {"superseded": 0.15, "expired": 0.15, "faded": 0.08}


@dataclass(frozen=True)
class FactHit:
    view: FactView
    score: float


def narrowed(facts: QuerySet[Fact], query: Query) -> QuerySet[Fact]:
    conditions = {
        "channel__in": query.channel_ids if query.names_channels else None,
        "author__in": query.author_ids,
        "said_at__gte": query.after,
        "said_at__lt": query.before,
    }
    return facts.filter(**{name: value for name, value in conditions.items() if value is not None})


def similarities(facts: QuerySet[Fact], vector: Floats, limit: int) -> dict[UUID, float]:
    """The nearest facts, nearest first. Where the index finds too few of them, they are rare enough to scan."""
    distance = RawSQL("memory_fact.vector <#> %s::halfvec", [vector_literal(vector)], FloatField())
    scored = facts.exclude(vector=None).annotate(distance=distance).values_list("distance", "anchor", "pk")
    found = []
    if fact_index().exists():
        with walking(max(WALK_BREADTH, limit)):
            found = sorted(scored.order_by("distance")[:limit])
    if len(found) < limit:
        found = list(scored.order_by(F("distance") * 1, "anchor")[:limit])  # in this form no index serves it
    return {pk: -distance for distance, _, pk in found}


def nearest_facts(facts: QuerySet[Fact], vector: Floats, limit: int) -> list[tuple[Fact, float]]:
    nearest = similarities(facts, vector, limit)
    rows = facts.in_bulk(nearest)
    return [(rows[pk], score) for pk, score in nearest.items() if pk in rows]


def shares_of_words(facts: QuerySet[Fact], text: str, limit: int) -> dict[UUID, float]:
    """The facts that hold the most of the text's terms, each with its share of them."""
    terms = query_terms(text)
    held = RawSQL(
        "SELECT count(*) FROM unnest(%s::text[]) term WHERE term = ANY(memory_fact.terms)", [terms], IntegerField()
    )
    scored = facts.filter(terms__overlap=terms).annotate(held=held).order_by("-held", "-said_at")[:limit]
    return {pk: count / len(terms) for pk, count in scored.values_list("pk", "held")} if terms else {}


def relevance_of(facts: QuerySet[Fact], text: str, limit: int) -> dict[UUID, float]:
    if not text:
        return {}
    try:
        near = similarities(facts, encoder("subjects").vectors([text])[0], 3 * limit)
    except ModelUnavailable:
        near = {}
    scores = {pk: similarity for pk, similarity in near.items() if similarity >= LEAST_SIMILARITY}
    for pk, share in shares_of_words(facts, text, 3 * limit).items():
        if pk in scores or share >= 0.5:
            scores[pk] = scores.get(pk, LEAST_SIMILARITY) + KEYWORD_WEIGHT * share
    return scores


def search_facts(*, actor: Actor, text: str, limit: int = 10, among: QuerySet[Fact] | None = None) -> list[FactHit]:
    """One hit for each value, best first. Replaced and faded ones rank lower. `among` narrows the statements."""
    text, among = checked_text(text), Fact.objects.all() if among is None else among
    if not among.filter(workspace=actor.workspace).exists():  # far quicker to ask than through the access filter
        return []
    facts, query = among & Fact.objects.visible_to(actor), read_query(actor, text)
    scores = relevance_of(narrowed(facts, query), query.text, limit)
    views = views_of(chains_of(actor, scores))
    # What stands in the place of a hit is as much about the subject, however it is worded.
    standing: dict[UUID, float] = {}
    for pk, score in [(pk, score) for pk, score in scores.items() if pk in views]:
        if (successor := views[pk].step.latest_successor) and views[pk].step in successor.history:
            standing[successor.first.pk] = max(score, standing.get(successor.first.pk, 0))
    for pk in narrowed(facts, query).filter(pk__in=standing).values_list("pk", flat=True) if standing else ():
        scores[pk] = max(standing[pk], scores.get(pk, 0))
    hits = [
        FactHit(views[pk], score - STATUS_PENALTY.get(views[pk].status, 0))
        for pk, score in scores.items()
        if pk in views
    ]
    best = {hit.view.fact.pk: hit for hit in sorted(hits, key=lambda hit: hit.score)}
    return sorted(best.values(), key=lambda hit: -hit.score)[:limit]
