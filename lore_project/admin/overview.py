"""The front page: what needs a person, then what changed. Every figure counts only what this reader may see."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

from django.db.models import Count, DateField, Q, QuerySet
from django.db.models.functions import TruncWeek
from django.utils import timezone

from lore_project.admin.first_steps import first_steps
from memory.access import Actor
from memory.admin.explorer import first_views
from memory.console.entries import Entry, Section
from memory.console.pages import Page
from memory.console.site import console
from memory.facts.selectors import commitment_list, fact_list
from memory.models import Fact, Role
from research.models import Run

WEEKS = 12
LISTED = 6


@dataclass(frozen=True)
class Bar:
    week: date
    label: str
    height: int


@dataclass(frozen=True)
class Chart:
    title: str
    headline: str
    bars: list[Bar]


def charts(actor: Actor) -> list[Chart]:
    today = timezone.localdate()
    weeks = [today - timedelta(days=today.weekday(), weeks=back) for back in reversed(range(WEEKS))]

    def weekly(rows: QuerySet[Any], column: str, *counts: Count) -> list[list[int]]:
        """A series for each count, from one query."""
        recent = rows.filter(**{f"{column}__gte": datetime.combine(weeks[0], time.min, actor.zone)})
        grouped = recent.annotate(week=TruncWeek(column, output_field=DateField())).values_list("week")
        found = {week: rest for week, *rest in grouped.annotate(**{f"n{n}": each for n, each in enumerate(counts)})}
        return [[found[week][n] if week in found else 0 for week in weeks] for n in range(len(counts))]

    def chart(title: str, headline: str, values: list[int], top: int, unit: str = "") -> Chart:
        pairs = zip(weeks, values, strict=True)
        return Chart(
            title, headline, [Bar(week, f"{value:,}{unit}", 100 * value // (top or 1)) for week, value in pairs]
        )

    is_answered = Q(outcome__in=[Run.Outcome.ANSWERED, Run.Outcome.DISPUTED])
    (facts,) = weekly(Fact.objects.visible_to(actor), "said_at", Count("pk"))
    asked, answered = weekly(Run.objects.visible_to(actor), "asked_at", Count("pk"), Count("pk", filter=is_answered))
    rates = [100 * part // (whole or 1) for part, whole in zip(answered, asked, strict=True)]
    return [
        chart("Facts stated", f"{sum(facts):,}", facts, max(facts)),
        chart("Questions asked", f"{sum(asked):,}", asked, max(asked)),
        chart("Answer rate", f"{sum(answered) / sum(asked):.0%}" if sum(asked) else "–", rates, 100, "%"),
    ]


@console.page
class OverviewPage(Page):
    route = ""
    name = "index"
    template_name = "console/overview.html"
    entry = Entry("Overview", "home", Section.START, order=0)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        actor = self.actor
        context = super().get_context_data(
            latest=first_views(actor, Fact.objects.all(), lambda among: fact_list(actor=actor, among=among), LISTED),
            promises=list(islice(commitment_list(actor=actor, owners=[actor.require_person()]), LISTED)),
            charts=charts(actor),
            today=timezone.localdate(),
        )
        context["queues"] = [screen for screen in context["screens"] if screen.entry.waiting]
        if actor.has_role(Role.OPERATOR):
            context["vitals"] = [(each, each.entry.health(actor)) for each in context["screens"] if each.entry.health]
            context["steps"] = first_steps(actor)
        return context
