"""What forgetting and dismissing share: take a fact out of use, and put it back."""

from collections.abc import Sequence
from contextlib import suppress

from django.db.models import Q
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit, audit_each
from memory.capture.context import mark_dependents_unread
from memory.capture.linking import link_now, unlink
from memory.errors import ModelUnavailable
from memory.ingest.erasure import withdraw_quotations
from memory.models import Fact, Message
from memory.pipeline import schedule_catch_up
from memory.signals import changed
from memory.work.locks import lock_channel

State = Fact.State


def set_aside(actor: Actor, facts: Sequence[Fact], state: State) -> None:
    """`state` is FORGOTTEN or DISMISSED. The facts get one timestamp, by which a restore finds them all."""
    now = timezone.now()
    for fact in facts:
        change_state(actor, fact, State.ACTIVE, state, set_aside_at=now, set_aside_by=actor.person)


def restore(actor: Actor, facts: Sequence[Fact], state: State) -> None:
    """Make facts that are in `state` active again, with the guidance that was promoted from them."""
    for fact in facts:
        change_state(actor, fact, state, State.ACTIVE, set_aside_at=None, set_aside_by=None)
    suspended = Fact.objects.filter(promoted_from__in=facts, state=State.PENDING_REVIEW).exclude(accepted_at=None)
    audit_each(actor=actor, event="entry.restored", targets=list(suspended))
    suspended.update(state=State.ACTIVE)
    with suppress(ModelUnavailable):
        for fact in facts:
            link_now(Fact.objects.get(pk=fact.pk))


def change_state(actor: Actor, fact: Fact, old: State, new: State, **columns: object) -> None:
    """Does nothing if another request has changed the fact's state first."""
    if fact.channel:
        lock_channel(fact.channel)
    if not Fact.objects.filter(pk=fact.pk, state=old).exists():
        return
    unlink(actor.workspace, [fact.pk])
    Fact.objects.filter(pk=fact.pk).update(state=new, vector=None, **columns)
    if State.FORGOTTEN in (old, new):
        for message in filter(None, (fact.message, fact.proposal)):
            update_source_message(actor, message)
    audit(actor=actor, event="fact.restored" if new == State.ACTIVE else f"fact.{new}", target=fact)
    changed.send(sender=Fact, workspace=actor.workspace, fact_ids=[fact.pk])
    schedule_catch_up(actor.workspace)


def update_source_message(actor: Actor, message: Message) -> None:
    """A message is hidden for as long as any fact that it states is forgotten."""
    is_hidden = Fact.objects.filter(Q(message=message) | Q(proposal=message), state=State.FORGOTTEN).exists()
    row = Message.objects.filter(pk=message.pk, state__in=[Message.State.LIVE, Message.State.FORGOTTEN])
    row.update(state=Message.State.FORGOTTEN if is_hidden else Message.State.LIVE)
    if is_hidden:
        withdraw_quotations(actor.workspace, [message.pk], Fact.objects.in_force().exclude(message=None))
    mark_dependents_unread(message.channel, [message])
