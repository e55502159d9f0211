"""The writes that change a fact's state and not its content: confirm, mark done, forget, restore and erase."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit
from memory.errors import InvalidInput, NotFound
from memory.facts.permissions import may_change, may_erase, may_finish, may_restore, require, reviews
from memory.facts.selectors import fact_get, parse_id
from memory.facts.set_aside import restore, set_aside
from memory.ingest.erasure import facts_erase, messages_erase
from memory.models import Confirmation, Fact, Message
from memory.pipeline import schedule_catch_up
from memory.signals import vouched
from memory.timeline.selectors import FactView

# A second click within this time is not a second confirmation.
DOUBLE_CLICK_WINDOW = timedelta(minutes=1)


@transaction.atomic
def fact_confirm(*, actor: Actor, fact_id: UUID | str) -> FactView:
    """Say that a fact still holds, which strengthens it and restarts its decay."""
    view = fact_get(actor=actor, fact_id=fact_id)
    now = timezone.now()
    if view.step.successor:
        raise InvalidInput("That fact has been replaced since. Correct the current one if it is wrong.")
    mine, created = Confirmation.objects.get_or_create(
        fact=view.fact, person=actor.require_person(), defaults={"at": now}
    )
    if created or now - mine.at > DOUBLE_CLICK_WINDOW:
        Confirmation.objects.filter(pk=mine.pk).update(at=now)
        Fact.objects.filter(pk=view.fact.pk).update(faded_at=None)
        audit(actor=actor, event="fact.confirmed", target=view.fact)
        vouched.send(sender=Fact, actor=actor, facts=view.step.facts, amendment=None)
    return fact_get(actor=actor, fact_id=fact_id)


@transaction.atomic
def commitment_done(*, actor: Actor, fact_id: UUID | str) -> FactView:
    view = fact_get(actor=actor, fact_id=fact_id)
    if not any(fact.kind == Fact.Kind.COMMITMENT for fact in view.chain.facts):
        raise InvalidInput("Only a commitment can be marked done.")
    require(any(may_finish(actor, fact) for fact in view.chain.facts), "Only its owner or a reviewer can mark it done.")
    not_done = Fact.objects.filter(pk__in=[fact.pk for fact in view.step.facts], done_at=None)
    if not_done.update(done_at=timezone.now()):
        audit(actor=actor, event="fact.done", target=view.fact)
    return fact_get(actor=actor, fact_id=fact_id)


@transaction.atomic
def commitment_reopen(*, actor: Actor, fact_id: UUID | str) -> FactView:
    view = fact_get(actor=actor, fact_id=fact_id)
    require(any(may_finish(actor, fact) for fact in view.chain.facts), "Only its owner or a reviewer can reopen it.")
    done = Fact.objects.filter(pk__in=[fact.pk for fact in view.step.facts]).exclude(done_at=None)
    if done.update(done_at=None):
        audit(actor=actor, event="fact.reopened", target=view.fact)
    return fact_get(actor=actor, fact_id=fact_id)


@transaction.atomic
def amendment_withdraw(*, actor: Actor, fact_id: UUID | str) -> Fact:
    """Forget a correction or a dispute, and no other statement of its value."""
    fact = Fact.objects.visible_to(actor).filter(pk=parse_id(fact_id), message=None).first()
    if fact is None or fact.amends is None:
        raise NotFound("There is no such correction or dispute.")
    require(
        fact.author == actor.person or reviews(actor, fact), "Only whoever made it, or a reviewer, can take it back."
    )
    set_aside(actor, [fact], Fact.State.FORGOTTEN)
    return fact


@transaction.atomic
def fact_forget(*, actor: Actor, fact_id: UUID | str) -> list[Fact]:
    """Stop a fact and its source messages from answering. Returns the statements that the actor could forget."""
    view = fact_get(actor=actor, fact_id=fact_id)
    facts = [fact for fact in view.step.facts if may_change(actor, fact)]
    require(bool(facts), "Only its author, its owner or a reviewer can forget this fact. You can dispute it.")
    set_aside(actor, facts, Fact.State.FORGOTTEN)
    return facts


@transaction.atomic
def fact_restore(*, actor: Actor, fact_id: UUID | str) -> FactView:
    """Undo one Forget: bring back each statement, its messages, and the guidance that was made from it."""
    forgotten = Fact.objects.forgotten_for(actor)
    if (fact := forgotten.filter(pk=parse_id(fact_id)).first()) is None:
        return fact_get(actor=actor, fact_id=fact_id)
    require(may_restore(actor, fact), "Only a reviewer, or whoever forgot it, can restore a fact.")
    if fact.message and fact.message.state == Message.State.MISSING:
        raise InvalidInput("Its message is missing from a later export, so it was probably deleted in Slack.")
    together = forgotten.set_aside_with(fact).exclude(message__state=Message.State.MISSING)
    facts = [each for each in together if may_restore(actor, each)]
    restore(actor, facts, Fact.State.FORGOTTEN)
    return fact_get(actor=actor, fact_id=fact_id)


@transaction.atomic
def fact_erase(*, actor: Actor, fact_id: UUID | str) -> list[Fact]:
    """Permanently remove a fact and the messages that state it. Only a reviewer also erases other people's."""
    forgotten = Fact.objects.within_reach_of(actor).filter(pk=parse_id(fact_id), state=Fact.State.FORGOTTEN).first()
    if forgotten and not may_erase(actor, forgotten):
        raise NotFound("There is no such fact.")
    stated = [forgotten] if forgotten else fact_get(actor=actor, fact_id=fact_id).step.facts
    facts = [fact for fact in stated if may_erase(actor, fact)]
    require(bool(facts), "Only its author or a reviewer can erase this fact. Its owner can forget it.")
    for message in filter(None, (fact.message for fact in facts)):
        messages_erase(actor=actor, channel=message.channel, stamps=[message.ts])
    facts_erase(actor=actor, fact_ids=[fact.pk for fact in facts if fact.message_id is None])
    schedule_catch_up(actor.workspace)
    return facts
