"""Choose the messages that fit a budget: the best hits, and the talk that they lead into."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise

from memory.conversations.neighbours import neighbours_of

LEADING_HITS = 12
LEADING_NEIGHBOURS, OTHER_NEIGHBOURS = 24, 3
# A hit often only raises the matter, and the answer comes some messages later. So worth fades more slowly forwards.
NEXT, FADE_FORWARDS = 0.7, 0.82
PREVIOUS, FADE_BACKWARDS = 0.45, 0.7
OPENING, OUTCOME = 0.8, 0.4
RANK_OFFSET = 6
CHARACTERS_BESIDE_TEXT = 22
LENGTH_PENALTY = 0.5


class Selection:
    """How much each message is worth to the reader, for being a hit or near one. Each search adds to that."""

    def __init__(self, before: datetime | None) -> None:
        self.before = before
        self.worth: dict[int, float] = defaultdict(float)
        self.adjacent: set[tuple[int, int]] = set()
        """Pairs of messages with nothing between them."""

    def add(self, ranked: Sequence[int], weight: float = 1, *, leading: int = LEADING_HITS) -> None:
        """Take in hits, best first. The first `leading` are followed far into their conversations."""
        near = neighbours_of(ranked[:leading], LEADING_NEIGHBOURS, self.before)
        near |= neighbours_of(ranked[leading:], OTHER_NEIGHBOURS, self.before)
        lent: dict[int, float] = defaultdict(float)
        for rank, pk in enumerate(ranked):
            worth, around = weight * RANK_OFFSET / (rank + RANK_OFFSET), near[pk]
            shares = {pk: 1.0} | {each: NEXT * FADE_FORWARDS**step for step, each in enumerate(around.later)}
            shares |= {each: PREVIOUS * FADE_BACKWARDS**step for step, each in enumerate(around.earlier)}
            for ids, share in ((around.opening, OPENING), (around.outcome, OUTCOME)):
                shares |= {each: max(share, shares.get(each, 0)) for each in ids}
            for each, share in shares.items():
                lent[each] = max(lent[each], worth * share)
            is_from_start = len(around.earlier) < (LEADING_NEIGHBOURS if rank < leading else OTHER_NEIGHBOURS)
            start = around.opening if is_from_start else []
            self.adjacent |= set(pairwise([*start, *around.earlier[::-1], pk, *around.later]))
        for pk, worth in lent.items():
            self.worth[pk] += worth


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
