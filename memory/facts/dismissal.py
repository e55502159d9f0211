"""Dismiss a fact that was read wrongly, and undo that. Unlike forgetting, it leaves the message as it is."""

from uuid import UUID

from django.db import transaction

from memory.access import Actor
from memory.errors import InvalidInput
from memory.facts.permissions import may_change, require
from memory.facts.selectors import fact_get, parse_id
from memory.facts.set_aside import restore, set_aside
from memory.models import Fact, Message
from memory.models.facts import FactQuerySet
from memory.timeline.selectors import FactView


def dismissed_for(actor: Actor) -> FactQuerySet:
    """Whoever may read the message may see what was dismissed from it."""
    return Fact.objects.within_reach_of(actor).filter(state=Fact.State.DISMISSED, message__state=Message.State.LIVE)


def is_dismissable(fact: Fact) -> bool:
    return fact.message_id is not None and fact.is_saved


@transaction.atomic
def fact_dismiss(*, actor: Actor, fact_id: UUID | str) -> list[Fact]:
    """Returns the statements of the fact that the actor could dismiss. A second click changes nothing."""
    if done := dismissed_for(actor).filter(pk=parse_id(fact_id)).first():
        return [done]
    view = fact_get(actor=actor, fact_id=fact_id)
    captured = [fact for fact in view.step.facts if is_dismissable(fact)]
    if not captured:
        raise InvalidInput("A person gave Lore that fact, so there is no reading to dismiss. Correct or forget it.")
    facts = [fact for fact in captured if may_change(actor, fact)]
    require(bool(facts), "Only its author, its owner or a reviewer can dismiss this fact. You can dispute it.")
    set_aside(actor, facts, Fact.State.DISMISSED)
    return facts


@transaction.atomic
def dismissal_undo(*, actor: Actor, fact_id: UUID | str) -> FactView:
    if fact := dismissed_for(actor).filter(pk=parse_id(fact_id)).first():
        require(may_change(actor, fact), "Only its author, its owner or a reviewer can bring this fact back.")
        facts = [each for each in dismissed_for(actor).set_aside_with(fact) if may_change(actor, each)]
        restore(actor, facts, Fact.State.DISMISSED)
    return fact_get(actor=actor, fact_id=fact_id)
