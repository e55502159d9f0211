from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.access import Actor
from memory.console.entries import Entry, Section
from memory.console.lists import FilterForm
from memory.console.pages import Page
from memory.console.site import console
from memory.facts.remember import MAX_CHARACTERS
from memory.models import Role
from slackbot.gaps.groups import gap_groups, gaps_answer, gaps_dismiss


def count_gaps(actor: Actor) -> int:
    """Anyone may answer one, but it waits only for a reviewer."""
    return len(gap_groups(actor)) if actor.has_role(Role.REVIEWER) else 0


class AnswerForm(FilterForm):
    gaps = forms.RegexField(r"^\d{1,18}(,\d{1,18})*$", max_length=10_000)
    answer = forms.CharField()
    dismiss = forms.BooleanField()


@console.page
class GapsPage(Page):
    route = "gaps/"
    name = "gaps"
    template_name = "console/gaps.html"
    entry = Entry("Gaps", "help", Section.REVIEW, waiting=count_gaps, order=30)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = FilterForm(self.request.GET, self.actor)
        rows = [
            (",".join(str(gap.pk) for gap in gaps), gaps, sorted({str(gap.channel) for gap in gaps}))
            for gaps in gap_groups(self.actor)[form.window()]
        ]
        more = {"most": MAX_CHARACTERS, "may_dismiss": self.actor.has_role(Role.REVIEWER)}
        return super().get_context_data(**form.page_context(rows), **more, **kwargs)

    def post(self, request: HttpRequest) -> HttpResponse:
        typed = AnswerForm(request.POST, self.actor).chosen()
        ids = [int(pk) for pk in typed["gaps"].split(",") if pk]
        if typed["dismiss"]:
            gaps_dismiss(actor=self.actor, gap_ids=ids)
        else:
            gaps_answer(actor=self.actor, gap_ids=ids, text=typed["answer"])
        messages.success(request, "Dismissed." if typed["dismiss"] else "Remembered. Lore tells whoever asked.")
        return redirect("admin:gaps")
