from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.access import Actor
from memory.console.entries import Entry, Section
from memory.console.lists import FilterForm
from memory.console.names import name_rows
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import NotFound
from memory.models import Role
from research.admin.graph_layout import drawing_of
from research.models import Route, Run
from research.runs.ratings import run_rate
from research.runs.statistics import retrievals_saved

RUNS = Entry("Runs", "history", Section.RESEARCH, order=10)
name_rows(Run, lambda actor: Run.objects.visible_to(actor).only("question"))
ANY = [("", "Any")]


def rate(request: HttpRequest, actor: Actor, run_id: UUID) -> None:
    is_helpful = request.POST.get("helpful") == "yes"
    run_rate(actor=actor, run_id=run_id, is_helpful=is_helpful)
    messages.success(request, f"Marked as {'' if is_helpful else 'not '}helpful. That counts in this answer's score.")


class RunFilters(FilterForm):
    question = forms.CharField(max_length=200)
    route = forms.ChoiceField(choices=ANY + Route.choices)
    outcome = forms.ChoiceField(choices=ANY + Run.Outcome.choices)


@console.page
class RunsPage(Page):
    route = "runs/"
    name = "runs"
    template_name = "console/runs.html"
    entry = RUNS

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = RunFilters(self.request.GET, self.actor)
        chosen = form.chosen()
        wanted = {"question__icontains": chosen["question"], "route": chosen["route"], "outcome": chosen["outcome"]}
        runs = Run.objects.visible_to(self.actor).filter(**{name: value for name, value in wanted.items() if value})
        runs = runs.select_related("asker", "channel").defer("answer", "steps").order_by("-asked_at")
        simple_questions = retrievals_saved(self.actor) if self.actor.has_role(Role.OPERATOR) else None
        return super().get_context_data(
            simple_questions=simple_questions, **form.page_context(list(runs[form.window()]))
        )


@console.page
class RunPage(Page):
    route = "runs/<uuid:pk>/"
    name = "run"
    template_name = "console/run.html"
    entry = RUNS
    listed = False

    def post(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        rate(request, self.actor, pk)
        return redirect("admin:run", pk)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        run = Run.objects.visible_to(self.actor).filter(pk=kwargs["pk"]).first()
        if run is None:
            raise NotFound("There is no such run.")
        report = run.answer.get("report")
        return super().get_context_data(run=run, title="Run", drawing=report and drawing_of(report["graph"]))
