"""A suite's history as charts. Coordinates are percentages of the drawing, from its top left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from django.db.models import Prefetch, prefetch_related_objects

from harness.models import Evaluation, Suite
from harness.statistics import Estimate

MAX_POINTS = 40
HEADROOM = 1.2


@dataclass(frozen=True)
class Point:
    evaluation: Evaluation
    label: str
    x: float
    y: float
    top: float
    bottom: float


@dataclass(frozen=True)
class Chart:
    title: str
    ceiling: str
    points: list[Point]

    @property
    def lines(self) -> list[tuple[Point, Point]]:
        return list(pairwise(self.points))


def with_charts(suites: Sequence[Suite]) -> list[tuple[Suite, list[Chart]]]:
    """One query reads what `history_of` gives for each."""
    finished = Evaluation.objects.filter(purpose=Evaluation.Purpose.HISTORY, error="", finished_at__isnull=False)
    latest = finished.exclude(passed=0, failed=0).defer("setup", "case_ids").order_by("-pk")[:MAX_POINTS]
    prefetch_related_objects(suites, Prefetch("evaluations", latest, to_attr="history"))
    return [(suite, charts_of(vars(suite)["history"][::-1])) for suite in suites]


def charts_of(history: list[Evaluation]) -> list[Chart]:
    """The share that passed, then time, and cost where there was any. None before the first evaluation."""
    if not history:
        return []

    def chart(title: str, values: list[Estimate], ceiling: float, written: Callable[[float], str]) -> Chart:
        def y(value: float) -> float:
            return round(100 - 100 * value / ceiling, 1)

        xs = [round(100 * index / (len(history) - 1), 1) for index in range(len(history))] if history[1:] else [100]
        points = [
            Point(each, written(value.mean), x, y(value.mean), y(value.high), y(value.low))
            for each, value, x in zip(history, values, xs, strict=True)
        ]
        return Chart(title, written(ceiling), points)

    charts = [chart("Passed", [each.score for each in history if each.score], 1, "{:.0%}".format)]
    for title, values, form in (
        ("Time for a question", [each.ms_each for each in history], "{:,.0f} ms"),
        ("Cost of a question", [each.cost_each for each in history], "${:.4f}"),
    ):
        if any(values):
            exact = [Estimate(value, value, value) for value in values]
            charts.append(chart(title, exact, HEADROOM * max(values), form.format))
    return charts
