"""Stored links, as the timeline reads them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from memory.models import Relation

SAME_SUBJECT = 0.5
# Below this score the newer statement is still the answer, but the older is not shown as its earlier value.
FIRM = 0.65
FIRM_ACROSS_KINDS = 0.9  # between a name and a quantity

WEIGHTS = [None, Relation.UNRELATED, Relation.ADDS, Relation.RESTATES, Relation.CONFLICTS, Relation.SUPERSEDES]


@dataclass(frozen=True)
class Tie:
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
        """A sort key. Of several ties to one value, the strongest decides."""
        return self.joins and self.relation is not None, WEIGHTS.index(self.relation), self.score

    @property
    def is_firm(self) -> bool:
        return self.joins and (self.relation is not None or self.score >= FIRM)


Ties = Mapping[tuple[UUID, UUID], Tie]
"""By the earlier fact and the later."""


def ties_by_fact(ties: Ties) -> dict[UUID, dict[UUID, Tie]]:
    """For each fact, its ties in both directions."""
    found: dict[UUID, dict[UUID, Tie]] = defaultdict(dict)
    for (earlier, later), tie in ties.items():
        found[later][earlier] = found[earlier][later] = tie
    return found
