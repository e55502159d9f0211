"""The writes by which a person overrules the resolver: settle a conflict, undo a link, and take either back."""

from uuid import UUID

from django.db import transaction

from memory.access import Actor
from memory.audit import audit
from memory.errors import InvalidInput, NotFound
from memory.facts.permissions import may_settle, may_unlink, require, reviews
from memory.facts.remember import amend
from memory.facts.selectors import conflicts_in, fact_get, parse_id
from memory.models import Fact, Ruling
from memory.signals import changed
from memory.timeline.chain import when_said
from memory.timeline.selectors import FactView
from memory.work.locks import lock_until_commit

CHOICES = ("earlier", "later", "both", "new")


@transaction.atomic
def conflict_settle(
    *, actor: Actor, earlier_id: UUID | str, later_id: UUID | str, keep: str, value: str = "", scope: str = ""
) -> FactView:
    """Keep the `earlier` side, the `later` one or `both`, or write a `new` value. Returns what stands.

    A reviewer may choose anything, and the author of one side may give way to the other.
    """
    if keep not in CHOICES:
        raise InvalidInput(f"Keep one of: {', '.join(CHOICES)}.")
    lock_until_commit(f"rulings:{actor.workspace.pk}")
    first = fact_get(actor=actor, fact_id=earlier_id)
    second = fact_get(actor=actor, fact_id=later_id)
    sides = first.fact.pk, second.fact.pk
    if not any((each.earlier.first.pk, each.later.first.pk) == sides for each in conflicts_in(first.chain)):
        raise InvalidInput("That conflict is no longer open.")
    losers = {"earlier": [second], "later": [first]}.get(keep, [first, second])
    refusal = "Only a reviewer can settle this, though the author of one side can give way to the other."
    require(may_settle(actor, *(view.fact for view in losers)), refusal)
    if keep == "new":
        return amend(actor, [first.step, second.step], Fact.Origin.CORRECTED, value, "It settles a conflict.", scope)
    save_ruling(actor, first.fact, second.fact, Ruling.Verdict(f"keep_{keep}"), "conflict.settled")
    return fact_get(actor=actor, fact_id=earlier_id if keep == "earlier" else later_id)


@transaction.atomic
def link_undo(*, actor: Actor, earlier_id: UUID | str, later_id: UUID | str) -> FactView:
    """Rule that two statements are about different subjects, so that neither restates nor replaces the other."""
    lock_until_commit(f"rulings:{actor.workspace.pk}")
    pair = sorted(
        Fact.objects.visible_to(actor).filter(pk__in=[parse_id(earlier_id), parse_id(later_id)]), key=when_said
    )
    if len(pair) != 2:
        raise NotFound("There is no such link.")
    if pair[0].anchor == pair[1].anchor:
        raise InvalidInput("These are two wordings of one message. Edit the message, or correct the fact.")
    refusal = "Only a reviewer, or the author of the statement that would lose by it, can undo this link."
    require(may_unlink(actor, *pair), refusal)
    save_ruling(actor, pair[0], pair[1], Ruling.Verdict.UNRELATED, "link.undone")
    return fact_get(actor=actor, fact_id=later_id)


def may_undo_ruling(actor: Actor, ruling: Ruling, earlier: Fact, later: Fact) -> bool:
    return ruling.maker == actor.person or (reviews(actor, earlier) and reviews(actor, later))


@transaction.atomic
def ruling_undo(*, actor: Actor, earlier_id: UUID | str, later_id: UUID | str) -> FactView:
    """Reopen a settled conflict, or link again two statements that were ruled to be unrelated."""
    lock_until_commit(f"rulings:{actor.workspace.pk}")
    pair = list(Fact.objects.visible_to(actor).filter(pk__in=[parse_id(earlier_id), parse_id(later_id)]))
    anchors = [fact.anchor for fact in pair]
    rulings = list(Ruling.objects.filter(workspace=actor.workspace, earlier__in=anchors, later__in=anchors))
    if not rulings:
        raise NotFound("There is no such ruling. It may have been undone already.")
    for ruling in rulings:
        require(may_undo_ruling(actor, ruling, *pair), "Only whoever made a ruling, or a reviewer, can undo it.")
        for fact in pair:
            audit(actor=actor, event="ruling.undone", target=fact, verdict=ruling.verdict)
        ruling.delete()
    changed.send(sender=Fact, workspace=actor.workspace, fact_ids=[fact.pk for fact in pair])
    return fact_get(actor=actor, fact_id=later_id)


def save_ruling(actor: Actor, earlier: Fact, later: Fact, verdict: Ruling.Verdict, event: str) -> None:
    Ruling.objects.update_or_create(
        workspace=actor.workspace,
        earlier=earlier.anchor,
        later=later.anchor,
        defaults={"verdict": verdict, "maker": actor.require_person()},
    )
    # Each side gets its own entry, as someone who can read one side may be unable to read the other.
    for fact in (earlier, later):
        audit(actor=actor, event=event, target=fact, verdict=verdict.value)
    changed.send(sender=Fact, workspace=actor.workspace, fact_ids=[earlier.pk, later.pk])
