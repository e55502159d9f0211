"""Stand-ins for what the models would take hours to make of a large workspace."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import batched, pairwise
from uuid import uuid4

import numpy as np
from django.utils import timezone

from lore_project.benchmark.company import MOST_DAYS, Company
from memory.models import Fact, Link, Workspace
from memory.neural.checkpoint import Floats
from memory.search.embedder import Embedder
from memory.text.terms import index_terms
from memory.text.values import read_value
from memory.timeline.relations import relate
from memory.work.progress import progress

CLUSTER = 32
FACTS_A_SUBJECT = 3
SUBJECT_DIMENSIONS = 384
chance = np.random.default_rng(0)


def near(centre: Floats, similarity: float) -> Floats:
    noise = chance.standard_normal(len(centre), np.float32)
    vector: Floats = similarity * centre + (1 - similarity**2) ** 0.5 * noise / np.linalg.norm(noise)
    return vector / np.linalg.norm(vector)


class ClusteringEmbedder:
    """Embeds one text in 32, and scatters the rest around it. Real queries then land among the clusters."""

    def __init__(self, real: Embedder) -> None:
        self.real, self.name, self.clearance = real, real.name, real.clearance

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        centres = self.real.embed(texts[::CLUSTER])
        return [near(centres[number // CLUSTER], 0.85) for number in range(len(texts))]


def invented_facts(workspace: Workspace, company: Company, count: int) -> Iterator[list[Fact]]:
    """A subject at a time, oldest first. No question asks about them."""
    channels, now = list(workspace.channels.filter(is_private=False)), timezone.now()
    for _ in range(count // FACTS_A_SUBJECT):
        subject, unit = company.subject(company.slot("word").title())
        centre, chain = near(np.zeros(SUBJECT_DIMENSIONS, np.float32), 0), []
        for days in sorted(company.chance.sample(range(1, MOST_DAYS), FACTS_A_SUBJECT), reverse=True):
            value = read_value(unit.format(company.chance.randrange(10, 100)), now.date())
            text = company.line("deciding", subject=subject, value=value.shown)
            fact = Fact(workspace=workspace, channel=company.chance.choice(channels), origin=Fact.Origin.REMEMBERED)
            fact.anchor, fact.said_at, fact.vector = uuid4().hex, now - timedelta(days=days), near(centre, 0.95)
            fact.text, fact.passage, fact.terms, fact.subject = text, text, index_terms(text), subject
            fact.value, fact.value_type, fact.value_key, fact.is_linked = value.shown, value.type, value.key, True
            chain.append(fact)
        yield chain


def fill_with_facts(workspace: Workspace, company: Company, total: int) -> None:
    missing = max(0, total - Fact.objects.filter(workspace=workspace).count())
    with progress("Inventing facts", missing) as advance:
        for chains in batched(invented_facts(workspace, company, missing), 200):
            advance(len(Fact.objects.bulk_create(fact for chain in chains for fact in chain)))
            Link.objects.bulk_create(
                Link(earlier=earlier, later=later, score=1, relation=relate(earlier, later).relation)
                for chain in chains
                for earlier, later in pairwise(chain)
            )
