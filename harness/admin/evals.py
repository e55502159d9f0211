from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from harness.admin.charts import with_charts
from harness.models import Case, Result, Suite
from harness.suites import cases
from harness.suites.compositions import examples_for
from harness.suites.evaluations import (
    comparison_of,
    evaluation_get,
    evaluation_list,
    evaluation_start,
    notices_in,
    result_list,
)
from harness.suites.files import MAX_BYTES, cases_import
from memory.console.entries import Entry, Section
from memory.console.lists import DayField, FilterForm
from memory.console.names import name_rows
from memory.console.pages import Page
from memory.console.site import console
from memory.models import Role

EVALS = Entry("Evals", "monitoring", Section.RESEARCH, Role.OPERATOR, order=61)
name_rows(Suite, Suite.objects.visible_to)
name_rows(Case, Case.objects.visible_to)


class SuiteForm(FilterForm):
    name = forms.CharField()
    every_hours = forms.IntegerField()
    composition = forms.CharField()
    against = forms.CharField()


class CaseForm(FilterForm):
    question = forms.CharField()
    expected = forms.CharField()
    source = forms.CharField()
    status = forms.ChoiceField(choices=Case.Status.choices)
    as_me = forms.BooleanField()
    date = DayField()
    remove = forms.IntegerField()


class ResultFilters(FilterForm):
    outcome = forms.ChoiceField(choices=Result.Outcome.choices)


@console.page
class EvalsPage(Page):
    route = "evals/"
    name = "evals"
    template_name = "harness/evals.html"
    entry = EVALS

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        suites = cases.suite_list(self.actor).annotate(size=Count("cases"))
        return super().get_context_data(suites=with_charts(list(suites)), **kwargs)

    def post(self, request: HttpRequest) -> HttpResponse:
        suite = cases.suite_save(actor=self.actor, name=SuiteForm(request.POST, self.actor).chosen()["name"])
        return redirect("admin:cases", suite.pk)


@console.page
class SuitePage(Page):
    route = "evals/<int:pk>/"
    name = "suite"
    template_name = "harness/suite.html"
    entry = EVALS
    listed = False

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        suite = cases.suite_get(self.actor, self.kwargs["pk"])
        form = FilterForm(self.request.GET, self.actor)
        rows = list(evaluation_list(self.actor).filter(suite=suite)[form.window()])
        return super().get_context_data(
            title=f"Suite: {suite}",
            suite=suite,
            size=suite.cases.count(),
            charts=with_charts([suite])[0][1],
            examples=examples_for(self.actor),
            is_busy=any(not each.finished_at for each in rows),
            **form.page_context(rows) | kwargs,
        )

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        if "delete" in request.POST:
            cases.suite_delete(actor=self.actor, suite_id=pk)
            return redirect("admin:evals")
        typed = SuiteForm(request.POST, self.actor).chosen()
        if "every_hours" not in request.POST:
            chosen = {"composition": typed["composition"], "against": typed["against"]}
            return redirect("admin:evaluation", evaluation_start(actor=self.actor, suite_id=pk, **chosen).pk)
        name = cases.suite_get(self.actor, pk).name
        cases.suite_save(actor=self.actor, name=name, every_hours=typed["every_hours"])
        messages.success(request, "Saved.")
        return redirect("admin:suite", pk)


@console.page
class CasesPage(Page):
    route = "evals/<int:pk>/cases/"
    name = "cases"
    template_name = "harness/cases.html"
    entry = EVALS
    listed = False

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        suite = cases.suite_get(self.actor, self.kwargs["pk"])
        form = FilterForm(self.request.GET, self.actor)
        visible = cases.case_list(self.actor, suite)
        return super().get_context_data(
            title=f"Cases: {suite}",
            suite=suite,
            hidden=suite.cases.count() - visible.count(),
            statuses=Case.Status.values,
            **form.page_context(list(visible[form.window()])) | kwargs,
        )

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        messages.success(request, self.change(pk, CaseForm(request.POST, self.actor).chosen()))
        return redirect("admin:cases", pk)

    def change(self, pk: int, typed: dict[str, Any]) -> str:
        if file := self.request.FILES.get("file"):
            return str(cases_import(actor=self.actor, suite_id=pk, content=file.read(MAX_BYTES + 1)))
        if typed["remove"]:
            cases.case_remove(actor=self.actor, case_id=typed["remove"])
            return "Removed."
        given = cases.CaseInput(
            question=typed["question"],
            expected=typed["expected"].split("|"),
            sources=typed["source"].split(),
            status=typed["status"],
            asker=self.actor.person if typed["as_me"] else None,
            day=typed["date"],
        )
        cases.case_add(actor=self.actor, suite_id=pk, given=given)
        return "Added."


@console.page
class EvaluationPage(Page):
    route = "evals/results/<int:pk>/"
    name = "evaluation"
    template_name = "harness/evaluation.html"
    entry = EVALS
    listed = False

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        evaluation = evaluation_get(self.actor, kwargs["pk"])
        form = ResultFilters(self.request.GET, self.actor)
        outcome = form.chosen()["outcome"] or Result.Outcome.FAILED
        results = result_list(self.actor, evaluation)
        counts = {each: getattr(evaluation, each) for each in ("failed", "passed", "skipped")}
        chosen = results.filter(outcome=outcome)
        evaluations = [*filter(None, [evaluation.baseline]), evaluation]
        return super().get_context_data(
            title="Evaluation",
            evaluation=evaluation,
            evaluations=evaluations,
            difference=comparison_of(evaluation),
            notices=[(each, text) for each in evaluations for text in notices_in(result_list(self.actor, each))],
            outcome=outcome,
            counts=counts,
            hidden=counts[outcome] - chosen.count(),
            **form.page_context(list(chosen[form.window()])),
        )
