"""The writes that change a fact's standing and not its content: confirm, done, forget, restore and erase."""

from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit, audit_each
from memory.capture.context import mark_dependents_unread
from memory.capture.linking import link_now, unlink
from memory.errors import InvalidInput, ModelUnavailable, NotFound
from memory.facts.permissions import may_change, may_erase, may_finish, may_restore, require, reviews
from memory.facts.selectors import fact_get, parse_id
from memory.ingest.erasure import facts_erase, messages_erase, withdraw_quotations
from memory.models import Confirmation, Fact, Message
from memory.pipeline import schedule_catch_up
from memory.signals import changed, vouched
from memory.timeline.selectors import FactView
from memory.work.locks import lock_channel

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
def commitment_reopen(*, actor: Actor, fact_id: UUID | str) -> FactView:
    view = fact_get(actor=actor, fact_id=fact_id)
    require(any(may_finish(actor, fact) for fact in view.chain.facts), "Only its owner or a reviewer can reopen it.")
    if Fact.objects.filter(pk__in=[fact.pk for fact in view.step.facts]).exclude(done_at=None).update(done_at=None):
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
    set_forgotten(actor, fact, timezone.now())
    return fact


@transaction.atomic
def fact_forget(*, actor: Actor, fact_id: UUID | str) -> list[Fact]:
    """Stop a fact and its source messages from answering. Returns the statements that the actor could forget."""
    view = fact_get(actor=actor, fact_id=fact_id)
    facts = [fact for fact in view.step.facts if may_change(actor, fact)]
    require(bool(facts), "Only its author, its owner or a reviewer can forget this fact. You can dispute it.")
    now = timezone.now()
    for fact in facts:
        set_forgotten(actor, fact, now)
    return facts


@transaction.atomic
def fact_restore(*, actor: Actor, fact_id: UUID | str) -> FactView:
    """Bring back all that one Forget took: each statement, its messages, and the guidance that was made from it."""
    forgotten = Fact.objects.forgotten_for(actor)
    if (fact := forgotten.filter(pk=parse_id(fact_id)).first()) is None:
        return fact_get(actor=actor, fact_id=fact_id)
    require(may_restore(actor, fact), "Only a reviewer, or whoever forgot it, can restore a fact.")
    if fact.message and fact.message.state == Message.State.MISSING:
        raise InvalidInput("Its message is missing from a later export, so it was probably deleted in Slack.")
    together = forgotten.set_aside_with(fact).exclude(message__state=Message.State.MISSING)
    facts = [each for each in together if may_restore(actor, each)]
    for each in facts:
        set_forgotten(actor, each, None)
    bring_back(actor, facts)
    return fact_get(actor=actor, fact_id=fact_id)


def bring_back(actor: Actor, facts: list[Fact]) -> None:
    """For facts that are active again: link them, and put back in use the guidance that was made from them."""
    suspended = Fact.objects.filter(promoted_from__in=facts, state=Fact.State.PENDING_REVIEW).exclude(accepted_at=None)
    audit_each(actor=actor, event="entry.restored", targets=list(suspended))
    suspended.update(state=Fact.State.ACTIVE)
    with suppress(ModelUnavailable):
        for fact in facts:
            link_now(Fact.objects.get(pk=fact.pk))


def set_forgotten(actor: Actor, fact: Fact, at: datetime | None) -> None:
    """With no moment, it is restored."""
    before, after = (Fact.State.ACTIVE, Fact.State.FORGOTTEN)[:: 1 if at else -1]
    if fact.channel:
        lock_channel(fact.channel)
    if not Fact.objects.filter(pk=fact.pk, state=before).exists():
        return
    unlink(actor.workspace, [fact.pk])
    Fact.objects.filter(pk=fact.pk).update(state=after, vector=None, set_aside_at=at, set_aside_by=at and actor.person)
    for source in filter(None, (fact.message, fact.proposal)):
        hidden = Fact.objects.filter(Q(message=source) | Q(proposal=source), state=Fact.State.FORGOTTEN).exists()
        state = Message.State.FORGOTTEN if hidden else Message.State.LIVE
        Message.objects.filter(pk=source.pk, state__in=[Message.State.LIVE, Message.State.FORGOTTEN]).update(
            state=state
        )
        if hidden:
            withdraw_quotations(actor.workspace, [source.pk], Fact.objects.in_force().exclude(message=None))
        mark_dependents_unread(source.channel, [source])
    audit(actor=actor, event="fact.forgotten" if at else "fact.restored", target=fact)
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
