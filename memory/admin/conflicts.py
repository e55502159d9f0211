"""The conflict queue: one conflict at a time, settled with one key."""

from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory.access import Actor
from memory.admin.undo import offer_undo, tell_amendment
from memory.citations.sources import sources_of
from memory.console.entries import Entry, Section
from memory.console.lists import position_in_queue
from memory.console.pages import Page
from memory.console.site import console
from memory.facts.audiences import audience_choices
from memory.facts.permissions import may_settle
from memory.facts.remember import MAX_CHARACTERS
from memory.facts.rulings import conflict_settle
from memory.facts.selectors import Conflict, conflict_list, conflicting_ids, conflicts_in, fact_get
from memory.models import Fact, Role
from memory.timeline.selectors import chains_without_sources
from memory.undo import Kind, describe_ruling

LISTED = 20


def choices(actor: Actor, conflict: Conflict) -> list[str]:
    """What the actor may keep. Keeping one side discards the other, so it takes the right to change that other side."""
    earlier, later = conflict.earlier.first, conflict.later.first
    given_up = {"earlier": [later], "later": [earlier], "both": [earlier, later]}
    return [keep for keep, facts in given_up.items() if may_settle(actor, *facts)]


def count_to_settle(actor: Actor) -> int:
    """Every page shows this count, so it loads no message."""
    chains = chains_without_sources(actor, conflicting_ids(actor))
    conflicts = [each for chain in chains for each in conflicts_in(chain)]
    if actor.has_role(Role.REVIEWER):
        return len(conflicts)
    sides = [(each.earlier.first.pk, each.later.first.pk) for each in conflicts]
    facts = Fact.objects.filter(pk__in={pk for pair in sides for pk in pair}).select_related("channel")
    rights = facts.only("author", "owner", "origin", "state", "private_to", "channel__is_private")
    own = {fact.pk for fact in rights if may_settle(actor, fact)}
    return sum(not own.isdisjoint(pair) for pair in sides)


@console.page
class ConflictsPage(Page):
    route = "conflicts/"
    name = "conflicts"
    template_name = "console/conflicts.html"
    entry = Entry("Conflicts", "balance", Section.REVIEW, waiting=count_to_settle, order=0)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        queue = sorted(conflict_list(actor=self.actor), key=lambda conflict: not choices(self.actor, conflict))
        if not queue:
            return super().get_context_data()
        position = position_in_queue(self.request.GET.get("n", ""), len(queue))
        conflict = queue[position]
        sides = [("earlier", conflict.earlier), ("later", conflict.later)]
        return super().get_context_data(
            conflict=conflict,
            sides=[(name, step.first, sources_of(step.facts)) for name, step in sides],
            choices=choices(self.actor, conflict),
            audiences=audience_choices(conflict.earlier, conflict.later),
            number=position + 1,
            total=len(queue),
            coming=list(enumerate(queue, 1))[position + 1 :][:LISTED],
            most=MAX_CHARACTERS,
            **kwargs,
        )

    @transaction.atomic
    def post(self, request: HttpRequest) -> HttpResponse:
        typed = {name: request.POST.get(name, "") for name in ("earlier", "later", "keep", "value", "scope")}
        earlier, later = (fact_get(actor=self.actor, fact_id=typed.pop(side)).fact for side in ("earlier", "later"))
        view = conflict_settle(actor=self.actor, earlier_id=earlier.pk, later_id=later.pk, **typed)
        if typed["keep"] == "new":
            tell_amendment(request, view, stay=True)
        else:
            told = describe_ruling(f"keep_{typed['keep']}", earlier, later)
            offer_undo(request, f"Settled. {told}", Kind.RULING.on(earlier.pk, later.pk), stay=True)
        return redirect(request.get_full_path())  # the next conflict has moved up into this position
