"""The decision log's page."""

from itertools import islice
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from memory.access import Actor
from memory.console.entries import Entry, Section
from memory.console.lists import DayField, FilterForm
from memory.console.pages import Page
from memory.console.site import console
from memory.models import Channel
from memory.search.query import MAX_CHARACTERS
from research.summaries.decision_log import DecisionLog, log_between


class LogFilter(FilterForm):
    topic = forms.CharField(max_length=MAX_CHARACTERS, widget=forms.SearchInput)
    channel = forms.ModelChoiceField(Channel.objects.none(), empty_label="Any")
    since = DayField(label="From")
    until = DayField()

    def __init__(self, data: Any, actor: Actor) -> None:
        super().__init__(data, actor)
        self.fields["channel"].queryset = Channel.objects.visible_to(actor).order_by("name")  # type: ignore[attr-defined]

    def log(self) -> DecisionLog:
        chosen = self.chosen()
        return log_between(self.actor, chosen["channel"], chosen["topic"], chosen["since"], chosen["until"])


@console.page
class DecisionLogPage(Page):
    route = "decisions/"
    name = "decisions"
    template_name = "console/decisions.html"
    entry = Entry("Decision log", "history_edu", Section.MEMORY, order=1)

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.GET.get("export") != "markdown":
            return super().get(request, *args, **kwargs)
        return HttpResponse(
            LogFilter(request.GET, self.actor).log().markdown(),
            content_type="text/markdown; charset=utf-8",
            headers={"Content-Disposition": 'attachment; filename="decisions.md"'},
        )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = LogFilter(self.request.GET, self.actor)
        window = form.window()
        return super().get_context_data(
            **form.page_context(list(islice(form.log().entries(), window.start, window.stop)))
        )
