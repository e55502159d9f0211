"""The short cuts that keep a large memory quick must give what the long way gives."""

import random
from datetime import UTC, datetime, timedelta
from itertools import combinations

import numpy as np
import pytest
from django.db import connection

from memory.capture.linking import NEIGHBOURS, predecessors
from memory.models import Fact, Link, Relation, Ruling
from memory.search.facts import search_facts
from memory.search.indexes import fact_index
from memory.timeline.edges import Edge
from memory.timeline.selectors import chains_of, rulings_on
from memory.timeline.subjects import group
from tests.cast import actor

LONG_AGO = datetime(2025, 1, 1, tzinfo=UTC)


def bare_facts(cast, channels):
    return [
        Fact(workspace=cast.workspace, channel=channel, anchor=str(number), said_at=LONG_AGO + timedelta(hours=number))
        for number, channel in enumerate(channels)
    ]


@pytest.mark.parametrize("seed", range(4))
def test_a_chain_loaded_alone_is_the_chain_among_all_facts(cast, seed):
    chance, reader = random.Random(seed), actor(cast.member)
    facts = Fact.objects.bulk_create(bare_facts(cast, chance.choices([cast.general, cast.pricing, cast.exec], k=40)))
    pairs = chance.sample(list(combinations(facts, 2)), 100)
    choices = [*map(Edge, [0.1, 0.55, 0.7, 0.9, 1] * 3), Edge(1, Relation.SUPERSEDES), Edge(0, Relation.UNRELATED)]
    edges = {(a.pk, b.pk): chance.choice(choices) for a, b in pairs[3:]}
    Link.objects.bulk_create(
        Link(
            earlier_id=a,
            later_id=b,
            score=edge.score,
            relation=edge.relation or "",
            reader="model" if edge.relation else "local",
        )
        for (a, b), edge in edges.items()
    )
    for a, b in pairs[:8]:
        verdict = chance.choice(Ruling.Verdict.values)
        Ruling.objects.create(
            workspace=cast.workspace, earlier=a.anchor, later=b.anchor, verdict=verdict, maker=cast.reviewer
        )
    visible = list(Fact.objects.visible_to(reader))
    subjects = group(visible, edges, rulings_on(reader, visible))
    assert 1 < len(subjects) < len(visible)
    for subject in subjects:
        for fact in subject:
            assert [set(chain.facts) for chain in chains_of(reader, [fact.pk])] == [set(subject)]


def test_facts_are_linked_and_found_through_the_index(cast):
    filler = bare_facts(cast, [cast.general] * 3 * NEIGHBOURS)
    for fact, vector in zip(filler, np.random.default_rng(0).standard_normal((len(filler), 384)), strict=True):
        fact.vector, fact.is_linked = vector / np.linalg.norm(vector), True
    Fact.objects.bulk_create(filler)
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        fact_index().create()
        cursor.execute("SET LOCAL enable_sort = off")  # leaves HNSW as the only way to order by distance
        cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.", "2026-03-02 10:00")
        cast.say(cast.pricing, cast.member, "We changed the Pro plan to $49 a month.", "2026-04-02 10:00")
        cast.say(cast.exec, cast.insider, "We changed the Pro plan to $79 a month.", "2026-05-02 10:00")
        for person, values in ((cast.member, ["$29", "$49"]), (cast.insider, ["$29", "$49", "$79"])):
            hit = search_facts(actor=actor(person), text="Pro plan price")[0]
            assert [step.first.value.split()[0] for step in hit.view.chain.steps] == values
        cursor.execute("SELECT pg_stat_get_xact_numscans(%s::regclass)", [fact_index().name])
        assert cursor.fetchone()[0] >= 4


def test_private_facts_crowd_no_public_one_out_of_the_index(cast):
    public, *_, latest = facts = bare_facts(cast, [cast.general, *[cast.exec] * 2 * NEIGHBOURS, cast.pricing])
    centre, *noise = np.random.default_rng(0).standard_normal((len(facts) + 1, 384))
    for fact, offset in zip(facts, noise, strict=True):
        vector = centre + (0.6 if fact is public else 0.1) * offset
        fact.vector = vector / np.linalg.norm(vector)
    Fact.objects.bulk_create(facts)
    assert public.pk in predecessors(latest, by_index=True)
