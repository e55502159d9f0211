"""How linking and decay grow with the number of facts. What this adds is rolled back."""

from collections.abc import Iterator
from statistics import median

from django.db import connection, transaction
from django.utils import timezone

from lore_project.benchmark.company import Company
from lore_project.benchmark.figures import Figure, seconds_for
from lore_project.benchmark.synthetic import FACTS_A_SUBJECT, fill_with_facts, invented_facts
from memory.capture.linking import link_now
from memory.facts.decay import decay
from memory.models import Fact, Workspace
from memory.pipeline import analyse, index_if_needed
from memory.search.indexes import fact_index
from memory.work.progress import progress

LINKED = 15
FEWEST_FACTS = 100


def growth_figures(company: Company) -> Iterator[Figure]:
    """In a workspace of their own, at three sizes up to a tenth of the messages."""
    most = max(company.messages // 10, 16 * FEWEST_FACTS)
    for size in (most // 16, most // 4, most):
        with transaction.atomic():
            yield from figures_among(size, company)
            transaction.set_rollback(True)
    analyse()


def figures_among(size: int, company: Company) -> Iterator[Figure]:
    with connection.cursor() as cursor:  # as in an import, the index is built after the rows are in
        cursor.execute(f"SET CONSTRAINTS ALL IMMEDIATE; DROP INDEX IF EXISTS {fact_index().name}")
    workspace = Workspace.objects.create(slug="benchmark-growth", name="Growth")
    workspace.channels.create(slack_id="C0", name="general", is_private=False)
    fill_with_facts(workspace, company, size)
    index_if_needed(fact_index(), progress)
    analyse()
    new = [chain[-1] for chain in invented_facts(workspace, company, LINKED * FACTS_A_SUBJECT)]
    yield Figure(f"linking among {size:,} facts", 1000 * median(map(seconds_to_link, new)), "ms", "median")
    seconds = seconds_for(lambda: decay(workspace))
    yield Figure(f"decay of {size:,} facts", seconds, "s", f"{1000 * seconds / size:.2f} ms a fact")


def seconds_to_link(fact: Fact) -> float:
    fact.said_at, fact.vector, fact.is_linked = timezone.now(), None, False
    fact.save()
    return seconds_for(lambda: link_now(fact))
