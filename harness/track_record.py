"""The track record of each composition, and how `auto` teams choose from it.

It counts private runs too, and holds no word of them.
"""

import random
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Avg, Count, FloatField, QuerySet, StdDev, Variance
from django.db.models.functions import Cast
from django.utils import timezone

from harness.statistics import Estimate, Scores, mean_of
from memory.access import Actor
from memory.models import Role, Workspace
from research.agents.composition import Composition
from research.models import Run

WINDOW = timedelta(days=90)
EXPLORATION = 0.1
# Each record starts as if from this many middling runs, so that one lucky run does not put it first.
PRIOR_RUNS = 3
PRIOR_SCORE = 5


@dataclass(frozen=True)
class RecordLine:
    kind: str
    composition: str
    scores: Scores
    rated: int
    """How many of its scores came from people."""
    ms: float
    cost: float
    ms_interval: Estimate | None
    cost_interval: Estimate | None

    @property
    def smoothed_score(self) -> float:
        return (self.scores.mean * self.scores.count + PRIOR_RUNS * PRIOR_SCORE) / (self.scores.count + PRIOR_RUNS)


def scored_runs(workspace: Workspace) -> QuerySet[Run]:
    runs = Run.objects.filter(workspace=workspace, asked_at__gt=timezone.now() - WINDOW)
    return runs.filter(judgement__score__isnull=False).exclude(composition="")


def lines_of(runs: QuerySet[Run]) -> list[RecordLine]:
    """By kind of question, and best first."""
    dollars = Cast("cost", FloatField())
    rows = runs.values("kind", "composition").annotate(
        count=Count("pk"),
        rated=Count("judgement__people_score"),
        mean=Avg("judgement__score"),
        variance=Variance("judgement__score", sample=True, default=0),
        mean_ms=Avg("ms"),
        ms_spread=StdDev("ms", sample=True, default=0),
        mean_cost=Avg(dollars),
        cost_spread=StdDev(dollars, sample=True, default=0),
    )
    lines = [
        RecordLine(
            kind=row["kind"],
            composition=row["composition"],
            scores=Scores(row["count"], row["mean"], row["variance"]),
            rated=row["rated"],
            ms=row["mean_ms"],
            cost=row["mean_cost"],
            ms_interval=mean_of(row["mean_ms"], row["ms_spread"], row["count"]),
            cost_interval=mean_of(row["mean_cost"], row["cost_spread"], row["count"]),
        )
        for row in rows
    ]
    return sorted(lines, key=lambda line: (line.kind, -line.smoothed_score, line.composition))


def track_record(actor: Actor) -> list[RecordLine]:
    actor.require_role(Role.OPERATOR)
    return lines_of(scored_runs(actor.workspace))


def records_of(workspace: Workspace, kind: str, candidates: list[Composition]) -> list[RecordLine | None]:
    keys = [each.key(workspace) for each in candidates]
    lines = {
        line.composition: line for line in lines_of(scored_runs(workspace).filter(kind=kind, composition__in=keys))
    }
    return [lines.get(key) for key in keys]


def best_of(workspace: Workspace, kind: str, candidates: list[Composition]) -> Composition:
    scores = [line.smoothed_score if line else PRIOR_SCORE for line in records_of(workspace, kind, candidates)]
    return candidates[scores.index(max(scores))]


def choose(workspace: Workspace, kind: str, candidates: list[Composition]) -> Composition:
    """Usually the candidate with the best record. One time in ten, the one with the fewest runs."""
    if random.random() >= EXPLORATION:
        return best_of(workspace, kind, candidates)
    counts = [line.scores.count if line else 0 for line in records_of(workspace, kind, candidates)]
    return random.choice([each for each, count in zip(candidates, counts, strict=True) if count == min(counts)])
