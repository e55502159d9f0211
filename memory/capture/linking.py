"""Link each fact to the earlier facts that may share its subject.

A link is scored from its two facts alone. A fact is compared with the closest few of each audience, so one private
place never crowds out another, and the same facts give the same links in any order of arrival. Among
many thousands of facts, an index first narrows those to the nearest `NEIGHBOURS` of any audience.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from memory.capture.link_model import Pair, link_odds
from memory.models import Fact, Link, Relation, Workspace
from memory.neural.encoders import encoder
from memory.neural.feature_model import sigmoid
from memory.search.indexes import fact_index, using_hnsw
from memory.search.vectors import vector_literal
from memory.signals import changed
from memory.text.values import ValueType, comparable
from memory.timeline.edges import SAME_SUBJECT
from memory.timeline.relations import Judgement, relate
from memory.work.locks import lock_until_commit

BATCH = 32
MIN_SIMILARITY = 0.55
BROADER_BY = 0.2
NEIGHBOURS = 60
CLOSEST_OF_AN_AUDIENCE = 3
CLOSEST_OF_ITS_CHANNEL = 2
DIFFERENT_SUBJECTS = Judgement(Relation.UNRELATED, "They are about different subjects.")
EARLIER = """e.workspace_id = %(workspace)s AND e.state = 'active' AND e.origin <> 'governed'
    AND (e.said_at, coalesce(e.edited_at, e.said_at), e.anchor) < (%(said)s, %(edited)s, %(anchor)s)"""
COMPARABLE = "e.value_type = ANY(%(types)s) AND NOT coalesce(e.message_id = %(message)s, false)"
IS_PUBLIC = """(e.group_id IS NULL AND e.private_to_id IS NULL
    AND NOT coalesce((SELECT is_private FROM memory_channel WHERE id = e.channel_id), false))"""
DISTANCE = "e.vector <#> (SELECT vector FROM memory_fact WHERE id = %(fact)s)"


def unlinked(workspace: Workspace) -> QuerySet[Fact]:
    return Fact.objects.filter(workspace=workspace, is_linked=False, state=Fact.State.ACTIVE)


def without_vectors(workspace: Workspace) -> QuerySet[Fact]:
    return unlinked(workspace).filter(vector=None)


def lock_links(workspace_id: int) -> None:
    lock_until_commit(f"links:{workspace_id}")


def unlink(workspace: Workspace, fact_ids: list[UUID]) -> None:
    """Drop Lore's links of facts that are about to change or go. They and their successors get linked afresh."""
    if fact_ids:
        lock_links(workspace.pk)
        links = Link.objects.filter(Q(earlier__in=fact_ids) | Q(later__in=fact_ids), maker=None)
        Fact.objects.filter(pk__in=[*fact_ids, *links.values_list("later", flat=True)]).update(is_linked=False)
        links.delete()


def link_now(fact: Fact) -> None:
    """Link one fact at once, so that its author sees what it replaced."""
    with transaction.atomic():
        lock_links(fact.workspace_id)
        add_vectors([fact])
        link(fact.workspace, [fact])


@transaction.atomic
def vector_batch(workspace: Workspace) -> int:
    lock_links(workspace.pk)
    add_vectors(facts := list(without_vectors(workspace).only("passage")[: 4 * BATCH]))
    return len(facts)


@transaction.atomic
def link_batch(workspace: Workspace, waiting: QuerySet[Fact]) -> int:
    lock_links(workspace.pk)
    facts = list(waiting.exclude(vector=None).defer("vector", "terms").order_by("said_at")[:BATCH])
    link(workspace, facts)
    return len(facts)


def add_vectors(facts: Sequence[Fact]) -> None:
    """Give facts their subject vectors. A later fact near one of them may now have a closer predecessor."""
    ids, vectors = [fact.pk for fact in facts], encoder("subjects").vectors([fact.passage for fact in facts])
    with connection.cursor() as cursor:
        cursor.execute(
            """UPDATE memory_fact f SET vector = new.vector
               FROM unnest(%s::uuid[], %s::halfvec[]) new(id, vector) WHERE f.id = new.id""",
            [ids, [vector_literal(vector) for vector in vectors]],
        )
        cursor.execute(
            """UPDATE memory_fact later SET is_linked = false FROM memory_fact new
               WHERE new.id = ANY(%s) AND later.workspace_id = new.workspace_id AND later.is_linked
                 AND later.said_at >= new.said_at
                 AND (later.anchor = new.anchor OR -(later.vector <#> new.vector) >= %s)""",
            [ids, MIN_SIMILARITY],
        )


def nearest_by_index(parameters: dict[str, Any]) -> list[UUID] | None:
    """None where the index finds too few: then they are rare enough to scan."""
    near: list[UUID] = []
    with connection.cursor() as cursor, using_hnsw(NEIGHBOURS):
        for among in ("true", IS_PUBLIC):  # private facts must not crowd out the public ones
            cursor.execute(
                f"""SELECT id, {IS_PUBLIC} FROM memory_fact e WHERE {EARLIER} AND {COMPARABLE} AND {among}
                    ORDER BY {DISTANCE} LIMIT {NEIGHBOURS}""",
                parameters,
            )
            if len(found := dict(cursor.fetchall())) < NEIGHBOURS:
                return None
            near += found
            if sum(found.values()) >= CLOSEST_OF_AN_AUDIENCE:
                break
    return near


def predecessors(fact: Fact, *, by_index: bool, broadly: bool = False) -> set[UUID]:
    """The earlier facts to judge this one against.

    A language model is trusted `broadly`: with values of any type, and subjects that are less alike.
    """
    if fact.is_entry:  # only a reviewer changes guidance
        return set()
    parameters: dict[str, Any] = {
        "fact": fact.pk,
        "workspace": fact.workspace_id,
        "anchor": fact.anchor,
        "message": fact.message_id,
        "channel": fact.channel_id,
        "said": fact.said_at,
        "edited": fact.edited_at or fact.said_at,
        "types": [str(each) for each in ("", *ValueType) if broadly or comparable(each, fact.value_type)],
    }
    with connection.cursor() as cursor:
        near = nearest_by_index(parameters) if by_index else None
        among = "true" if near is None else "e.id = ANY(%(near)s)"
        cursor.execute(
            f"""SELECT id FROM (
                    SELECT e.id, e.anchor, e.channel_id,
                           row_number() OVER (
                               PARTITION BY CASE WHEN c.is_private THEN c.id END, e.group_id, e.private_to_id
                               ORDER BY similarity DESC, e.said_at DESC, e.anchor) AS in_audience,
                           row_number() OVER (
                               PARTITION BY e.channel_id
                               ORDER BY similarity DESC, e.said_at DESC, e.anchor) AS in_channel
                    FROM memory_fact e LEFT JOIN memory_channel c ON c.id = e.channel_id,
                         LATERAL (SELECT coalesce(-({DISTANCE}), 0) AS similarity OFFSET 0) s
                    WHERE {EARLIER} AND (e.anchor = %(anchor)s OR ({among} AND {COMPARABLE}))
                      AND (e.anchor = %(anchor)s OR similarity >= {MIN_SIMILARITY - broadly * BROADER_BY})
                ) near WHERE anchor = %(anchor)s OR in_audience <= {CLOSEST_OF_AN_AUDIENCE}
                    OR (channel_id = %(channel)s AND in_channel <= {CLOSEST_OF_ITS_CHANNEL})""",
            parameters | {"near": near},
        )
        return {pk for (pk,) in cursor.fetchall()}


def is_repeat(earlier: Fact, later: Fact) -> bool:
    said = [(fact.text.casefold(), fact.subject.casefold(), fact.value_key, fact.owner_id) for fact in (earlier, later)]
    return said[0] == said[1]


def link(workspace: Workspace, facts: Sequence[Fact]) -> None:
    by_index = fact_index().exists()
    wanted = {(earlier, fact.pk) for fact in facts for earlier in predecessors(fact, by_index=by_index)}
    known = {(row.earlier_id, row.later_id): row for row in Link.objects.filter(later__in=facts)}
    unwanted = [row.pk for pair, row in known.items() if pair not in wanted]
    Link.objects.filter(pk__in=unwanted, maker=None).exclude(reader=Link.Reader.MODEL).delete()
    new = wanted - known.keys()
    rows = Fact.objects.select_related("message").defer("vector", "terms", "message__terms")
    by_id = rows.in_bulk({pk for pair in new for pk in pair})
    Link.objects.bulk_create(judged([(by_id[earlier], by_id[later]) for earlier, later in new]))
    Fact.objects.filter(pk__in=[fact.pk for fact in facts]).update(is_linked=True)
    if facts:
        changed.send(sender=Fact, workspace=workspace, fact_ids=[fact.pk for fact in facts])


def judged(pairs: Sequence[Pair]) -> list[Link]:
    """Two wordings of one message, and a word-for-word repeat, certainly share their subject."""
    unsure = [(a, b) for a, b in pairs if a.anchor != b.anchor and not is_repeat(a, b)]
    scores = dict(zip(unsure, map(sigmoid, link_odds(unsure)), strict=True))
    links = []
    for earlier, later in pairs:
        score = scores.get((earlier, later), 1)
        judgement = relate(earlier, later) if score >= SAME_SUBJECT else DIFFERENT_SUBJECTS
        links.append(
            Link(earlier=earlier, later=later, score=score, relation=judgement.relation, reason=judgement.reason)
        )
    return links
