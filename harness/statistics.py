"""Confidence intervals for a mean or a share, and the sign test for a difference."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import Self

from memory.text.numbers import count_with_noun

Z_95 = 1.96
ONCE_IN_TWENTY = 0.05


@dataclass(frozen=True)
class Estimate:
    """A mean, with its 95% interval."""

    mean: float
    low: float
    high: float


def share_of(hits: int, count: int) -> Estimate:
    """A share with Wilson's interval, which stays accurate near 0 and 1."""
    share, correction = hits / count, Z_95**2 / count
    centre = (share + correction / 2) / (1 + correction)
    margin = Z_95 * math.sqrt(share * (1 - share) / count + correction / (4 * count)) / (1 + correction)
    return Estimate(share, max(0, centre - margin), min(1, centre + margin))


def mean_of(mean: float, spread: float, count: int) -> Estimate | None:
    """A mean time or cost with its interval, by an approximation of Student's t. One run gives no interval."""
    if count < 2:
        return None
    freedom = count - 1
    margin = (12.7 if freedom == 1 else Z_95 + 2.4 / freedom + 4.2 / freedom**2) * spread / math.sqrt(count)
    return Estimate(mean, max(0, mean - margin), mean + margin)


@dataclass(frozen=True)
class Scores:
    """Some scores from 0 to 10."""

    count: int
    mean: float
    variance: float

    @classmethod
    def of(cls, scores: Sequence[float]) -> Self:
        return cls(len(scores), fmean(scores), variance(scores) if len(scores) > 1 else 0)

    @property
    def error(self) -> float:
        """The standard error, as if a 0 and a 10 had been seen too: a few equal scores prove little."""
        squares = self.variance * (self.count - 1) + self.mean**2 + (10 - self.mean) ** 2
        return math.sqrt(squares / (self.count + 1) / self.count)

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.mean, max(0, self.mean - Z_95 * self.error), min(10, self.mean + Z_95 * self.error))

    def errors_above(self, other: "Scores") -> float:
        """By how many standard errors these scores lie above the others."""
        return (self.mean - other.mean) / math.hypot(self.error, other.error)


@dataclass(frozen=True)
class Difference:
    """Two tries of the same cases. Only those that went differently say which try was better."""

    count: int
    passed_before: int
    better: list[int]
    worse: list[int]

    @classmethod
    def between(cls, before: Mapping[int, bool], after: Mapping[int, bool]) -> Self:
        shared = sorted(before.keys() & after.keys())
        better = [case for case in shared if after[case] and not before[case]]
        worse = [case for case in shared if before[case] and not after[case]]
        return cls(len(shared), sum(before[case] for case in shared), better, worse)

    @property
    def gain(self) -> int:
        return len(self.better) - len(self.worse)

    @property
    def passed_after(self) -> int:
        return self.passed_before + self.gain

    @property
    def chance(self) -> float:
        """The p-value of the one-sided sign test."""
        changed = len(self.better) + len(self.worse)
        majority = max(len(self.better), len(self.worse))
        return sum(math.comb(changed, count) for count in range(majority, changed + 1)) / (1 << changed)

    @property
    def is_clear(self) -> bool:
        return self.chance <= ONCE_IN_TWENTY

    def __str__(self) -> str:
        verdict = f"clearly {'better' if self.gain > 0 else 'worse'}" if self.is_clear else "no clear difference"
        cases = count_with_noun(self.count, "case")
        return f"{len(self.better)} better and {len(self.worse)} worse, of {cases}: {verdict}"
