from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.console.entries import Entry, Section
from memory.console.forms import confirm
from memory.console.lists import FilterForm
from memory.console.names import name_rows
from memory.console.outcomes import tell
from memory.console.pages import Page
from memory.console.site import console
from memory.models import Channel, Role
from memory.models.scoped import Scope
from memory.text.numbers import count_with_noun
from memory.workspaces.lookups import channel_find
from research.glossary.entries import term_define, term_erase, term_remove, term_restore
from research.models import GlossaryEntry

name_rows(GlossaryEntry, GlossaryEntry.objects.within_reach_of)


class TermForm(FilterForm):
    term = forms.CharField()
    meaning = forms.CharField()
    channel = forms.CharField()
    remove = forms.IntegerField()
    restore = forms.IntegerField()
    erase = forms.IntegerField()


@console.page
class GlossaryPage(Page):
    route = "glossary/"
    name = "glossary"
    template_name = "console/glossary.html"
    entry = Entry("Glossary", "dictionary", Section.RESEARCH, order=20)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = FilterForm(self.request.GET, self.actor)
        own = Q() if self.actor.has_role(Role.REVIEWER) else Q(is_removed=False) | Q(author=self.actor.person)
        entries = GlossaryEntry.objects.within_reach_of(self.actor).filter(own).select_related("author", "channel")
        entries = entries.order_by("is_removed", Lower("term"))
        channels = Channel.objects.visible_to(self.actor).order_by("name")
        return super().get_context_data(channels=channels, **form.page_context(list(entries[form.window()])), **kwargs)

    @transaction.atomic
    def post(self, request: HttpRequest) -> HttpResponse:
        typed = TermForm(request.POST, self.actor).chosen()
        if typed["remove"] is not None:
            entry = term_remove(actor=self.actor, entry_id=typed["remove"])
            tell(request, f"Removed {entry}.", undo_at=request.path, fields={"restore": [str(entry.pk)]})
        elif typed["restore"] is not None:
            messages.success(request, f"{term_restore(actor=self.actor, entry_id=typed['restore'])} is back.")
        elif typed["erase"] is not None:
            runs = count_with_noun(term_erase(actor=self.actor, entry_id=typed["erase"]), "run")
            confirm(request, f"Erase this term for good? That also deletes {runs} quoting it, whoever asked.")
            messages.success(request, f"Erased, with {runs}.")
        else:
            self.define(typed)
        return redirect("admin:glossary")

    def define(self, typed: dict[str, Any]) -> None:
        scope = Scope(channel_find(self.actor, typed["channel"]) if typed["channel"] else None)
        known = GlossaryEntry.objects.visible_to(self.actor).filter(term__iexact=typed["term"], **scope.columns())
        old = known.first()
        entry = term_define(actor=self.actor, term=typed["term"], meaning=typed["meaning"], scope=scope)
        if old and old.meaning != entry.meaning:
            confirm(self.request, f"{old} means “{old.meaning}” now. Replace that?")
        messages.success(self.request, f"Saved {entry}.")
