from typing import Any
from uuid import UUID, uuid4

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from lore_project.console.live_updates import tell_step
from memory.console.entries import Entry, Section
from memory.console.lists import DayField, FilterForm
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput, NotFound
from memory.facts.selectors import fact_views
from memory.search.query import MAX_CHARACTERS
from research.admin.graph_layout import drawing_of
from research.admin.runs import rate
from research.models import Run
from research.reports.graph import graph_of
from research.respond import respond


class AskForm(FilterForm):
    question = forms.CharField(max_length=MAX_CHARACTERS)
    as_of = DayField()
    deep = forms.BooleanField()
    tab = forms.SlugField(max_length=40)


@console.page
class AskPage(Page):
    """Asking records a run, so it takes a POST. `?question=` only fills the box."""

    route = "ask/"
    name = "ask"
    template_name = "console/ask.html"
    entry = Entry("Ask", "forum", Section.START, order=10)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        shown = {"question": self.request.GET.get("question", ""), "tab": uuid4().hex, "most": MAX_CHARACTERS}
        return super().get_context_data(**shown | kwargs)

    def post(self, request: HttpRequest) -> HttpResponse:
        asked = AskForm(request.POST, self.actor).chosen()
        reply = respond(
            actor=self.actor,
            question=asked["question"],
            as_of=asked["as_of"],
            deep=asked["deep"],
            listener=lambda phase: tell_step(self.actor, asked["tab"], phase),
        )
        if reply.run_id is None:
            raise InvalidInput("A message behind the answer changed while Lore was reading it. Ask again.")
        return redirect("admin:answer", reply.run_id)


@console.page
class AnswerPage(AskPage):
    """An answer as its run keeps it, so that it can be come back to."""

    route = "ask/<uuid:pk>/"
    name = "answer"
    listed = False

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if (run := Run.objects.visible_to(self.actor).filter(pk=kwargs["pk"]).first()) is None or not run.answer:
            raise NotFound("There is no such answer. One is withdrawn when what it rests on is forgotten or erased.")
        answer = run.answer
        before = AskForm({}, self.actor).end_of(run.as_of)
        fact_id = UUID(answer["fact_id"]) if answer.get("fact_id") else None
        view = fact_views(actor=self.actor, fact_ids=[fact_id], before=before).get(fact_id) if fact_id else None
        graph = answer["report"]["graph"] if answer.get("report") else graph_of([view.chain] if view else []).as_json()
        successor = view and view.step.latest_successor
        return super().get_context_data(
            title="Answer",
            question=run.question,
            run=run,
            answer=answer,
            fact=view,
            has_changed=bool(successor and successor.first.learned_at > run.asked_at),
            drawing=drawing_of(graph),
        )

    def post(self, request: HttpRequest, pk: UUID) -> HttpResponse:  # type: ignore[override]
        rate(request, self.actor, pk)
        return redirect("admin:answer", pk)
