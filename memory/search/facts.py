"""Search the facts that a reader may see, by subject and by keyword."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.access import Actor
from memory.errors import ModelUnavailable
from memory.models import Fact
from memory.models.facts import visible_facts
from memory.neural.checkpoint import Floats
from memory.neural.encoders import encoder
from memory.search.indexes import fact_index, using_hnsw
from memory.search.nonsense import is_nonsense
from memory.search.query import Query, checked_text, read_query
from memory.search.vectors import vector_literal
from memory.sql.conditions import Rows, rows_in, rows_where
from memory.sql.statements import fetch_rows, id_array
from memory.text.terms import query_terms
from memory.timeline.selectors import FactView, chains_of, views_of

MIN_SIMILARITY = 0.35
KEYWORD_WEIGHT = 0.4
INDEX_BREADTH = 100
STATUS_PENALTY = {"superseded": 0.15, "expired": 0.15, "faded": 0.08}


@dataclass(frozen=True)
class FactHit:
    view: FactView
    score: float


def query_filters(query: Query) -> Q:
    """`in:`, `from:`, `after:` and `before:`, as a condition on facts."""
    conditions = {
        "channel__in": query.channel_ids if query.names_channels else None,
        "author__in": query.author_ids,
        "said_at__gte": query.after,
        "said_at__lt": query.before,
    }
    return Q(**{name: value for name, value in conditions.items() if value is not None})


def narrowed(facts: QuerySet[Fact], query: Query) -> QuerySet[Fact]:
    return facts.filter(query_filters(query))


def similarities(facts: Rows, vector: Floats, limit: int) -> dict[UUID, float]:
    """The nearest facts, nearest first. Where the index finds too few of them, they are rare enough to scan."""
    select = f"""SELECT vector <#> %(vector)s::halfvec AS distance, anchor, id FROM {facts.sql} fact
                 WHERE vector IS NOT NULL"""
    parameters, found = facts.parameters | {"vector": vector_literal(vector)}, []
    if fact_index().exists():
        with using_hnsw(max(INDEX_BREADTH, limit)):
            found = sorted(fetch_rows(f"{select} ORDER BY distance LIMIT {limit:d}", parameters))
    if len(found) < limit:  # OFFSET 0 keeps the index out of it
        found = fetch_rows(f"SELECT * FROM ({select} OFFSET 0) f ORDER BY distance, anchor LIMIT {limit:d}", parameters)
    return {pk: -distance for distance, _, pk in found}


def nearest_facts(facts: QuerySet[Fact], vector: Floats, limit: int) -> list[tuple[Fact, float]]:
    nearest = similarities(rows_in(facts), vector, limit)
    rows = facts.in_bulk(nearest)
    return [(rows[pk], score) for pk, score in nearest.items() if pk in rows]


def shares_of_words(facts: Rows, text: str, limit: int) -> dict[UUID, float]:
    """The facts that hold the most of the text's terms, each with its share of them."""
    if not (terms := query_terms(text)):
        return {}
    rows = fetch_rows(
        f"""SELECT id, (SELECT count(*) FROM unnest(%(terms)s::text[]) term WHERE term = ANY(terms)) AS held
            FROM {facts.sql} fact WHERE terms && %(terms)s::text[] ORDER BY held DESC, said_at DESC LIMIT {limit:d}""",
        facts.parameters | {"terms": terms},
    )
    return {pk: held / len(terms) for pk, held in rows}


def relevance_of(facts: Rows, text: str, limit: int) -> dict[UUID, float]:
    if not text:
        return {}
    shares = shares_of_words(facts, text, 3 * limit)
    try:
        subjects = encoder("subjects")
        if not shares and is_nonsense(text, lambda word: subjects.vocabulary.encode(word).ids):
            return {}
        near = similarities(facts, subjects.vectors([text])[0], 3 * limit)
    except ModelUnavailable:
        near = {}
    scores = {pk: similarity for pk, similarity in near.items() if similarity >= MIN_SIMILARITY}
    for pk, share in shares.items():
        if pk in scores or share >= 0.5:
            scores[pk] = scores.get(pk, MIN_SIMILARITY) + KEYWORD_WEIGHT * share
    return scores


def ids_among(facts: Rows, ids: Iterable[UUID]) -> list[UUID]:
    statement = f"SELECT id FROM {facts.sql} fact WHERE id = ANY(%(ids)s::uuid[])"
    return [pk for (pk,) in fetch_rows(statement, facts.parameters | {"ids": id_array(ids)})]


def search_facts(*, actor: Actor, text: str, limit: int = 10, among: Q | None = None) -> list[FactHit]:
    """One hit for each value, best first. Replaced and faded ones rank lower. `among` narrows the statements."""
    text, among = checked_text(text), among or Q()
    any_reader = rows_where(Fact, among & Q(workspace=actor.workspace.pk))
    if not fetch_rows(f"SELECT 1 FROM {any_reader.sql} fact LIMIT 1", any_reader.parameters):  # spares the encoder
        return []
    query = read_query(actor, text)
    facts = rows_where(Fact, visible_facts(actor) & among & query_filters(query))
    scores = relevance_of(facts, query.text, limit)
    views = views_of(chains_of(actor, scores))
    # What stands in the place of a hit is as much about the subject, however it is worded.
    standing: dict[UUID, float] = {}
    for pk, score in [(pk, score) for pk, score in scores.items() if pk in views]:
        if (successor := views[pk].step.latest_successor) and views[pk].step in successor.history:
            standing[successor.first.pk] = max(score, standing.get(successor.first.pk, 0))
    for pk in ids_among(facts, standing) if standing else ():
        scores[pk] = max(standing[pk], scores.get(pk, 0))
    hits = [
        FactHit(views[pk], score - STATUS_PENALTY.get(views[pk].status, 0))
        for pk, score in scores.items()
        if pk in views
    ]
    best = {hit.view.fact.pk: hit for hit in sorted(hits, key=lambda hit: hit.score)}
    return sorted(best.values(), key=lambda hit: -hit.score)[:limit]
