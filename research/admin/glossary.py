from typing import Any

from django import forms
from django.contrib import messages
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.console.entries import Entry, Section
from memory.console.lists import FilterForm
from memory.console.pages import Page
from memory.console.site import console
from memory.models import Channel
from memory.models.scoped import Scope
from memory.people import channel_find
from research.glossary.entries import term_define, term_remove
from research.models import GlossaryEntry


class TermForm(FilterForm):
    term = forms.CharField()
    meaning = forms.CharField()
    channel = forms.CharField()
    remove = forms.IntegerField()


@console.page
class GlossaryPage(Page):
    route, name, template_name = "glossary/", "glossary", "console/glossary.html"
    entry = Entry("Glossary", "dictionary", Section.RESEARCH, order=20)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = FilterForm(self.request.GET, self.actor)
        entries = (
            GlossaryEntry.objects.visible_to(self.actor).select_related("author", "channel").order_by(Lower("term"))
        )
        channels = Channel.objects.visible_to(self.actor).order_by("name")
        return super().get_context_data(channels=channels, **form.page_context(list(entries[form.window()])), **kwargs)

    def post(self, request: HttpRequest) -> HttpResponse:
        typed = TermForm(request.POST, self.actor).chosen()
        if typed["remove"] is not None:
            term_remove(actor=self.actor, entry_id=typed["remove"])
        else:
            scope = Scope(channel_find(self.actor, typed["channel"]) if typed["channel"] else None)
            term_define(actor=self.actor, term=typed["term"], meaning=typed["meaning"], scope=scope)
        messages.success(request, "Saved." if typed["remove"] is None else "Removed.")
        return redirect("admin:glossary")
