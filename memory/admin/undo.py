"""Undo, from the message that a write leaves and from the page of a fact or an entry."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from memory.console.entries import Entry, Section
from memory.console.forms import confirm
from memory.console.lists import PAGE_SIZE
from memory.console.outcomes import tell
from memory.console.pages import Page
from memory.console.signin import local_url
from memory.console.site import console
from memory.errors import InvalidInput
from memory.models import Fact
from memory.text.numbers import count_with_noun
from memory.timeline.selectors import FactView
from memory.undo import Kind, action_undo, describe_amendment, quoted


def offer_undo(request: HttpRequest, text: str, *action_ids: str, stay: bool = False) -> None:
    """Undo opens what it brings back or, with `stay`, the page on which the action was taken."""
    back = [request.get_full_path()] if stay else []
    tell(request, text, undo_at=reverse("admin:undo"), fields={"action": [*action_ids], "next": back})


def tell_amendment(request: HttpRequest, view: FactView, *, stay: bool = False) -> None:
    """Say what a correction or a dispute did.

    Call it inside that write's transaction: if Lore picked a value out of a sentence, it asks the person to confirm the
    value first.
    """
    fact = max(view.step.facts, key=lambda each: each.said_at)
    if fact.value and fact.value.casefold() != fact.text.rstrip(".").casefold():
        confirm(request, f"Lore reads the value in your words as {quoted(fact)}. Save it so?")
    if not fact.amends_id:
        messages.success(request, f"Remembered {quoted(fact)}.")
        return
    rivals = " and ".join(quoted(rival.first) for rival in view.step.open_rivals)
    outcome = ""
    if rivals:
        outcome = f"A conflict with {rivals} is open."
    elif fact.origin == Fact.Origin.DISPUTED:
        outcome = "No conflict is open."
    offer_undo(request, f"{describe_amendment(fact)} {outcome}".strip(), Kind.AMENDMENT.on(fact.pk), stay=stay)


@console.page
class UndoPage(Page):
    route = "undo/"
    name = "undo"
    entry = Entry("Undo", "undo", Section.MEMORY)
    listed = False
    http_method_names = ["post"]

    @transaction.atomic
    def post(self, request: HttpRequest) -> HttpResponse:
        ids = request.POST.getlist("action")
        if not 0 < len(ids) <= PAGE_SIZE:
            raise InvalidInput("There is nothing to undo.")
        (fact, outcome), *others = [action_undo(actor=self.actor, action_id=each) for each in ids]
        messages.success(
            request, f"Undone, for {count_with_noun(len(ids), 'fact')}." if others else f"Undone. {outcome}"
        )
        if (back := local_url(request, request.POST.get("next"))) or fact is None:
            return redirect(back or "admin:memory_fact_changelist")
        return redirect("admin:entry" if fact.is_entry else "admin:memory_fact_change", fact.pk)
