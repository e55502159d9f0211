"""The timeline works on a graph of facts. An edge is a stored `Link`, with only what the timeline needs of it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from memory.models import Relation

SAME_SUBJECT = 0.5
# Below this score the newer statement is still the answer, but the older is not shown as its earlier value.
FIRM = 0.6
FIRM_ACROSS_KINDS = 0.9  # between a name and a quantity

WEIGHTS = [None, Relation.UNRELATED, Relation.ADDS, Relation.RESTATES, Relation.CONFLICTS, Relation.SUPERSEDES]


@dataclass(frozen=True)
class Edge:
    score: float
    """How likely it is that the two facts share a subject."""
    relation: Relation | None = None
    """Only where a language model chose it. Otherwise rules do."""
    reason: str = ""

    @property
    def joins(self) -> bool:
        return self.relation != Relation.UNRELATED and self.score >= SAME_SUBJECT

    @property
    def weight(self) -> tuple[bool, int, float]:
        """A sort key. Of several edges to one value, the strongest decides."""
        return self.joins and self.relation is not None, WEIGHTS.index(self.relation), self.score

    @property
    def is_firm(self) -> bool:
        return self.joins and (self.relation is not None or self.score >= FIRM)


Edges = Mapping[tuple[UUID, UUID], Edge]
"""By the earlier fact and the later."""


def edges_by_fact(edges: Edges) -> dict[UUID, dict[UUID, Edge]]:
    """For each fact, its edges in both directions."""
    found: dict[UUID, dict[UUID, Edge]] = defaultdict(dict)
    for (earlier, later), edge in edges.items():
        found[later][earlier] = found[earlier][later] = edge
    return found
