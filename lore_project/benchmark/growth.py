"""The work that grows with the number of facts: linking a new one, and a decay pass. It is rolled back."""

from collections.abc import Iterator
from statistics import median
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from lore_project.benchmark.figures import Figure, seconds_for
from memory.capture.linking import link_now
from memory.facts.decay import decay
from memory.models import Fact, Workspace

LINKED = 15


def growth_figures(workspace: Workspace) -> Iterator[Figure]:
    facts = Fact.objects.filter(workspace=workspace).in_force()
    if not (count := facts.count()):
        return
    with transaction.atomic():
        linking = median(map(seconds_to_link, facts.order_by("anchor")[:LINKED]))
        decaying = seconds_for(lambda: decay(workspace))
        transaction.set_rollback(True)
    yield Figure(f"linking among {count:,} facts", 1000 * linking, "ms", "median")
    yield Figure(f"decay of {count:,} facts", decaying, "s", f"{1000 * decaying / count:.2f} ms a fact")


def seconds_to_link(fact: Fact) -> float:
    """The fact is said again today."""
    fact.pk, fact.anchor = uuid4(), uuid4().hex
    fact.said_at, fact.vector, fact.is_linked = timezone.now(), None, False
    fact.save(force_insert=True)
    return seconds_for(lambda: link_now(fact))
