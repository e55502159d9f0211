"""Dismiss a fact that was read wrongly, and undo that. Unlike forgetting, it leaves the message as it is."""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit
from memory.capture.linking import unlink
from memory.errors import InvalidInput
from memory.facts.lifecycle import bring_back
from memory.facts.permissions import may_change, require
from memory.facts.selectors import fact_get, parse_id
from memory.models import Fact, Message
from memory.models.facts import FactQuerySet
from memory.pipeline import schedule_catch_up
from memory.signals import changed
from memory.timeline.selectors import FactView
from memory.work.locks import lock_channel


def dismissed_for(actor: Actor) -> FactQuerySet:
    """Whoever may read the message may see what was dismissed from it."""
    return Fact.objects.within_reach_of(actor).filter(state=Fact.State.DISMISSED, message__state=Message.State.LIVE)


def is_dismissable(fact: Fact) -> bool:
    return fact.message_id is not None and not fact._state.adding


@transaction.atomic
def fact_dismiss(*, actor: Actor, fact_id: UUID | str) -> list[Fact]:
    """Returns the statements of the fact that the actor could dismiss. A second click changes nothing."""
    if done := dismissed_for(actor).filter(pk=parse_id(fact_id)).first():
        return [done]
    if not (read := [fact for fact in fact_get(actor=actor, fact_id=fact_id).step.facts if is_dismissable(fact)]):
        raise InvalidInput("A person gave Lore that fact, so there is no reading to dismiss. Correct or forget it.")
    facts = [fact for fact in read if may_change(actor, fact)]
    require(bool(facts), "Only its author, its owner or a reviewer can dismiss this fact. You can dispute it.")
    now = timezone.now()
    for fact in facts:
        set_dismissed(actor, fact, now)
    return facts


@transaction.atomic
def dismissal_undo(*, actor: Actor, fact_id: UUID | str) -> FactView:
    if fact := dismissed_for(actor).filter(pk=parse_id(fact_id)).first():
        require(may_change(actor, fact), "Only its author, its owner or a reviewer can bring this fact back.")
        facts = [each for each in dismissed_for(actor).set_aside_with(fact) if may_change(actor, each)]
        for each in facts:
            set_dismissed(actor, each, None)
        bring_back(actor, facts)
    return fact_get(actor=actor, fact_id=fact_id)


def set_dismissed(actor: Actor, fact: Fact, at: datetime | None) -> None:
    """With no moment, it is restored."""
    state, event = (Fact.State.DISMISSED, "fact.dismissed") if at else (Fact.State.ACTIVE, "fact.restored")
    mark = {"set_aside_at": at, "set_aside_by": at and actor.person}
    if fact.channel:
        lock_channel(fact.channel)
    if Fact.objects.filter(pk=fact.pk, state=fact.state).update(state=state, vector=None, **mark):
        unlink(actor.workspace, [fact.pk])
        audit(actor=actor, event=event, target=fact)
        changed.send(sender=Fact, workspace=actor.workspace, fact_ids=[fact.pk])
        schedule_catch_up(actor.workspace)
