from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django_celery_beat.models import PeriodicTask

from lore_project.monitoring.usage import usage_of
from lore_project.serving.schedules import keeper_role, schedule_change, schedule_list
from memory.access import Actor
from memory.console.entries import Entry, Section, Vital
from memory.console.forms import confirm, merged, snapshot
from memory.console.lists import FilterForm
from memory.console.pages import Page
from memory.console.site import console
from memory.facts.decay import said_before
from memory.models import Fact, Message, Role
from memory.models.policy import FEATURES, PLAN, Policy
from memory.templatetags.console import task_title
from memory.text.numbers import count_with_noun
from memory.workspaces.settings import policy_change

PARTS = {
    "features": FEATURES,
    "plan": PLAN,
    "decay": ("half_life_days", "fading_below", "faded_below"),
    "answers": ("answer_threshold", "search_breadth"),
    "retention": ("retention_days",),
}
UNITS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


class ScheduleForm(FilterForm):
    name = forms.CharField()
    every = forms.IntegerField(min_value=1, max_value=1_000_000)
    unit = forms.ChoiceField(choices=[(each, each) for each in UNITS])
    enabled = forms.BooleanField()


def in_largest_unit(task: PeriodicTask) -> tuple[int, str]:
    seconds = int(task.schedule.seconds)
    return next((seconds // size, unit) for unit, size in UNITS.items() if seconds % size == 0)


def schedules_running(actor: Actor) -> Vital:
    paused = [task_title(task.name) for task in schedule_list(actor) if not task.enabled]
    return Vital("bad", f"Switched off: {', '.join(paused)}") if paused else Vital("good", "Schedules on")


@console.page
class SettingsPage(Page):
    route = "settings/"
    name = "settings"
    template_name = "console/settings.html"
    entry = Entry("Settings", "settings", Section.WORKSPACE, Role.OPERATOR, order=91, health=schedules_running)

    def card(self, part: str) -> forms.Form:
        values = dict(self.actor.workspace.policy)
        card = forms.Form()
        for name in PARTS[part]:
            is_switch = name in FEATURES
            shown = values[name] if is_switch else f"{values[name]:.13g}"
            card.fields[name] = forms.BooleanField(initial=shown) if is_switch else forms.CharField(initial=shown)
        return card

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        cards = {part: self.card(part) for part in PARTS}
        used = usage_of(self.actor)

        def row(field: forms.BoundField) -> dict[str, Any]:
            name = field.name
            return {"name": name, "field": Policy.model_fields[name], "value": field.value(), "used": used.get(name)}

        return super().get_context_data(
            parts={part: [*map(row, card)] for part, card in cards.items()},
            snapshots={part: snapshot(card) for part, card in cards.items()},
            schedules=[(task, *in_largest_unit(task)) for task in schedule_list(self.actor)],
            units=UNITS,
            may_plan=self.actor.has_role(Role.SUPERUSER),
            may_schedule=self.actor.has_role(keeper_role()),
        )

    @transaction.atomic
    def post(self, request: HttpRequest) -> HttpResponse:
        if (part := request.POST.get("part", "")) in PARTS:
            kept_for = self.actor.workspace.policy.retention_days
            typed = merged(self.card(part), request.POST)
            values = {name: None if value == "" else value for name, value in typed.items()}
            days = policy_change(actor=self.actor, values=values).retention_days
            if days and not 0 < kept_for <= days:
                confirm(request, self.retention_loss(days))  # asking rolls the change back
            messages.success(request, f"Saved: {part}.")
        else:
            chosen = ScheduleForm(request.POST, self.actor).chosen()
            period = timedelta(seconds=(chosen["every"] or 0) * UNITS.get(chosen["unit"], 0))
            task = schedule_change(actor=self.actor, name=chosen["name"], period=period, enabled=chosen["enabled"])
            messages.success(request, f"Saved. “{task_title(task.name)}” is {'on' if task.enabled else 'off'}.")
        return redirect("admin:settings")

    def retention_loss(self, days: int) -> str:
        cutoff = timezone.now() - timedelta(days=days)
        said = Message.objects.visible_to(self.actor).filter(said_before(cutoff)).count()
        known = Fact.objects.visible_to(self.actor).filter(said_at__lt=cutoff).exclude(origin=Fact.Origin.GOVERNED)
        return (
            f"The next daily upkeep erases for good all that was said before {timezone.localdate(cutoff):%-d %B %Y}: "
            f"{count_with_noun(said, 'message')} and {count_with_noun(known.count(), 'fact')} that you can read, "
            f"and whatever is as old in private channels that you cannot. Keep only {count_with_noun(days, 'day')}?"
        )
