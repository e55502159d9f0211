"""Find, in one query, every fact that can bear on the chains of some facts.

`memory.timeline.subjects` offers a statement only to the subject of its best match, so only those links are walked.
Walking every link would cover most of a workspace whose talk is repetitive.
"""

from collections.abc import Collection
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

from memory.models import Fact, Link, Relation
from memory.timeline.ties import SAME_SUBJECT, Tie, Ties

# Each OFFSET 0 keeps a lookup a lookup. The planner cannot tell how few rows a recursion has, and would scan.
FAMILIES = f"""
    WITH RECURSIVE readable(id) AS NOT MATERIALIZED ({{}}),
    tie(earlier, later) AS NOT MATERIALIZED (
        SELECT earlier_id, later_id FROM memory_link link
        WHERE score >= {SAME_SUBJECT} AND (
            NOT EXISTS (SELECT FROM memory_link better WHERE later_id = link.later_id AND score > link.score
                        AND EXISTS (SELECT FROM readable WHERE id = better.earlier_id OFFSET 0) OFFSET 0)
            OR EXISTS (SELECT FROM memory_fact fact JOIN memory_ruling ON anchor = earlier OR anchor = later
                       WHERE fact.id = link.later_id OFFSET 0))
        UNION ALL
        SELECT a.id, b.id FROM memory_ruling JOIN memory_fact a ON a.anchor = earlier
                                             JOIN memory_fact b ON b.anchor = later),
    reached(id) AS (
        SELECT id FROM readable WHERE id = ANY(%s::uuid[])
        UNION
        SELECT near.id FROM reached, LATERAL (
            SELECT earlier FROM tie WHERE later = reached.id
            UNION ALL SELECT later FROM tie WHERE earlier = reached.id OFFSET 0) near(id)
        WHERE EXISTS (SELECT FROM readable WHERE id = near.id OFFSET 0))
    SELECT id, link.* FROM reached LEFT JOIN LATERAL (
        SELECT earlier_id, score, CASE WHEN reader = '{Link.Reader.MODEL}' THEN relation END,
               CASE WHEN reader = '{Link.Reader.MODEL}' THEN reason ELSE '' END
        FROM memory_link WHERE later_id = reached.id OFFSET 0) link ON true"""


def families_of(readable: QuerySet[Fact], wanted: Collection[UUID]) -> tuple[set[UUID], Ties]:
    """The ids of the readable facts that grouping needs, and the ties among them."""
    try:
        select, parameters = readable.values("pk").query.sql_with_params()
    except EmptyResultSet:
        return set(), {}
    with connection.cursor() as cursor:
        cursor.execute(FAMILIES.format(select), [*parameters, list(wanted)])
        rows = cursor.fetchall()
    ids = {row[0] for row in rows}
    return ids, {
        (earlier, later): Tie(score, relation and Relation(relation), reason)
        for later, earlier, score, relation, reason in rows
        if earlier in ids
    }
