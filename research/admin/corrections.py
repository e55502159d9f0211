"""The page on which a person corrects an answer."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.admin.undo import tell_amendment
from memory.console.pages import Page
from memory.console.site import console
from memory.facts.audiences import audience_choices
from memory.facts.permissions import may_correct
from memory.facts.remember import MAX_CHARACTERS
from research.admin.runs import RUNS
from research.runs.corrections import basis_of, correctable_sources, run_correct, run_get


@console.page
class CorrectAnswerPage(Page):
    route = "runs/<uuid:pk>/correct/"
    name = "run_correct"
    template_name = "console/correct_answer.html"
    entry = RUNS
    listed = False

    def citation(self) -> int | None:
        chosen = self.request.GET.get("citation", "")
        return int(chosen) if chosen.isdecimal() and len(chosen) < 5 else None

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        run = run_get(actor=self.actor, run_id=kwargs["pk"])
        basis = basis_of(self.actor, run, self.citation())
        step = basis.step(self.actor) if basis else None
        return super().get_context_data(
            title="Correct this answer",
            run=run,
            basis=basis,
            may_correct=step and may_correct(self.actor, step),
            audiences=step and audience_choices(step),
            others={index: each for index, each in correctable_sources(run).items() if basis and each != basis.source},
            most=MAX_CHARACTERS,
        )

    @transaction.atomic
    def post(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        value, reason, scope = (request.POST.get(name, "") for name in ("value", "reason", "scope"))
        view = run_correct(
            actor=self.actor, run_id=pk, value=value, reason=reason, citation=self.citation(), scope=scope
        )
        tell_amendment(request, view)
        return redirect("admin:memory_fact_change", view.fact.pk)
