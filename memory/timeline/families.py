"""Find, in one query, every fact that can bear on the chains of some facts.

`memory.timeline.subjects` offers a statement only to the subject of its best match, so only those links are walked.
Walking every link would cover most of a workspace whose talk is repetitive.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from uuid import UUID

from memory.models import Link, Relation
from memory.sql.conditions import Rows
from memory.sql.statements import fetch_rows, id_array
from memory.timeline.edges import SAME_SUBJECT, Edge

# Each OFFSET 0 keeps a lookup a lookup. The planner cannot tell how few rows a recursion has, and would scan.
FAMILIES = f"""
    WITH RECURSIVE readable(id) AS NOT MATERIALIZED (SELECT id FROM {{}} fact),
    edge(earlier, later) AS NOT MATERIALIZED (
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
        SELECT id FROM readable WHERE id = ANY(%(wanted)s::uuid[])
        UNION
        SELECT near.id FROM reached, LATERAL (
            SELECT earlier FROM edge WHERE later = reached.id
            UNION ALL SELECT later FROM edge WHERE earlier = reached.id OFFSET 0) near(id)
        WHERE EXISTS (SELECT FROM readable WHERE id = near.id OFFSET 0))
    SELECT id, origin.*, link.* FROM reached
    LEFT JOIN LATERAL (
        SELECT document_id, (SELECT dating FROM memory_document WHERE id = document_id) FROM memory_message
        WHERE id = (SELECT message_id FROM memory_fact WHERE id = reached.id) OFFSET 0) origin ON true
    LEFT JOIN LATERAL (
        SELECT earlier_id, score, CASE WHEN reader = '{Link.Reader.MODEL}' THEN relation END,
               CASE WHEN reader = '{Link.Reader.MODEL}' THEN reason ELSE '' END
        FROM memory_link WHERE later_id = reached.id OFFSET 0) link ON true"""


@dataclass
class Families:
    documents: dict[UUID, tuple[int | None, str | None]] = field(default_factory=dict)
    """Every fact that was reached, with the id and the dating of the document that it came from, if any."""
    edges: dict[tuple[UUID, UUID], Edge] = field(default_factory=dict)


def families_of(readable: Rows, wanted: Collection[UUID]) -> Families:
    """The readable facts that grouping needs, and the edges among them."""
    rows = fetch_rows(FAMILIES.format(readable.sql), readable.parameters | {"wanted": id_array(wanted)})
    families = Families({pk: (document_id, dating) for pk, document_id, dating, *_ in rows})
    for later, _, _, earlier, score, relation, reason in rows:
        if earlier in families.documents:
            families.edges[earlier, later] = Edge(score, relation and Relation(relation), reason)
    return families
