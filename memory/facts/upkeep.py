"""The writes that change a fact's standing and not its content: confirm, done, forget, restore and erase."""

from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit
from memory.capture.context import mark_dependents_unread
from memory.capture.linking import link_now, unlink
from memory.errors import InvalidInput, ModelUnavailable, NotFound
from memory.facts.rights import may_change, may_erase, may_finish, require, reviews
from memory.facts.selectors import fact_get, parse_id
from memory.ingest.erasure import facts_erase, messages_erase, withdraw_quotations
from memory.ingest.messages import lock_channel
from memory.models import Confirmation, Fact, Message
from memory.pipeline import schedule_catch_up
from memory.signals import changed, vouched
from memory.timeline.reading import FactView

# A second click is not a second confirmation.
SAME_CONFIRMATION = timedelta(minutes=1)


@transaction.atomic
def fact_confirm(*, actor: Actor, fact_id: UUID | str) -> FactView:
    """Say that a fact still holds, which strengthens it and restarts its decay."""
    view, now = fact_get(actor=actor, fact_id=fact_id), timezone.now()
    if view.step.successor:
        raise InvalidInput("That fact has been replaced since. Correct the current one if it is wrong.")
    mine, created = Confirmation.objects.get_or_create(
        fact=view.fact, person=actor.require_person(), defaults={"at": now}
    )
    if created or now - mine.at > SAME_CONFIRMATION:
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
    if Fact.objects.filter(pk__in=[fact.pk for fact in view.step.facts], done_at=None).update(done_at=timezone.now()):
        audit(actor=actor, event="fact.done", target=view.fact)
    return fact_get(actor=actor, fact_id=fact_id)


@transaction.atomic
def fact_forget(*, actor: Actor, fact_id: UUID | str) -> list[Fact]:
    """Stop a fact and its source messages from answering. Returns the statements that the actor could forget."""
    view = fact_get(actor=actor, fact_id=fact_id)
    facts = [fact for fact in view.step.facts if may_change(actor, fact)]
    require(bool(facts), "Only its author, its owner or a reviewer can forget this fact. You can dispute it.")
    for fact in facts:
        set_forgotten(actor, fact, True)
    return facts


@transaction.atomic
def fact_restore(*, actor: Actor, fact_id: UUID | str) -> FactView:
    fact = Fact.objects.forgotten_for(actor).filter(pk=parse_id(fact_id)).first()
    if fact is None:
        return fact_get(actor=actor, fact_id=fact_id)
    require(reviews(actor, fact), "Only a reviewer can restore a fact.")
    if fact.message and fact.message.state == Message.State.MISSING:
        raise InvalidInput("Its message is missing from a later export, so it was probably deleted in Slack.")
    set_forgotten(actor, fact, False)
    with suppress(ModelUnavailable):
        link_now(Fact.objects.get(pk=fact.pk))
    return fact_get(actor=actor, fact_id=fact_id)


def set_forgotten(actor: Actor, fact: Fact, forgotten: bool) -> None:
    before, after = (Fact.State.ACTIVE, Fact.State.FORGOTTEN)[:: 1 if forgotten else -1]
    if fact.channel:
        lock_channel(fact.channel)
    if not Fact.objects.filter(pk=fact.pk, state=before).exists():
        return
    unlink(actor.workspace, [fact.pk])
    Fact.objects.filter(pk=fact.pk).update(state=after, vector=None)
    for source in filter(None, (fact.message, fact.proposal)):
        hidden = Fact.objects.filter(Q(message=source) | Q(proposal=source), state=Fact.State.FORGOTTEN).exists()
        state = Message.State.FORGOTTEN if hidden else Message.State.LIVE
        Message.objects.filter(pk=source.pk, state__in=[Message.State.LIVE, Message.State.FORGOTTEN]).update(
            state=state
        )
        if hidden:
            withdraw_quotations(actor.workspace, [source.pk], Fact.objects.in_force().exclude(message=None))
        mark_dependents_unread(source.channel, [source])
    audit(actor=actor, event="fact.forgotten" if forgotten else "fact.restored", target=fact)
    changed.send(sender=Fact, workspace=actor.workspace, fact_ids=[fact.pk])
    schedule_catch_up(actor.workspace)


@transaction.atomic
def fact_erase(*, actor: Actor, fact_id: UUID | str) -> list[Fact]:
    """Remove for good a fact and the messages that state it. Only a reviewer takes other people's too."""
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
