from typing import Any
from uuid import uuid4

from django import forms
from django.http import HttpRequest, HttpResponse

from lore_project.live import tell_step
from memory.console.entries import Entry, Section
from memory.console.lists import DayField, FilterForm
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import LoreError
from memory.search.query import MOST_CHARACTERS
from research.admin.drawing import drawing_of
from research.deep.graph import graph_of
from research.respond import respond


class AskForm(FilterForm):
    question = forms.CharField(max_length=MOST_CHARACTERS)
    as_of = DayField()
    deep = forms.BooleanField()
    tab = forms.SlugField(max_length=40)


@console.page
class AskPage(Page):
    """Asking records a run, so it takes a POST. `?question=` only fills the box."""

    route, name, template_name = "ask/", "ask", "console/ask.html"
    entry = Entry("Ask", "forum", Section.START, order=10)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        typed = self.request.POST or self.request.GET
        return super().get_context_data(typed=typed, tab=uuid4().hex, most=MOST_CHARACTERS, **kwargs)

    def post(self, request: HttpRequest) -> HttpResponse:
        try:
            asked = AskForm(request.POST, self.actor).chosen()
            reply = respond(
                actor=self.actor,
                question=asked["question"],
                as_of=asked["as_of"],
                deep=asked["deep"],
                listener=lambda phase: tell_step(self.actor, asked["tab"], phase),
            )
        except LoreError as problem:
            return self.render_to_response(self.get_context_data(problem=problem))
        graph = reply.report.graph if reply.report else graph_of(filter(None, [reply.chain]))
        shown = {"answer": reply.as_json(), "drawing": drawing_of(graph.as_json())}
        return self.render_to_response(self.get_context_data(reply=reply, **shown))
