"""A message that its source no longer shows stops answering. Absence proves less than a deletion, so it is kept."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import F, Q

from memory.access import Actor
from memory.audit import audit_each
from memory.capture.context import mark_dependents_unread
from memory.capture.linking import unlink
from memory.ingest.erasure import withdraw_quotations
from memory.models import Channel, Fact, Message
from memory.signals import changed
from memory.work.locks import lock_channel


@transaction.atomic
def messages_hide(*, actor: Actor, channel: Channel, ids: Collection[int]) -> int:
    lock_channel(channel)
    rows = channel.messages.filter(pk__in=ids, state__in=[Message.State.LIVE, Message.State.FORGOTTEN])
    if not (messages := list(rows)):
        return 0
    fact_ids = list(Fact.objects.filter(message__in=messages, state=Fact.State.ACTIVE).values_list("pk", flat=True))
    unlink(actor.workspace, fact_ids)
    Fact.objects.filter(pk__in=fact_ids).update(state=Fact.State.MISSING, vector=None)
    rows.update(state=Message.State.MISSING)
    withdraw_quotations(actor.workspace, [each.pk for each in messages], Fact.objects.in_force().exclude(message=None))
    mark_dependents_unread(channel, messages)
    audit_each(actor=actor, event="message.hidden", targets=messages)
    changed.send(sender=Fact, workspace=actor.workspace, fact_ids=fact_ids)
    return len(messages)


@transaction.atomic
def messages_unhide(*, actor: Actor, channel: Channel, ids: Collection[int]) -> int:
    """What a person had Lore forget stays forgotten."""
    lock_channel(channel)
    rows = channel.messages.filter(pk__in=ids, state=Message.State.MISSING)
    if not (messages := list(rows)):
        return 0
    forgotten = Fact.objects.filter(channel=channel, state=Fact.State.FORGOTTEN)
    stated_there = Q(pk__in=forgotten.values("message")) | Q(pk__in=forgotten.values("proposal"))
    rows.filter(stated_there).update(state=Message.State.FORGOTTEN)
    rows.update(state=Message.State.LIVE, unread=F("unread") + 1)
    Fact.objects.filter(message__in=messages, state=Fact.State.MISSING).update(state=Fact.State.ACTIVE)
    mark_dependents_unread(channel, messages)
    audit_each(actor=actor, event="message.unhidden", targets=messages)
    return len(messages)
