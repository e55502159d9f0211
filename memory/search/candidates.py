"""The SQL of search. Each statement is limited to the query's channels before anything is ranked or cut."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection

from memory.neural.checkpoint import Floats
from memory.search.indexes import EXACT_SCAN_MESSAGES, message_index, using_hnsw
from memory.search.query import Query
from memory.search.vectors import vector_literal
from memory.search.vocabulary import SCORED_ROWS, Keywords
from memory.sql.statements import fetch_rows, id_array

HITS = 120
NEIGHBOURS = 10
TYPICAL_TERMS = 20
INDEX_BREADTH, BREADTH_A_HIT = 200, 8


class Probe(NamedTuple):
    model: str
    vector: Floats

    @property
    def parameters(self) -> dict[str, str]:
        return {"model": self.model, "vector": vector_literal(self.vector)}


class Candidate(NamedTuple):
    pk: int
    channel_id: int
    ts: str
    thread_ts: str
    at: datetime
    author_id: int | None
    is_bot: bool
    asks: bool
    length: int
    matched: list[str]
    similarity: float


@dataclass
class Finder:
    query: Query
    keywords: Keywords
    probe: Probe | None

    def within(self, channel_ids: list[int]) -> "Finder":
        return replace(self, query=replace(self.query, channel_ids=channel_ids))

    @property
    def narrowing(self) -> str:
        conditions = {
            " AND m.author_id = ANY(%(authors)s::bigint[])": self.query.author_ids,
            " AND m.at >= %(after)s": self.query.after,
            " AND m.at < %(before)s": self.query.before,
        }
        return "".join(condition for condition, value in conditions.items() if value is not None)

    @property
    def allowed(self) -> str:
        return f"m.channel_id = ANY(%(channels)s::bigint[]) AND m.state = 'live'{self.narrowing}"

    @property
    def parameters(self) -> dict[str, Any]:
        query = self.query
        parameters: dict[str, Any] = {
            "channels": id_array(query.channel_ids),
            "authors": id_array(query.author_ids or ()),
            "after": query.after,
            "before": query.before,
        }
        return parameters | {f"term{i}": term for i, term in enumerate(self.keywords.counts)}

    def rows(self, statement: str, **extra: Any) -> list[Any]:
        """Planned afresh each time, since the best plan depends on the words, channels and filters."""
        with connection.cursor() as cursor:
            cursor.execute(statement, self.parameters | extra)
            return list(cursor.fetchall())

    def ids(self, statement: str, **extra: Any) -> list[int]:
        return [pk for (pk,) in self.rows(statement, **extra)]

    def by_keyword(self, limit: int = HITS) -> list[int]:
        return [pk for pk, _ in self.keyword_matches(limit)]

    def keyword_matches(self, limit: int = SCORED_ROWS) -> list[tuple[int, int]]:
        """Messages and their channels, by BM25. Common terms add to a score, but only rare ones select rows."""
        terms, rare = list(self.keywords.weights), self.keywords.rare
        if not terms:
            return []
        score = " + ".join(  # a bare decimal would be a `numeric`, whose arithmetic is slow
            f"(%(term{i})s = ANY(m.terms))::int * {weight:f}::float8"
            for i, weight in enumerate(self.keywords.weights.values())
        )
        statement = f"""
            SELECT id, channel_id FROM (
                SELECT id, channel_id, at, terms[:]  -- the slice is unpacked once, not once a term
                FROM memory_message m WHERE {self.allowed} AND m.terms {{}} %(selecting)s::text[] LIMIT {SCORED_ROWS}
            ) m ORDER BY ({score}) / (0.8 + 0.2 * cardinality(m.terms)::float8 / {TYPICAL_TERMS}) DESC, at DESC
            LIMIT {limit}"""
        # When every term is common, ask for the rarest ones together.
        for operator, selecting in [("&&", rare)] if rare else [("@>", terms[:count]) for count in (3, 2, 1)]:
            if found := self.rows(statement.format(operator), selecting=selecting):
                return found
        return []

    def by_meaning(self, limit: int = HITS) -> list[int]:
        """By the HNSW index where there is much to search, and by an exact scan where it finds too few."""
        if self.probe is None:
            return []
        messages = sum(self.keywords.channel_sizes.get(pk, 0) for pk in self.query.channel_ids)
        if messages > EXACT_SCAN_MESSAGES and message_index(self.probe.model).exists():
            vector_type = f"halfvec({len(self.probe.vector)})"
            with using_hnsw(min(INDEX_BREADTH, BREADTH_A_HIT * limit)):
                found = self.nearest(f"e.vector::{vector_type} <#> %(vector)s::{vector_type}", limit)
            if len(found) == limit:
                return found
        return self.by_exact_scan(limit)

    def by_exact_scan(self, limit: int) -> list[int]:
        return self.nearest("e.vector <#> %(vector)s::halfvec", limit)  # no index serves a vector of any size

    def nearest(self, distance: str, limit: int) -> list[int]:
        if self.probe is None:
            return []
        messages = f"JOIN memory_message m ON m.id = e.message_id {self.narrowing}" if self.narrowing else ""
        return self.ids(
            f"""SELECT e.message_id FROM memory_embedding e {messages}
                WHERE e.channel_id = ANY(%(channels)s::bigint[]) AND e.model = %(model)s
                ORDER BY {distance} LIMIT {limit}""",
            **self.probe.parameters,
        )

    def latest(self, limit: int) -> list[int]:
        return self.ids(f"SELECT id FROM memory_message m WHERE {self.allowed} ORDER BY at DESC LIMIT {limit}")

    def describe(self, hits: list[int], seeds: list[int]) -> list[Candidate]:
        """The hits, and the conversations around the seeds, each with how well it matches."""
        similarity = "SELECT -(vector <#> %(vector)s::halfvec) FROM memory_embedding"
        similarity += " WHERE message_id = m.id AND model = %(model)s"
        terms = (f"%(term{i})s::text" for i in range(len(self.keywords.counts)))
        matches = ", ".join(f"CASE WHEN {term} = ANY(unpacked) THEN {term} END" for term in terms)
        beside = "SELECT id FROM memory_message WHERE channel_id = s.channel_id"
        rows = fetch_rows(
            f"""WITH wanted AS (
                    SELECT unnest(%(hits)s::bigint[]) AS id
                    UNION
                    SELECT near.id FROM memory_message s, LATERAL (
                        ({beside} AND thread_ts = s.thread_ts AND at < s.at ORDER BY at DESC LIMIT {NEIGHBOURS})
                        UNION ALL ({beside} AND thread_ts = s.thread_ts AND at > s.at ORDER BY at LIMIT {NEIGHBOURS})
                        UNION ALL ({beside} AND thread_ts = s.ts ORDER BY at LIMIT {NEIGHBOURS})
                        UNION ALL ({beside} AND ts = s.thread_ts)
                    ) near WHERE s.id = ANY(%(seeds)s::bigint[]))
                SELECT m.id, m.channel_id, m.ts, m.thread_ts, m.at, m.author_id, m.bot_name <> '',
                       strpos(m.text, '?') > 0 AND strpos(right(m.text, 120), '?') > 0,  -- `right` is slow
                       cardinality(unpacked),
                       array_remove(ARRAY[{matches}]::text[], NULL),
                       coalesce(({similarity if self.probe else 0}), 0)::float8
                FROM wanted, LATERAL (
                    SELECT *, terms[:] AS unpacked FROM memory_message WHERE id = wanted.id OFFSET 0) m
                WHERE {self.allowed}""",
            self.parameters
            | (self.probe.parameters if self.probe else {})
            | {"hits": id_array(hits), "seeds": id_array(seeds)},
        )
        return list(map(Candidate._make, rows))
