"""Choose the messages that fit a budget: the best hits, and the talk that they lead into."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from memory.conversations.neighbours import Neighbours, neighbours_of

LEADING_HITS = 12
LEADING_NEIGHBOURS, OTHER_NEIGHBOURS = 24, 3
# A hit often only raises the matter, and the answer comes some messages later. So worth fades more slowly forwards.
LATER_SHARES = [0.7 * 0.82**step for step in range(LEADING_NEIGHBOURS)]
EARLIER_SHARES = [0.45 * 0.7**step for step in range(LEADING_NEIGHBOURS)]
OPENING, OUTCOME = 0.8, 0.4
RANK_OFFSET = 6
CHARACTERS_BESIDE_TEXT = 22
LENGTH_PENALTY = 0.5


class HitList(NamedTuple):
    ranked: Sequence[int]
    weight: float
    leading: int


class Selection:
    """How much each message is worth to the reader, for being a hit or near one. Each search adds to that."""

    def __init__(self, before: datetime | None) -> None:
        self.before = before
        self.lists: list[HitList] = []
        self.adjacent: set[tuple[int, int]] = set()
        """Pairs of messages with nothing between them. `worth` fills it."""

    def add(self, ranked: Sequence[int], weight: float = 1, *, leading: int = LEADING_HITS) -> None:
        """Take in hits, best first. The first `leading` are followed far into their conversations."""
        self.lists.append(HitList(ranked, weight, leading))

    def worth(self) -> defaultdict[int, float]:
        leading = {pk for hits in self.lists for pk in hits.ranked[: hits.leading]}
        others = {pk for hits in self.lists for pk in hits.ranked} - leading
        near = neighbours_of(leading, LEADING_NEIGHBOURS, self.before)
        near |= neighbours_of(others, OTHER_NEIGHBOURS, self.before)
        total: defaultdict[int, float] = defaultdict(float)
        for hits in self.lists:
            for pk, worth in self.worth_from(hits, near).items():
                total[pk] += worth
        return total

    def worth_from(self, hits: HitList, near: Mapping[int, Neighbours]) -> dict[int, float]:
        """A message near several hits of one list counts once, for the best of them."""
        found: dict[int, float] = {}
        for rank, pk in enumerate(hits.ranked):
            if pk not in near:  # its file was erased since the search
                continue
            count = LEADING_NEIGHBOURS if rank < hits.leading else OTHER_NEIGHBOURS
            worth, around = hits.weight * RANK_OFFSET / (rank + RANK_OFFSET), near[pk].nearest(count)
            for each, share in shares_around(pk, around):
                if worth * share > found.get(each, -1):
                    found[each] = worth * share
            start = around.opening if len(around.earlier) < count else []
            self.adjacent.update(pairwise([*start, *around.earlier[::-1], pk, *around.later]))
        return found


def shares_around(pk: int, around: Neighbours) -> list[tuple[int, float]]:
    """The share of a hit's worth that goes to it, and to each of its neighbours."""
    return [
        (pk, 1),
        *zip(around.later, LATER_SHARES, strict=False),
        *zip(around.earlier, EARLIER_SHARES, strict=False),
        *((each, OPENING) for each in around.opening),
        *((each, OUTCOME) for each in around.outcome),
    ]


def best(worth: Mapping[int, float], lengths: Mapping[int, int], room: int, first: Sequence[int]) -> list[int]:
    """Those in `first`, then those with the most worth for their length, until the room is used."""
    costs = {pk: length + CHARACTERS_BESIDE_TEXT for pk, length in lengths.items()}
    by_worth = sorted(costs, key=lambda pk: -worth[pk] / costs[pk] ** LENGTH_PENALTY)
    chosen = []
    for pk in dict.fromkeys([*first, *by_worth]):
        if pk in costs and costs[pk] <= room:
            chosen.append(pk)
            room -= costs[pk]
    return chosen
