"""Erasure: the text leaves every table, and a marker with no text stays.

Other apps link their derived rows to `Message` and `Fact`, and remove them on `memory.signals.erasing`.
"""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet

from memory.access import Actor
from memory.audit import audit_each
from memory.capture.context import mark_dependents_unread
from memory.capture.linking import unlink
from memory.capture.withdrawal import readings_withdraw
from memory.ingest.messages import time_of_ts
from memory.models import Channel, Embedding, Fact, Link, Message, Workspace
from memory.search.vocabulary import count_terms
from memory.signals import erased, erasing
from memory.work.locks import lock_channel

BLANK_MESSAGE = {"text": "", "section": "", "bot_name": "", "links": [], "terms": [], "revisions": [], "reactions": {}}
BLANK_FACT: dict[str, object] = dict.fromkeys(
    ("text", "quote", "subject", "value", "value_type", "value_key", "reason", "passage", "title", "source"), ""
) | {
    "links": [],
    "terms": [],
    "tags": [],
    "vector": None,
    "owner": None,
    "due_on": None,
}


@transaction.atomic
def messages_erase(*, actor: Actor, channel: Channel, stamps: Iterable[str]) -> int:
    """Erase messages by ts, with all that came from them. One that has not arrived yet is kept from arriving."""
    lock_channel(channel)
    stamps = set(stamps)
    markers = [
        Message(channel=channel, ts=ts, at=time_of_ts(ts), state=Message.State.ERASED, unread=0) for ts in stamps
    ]
    Message.objects.bulk_create(markers, ignore_conflicts=True)
    messages = list(channel.messages.filter(ts__in=stamps).exclude(state=Message.State.ERASED))
    if not messages:
        return 0
    ids = [message.pk for message in messages]
    own = list(Fact.objects.filter(message__in=ids).values_list("pk", flat=True))
    quoting = Fact.objects.filter(Q(context__in=ids) | Q(proposal__in=ids)).values_list("pk", flat=True)
    erasing.send(sender=Message, message_ids=ids, fact_ids=list({*own, *quoting}))
    withdraw_quotations(channel.workspace, ids, Fact.objects.exclude(pk__in=own))
    blank_facts(actor, own)
    Embedding.objects.filter(message__in=ids).delete()
    count_terms(channel, removed=[message.terms for message in messages])
    Message.objects.filter(pk__in=ids).update(state=Message.State.ERASED, unread=0, **BLANK_MESSAGE)
    mark_dependents_unread(channel, messages)
    audit_each(actor=actor, event="message.erased", targets=list(messages))
    erased.send(sender=Message, actor=actor, message_ids=ids)
    return len(messages)


@transaction.atomic
def facts_erase(*, actor: Actor, fact_ids: list[UUID]) -> None:
    """Erase facts that have no message behind them."""
    erasing.send(sender=Fact, message_ids=[], fact_ids=fact_ids)
    blank_facts(actor, fact_ids)


def withdraw_quotations(workspace: Workspace, message_ids: list[int], among: QuerySet[Fact]) -> None:
    """Take back what other facts borrowed from these messages. Capture then reads their own messages again."""
    approvals = list(among.filter(proposal__in=message_ids).values_list("pk", flat=True))
    unlink(workspace, approvals)
    Fact.objects.filter(pk__in=approvals).delete()
    borrowing = among.filter(context__in=message_ids).values_list("pk", flat=True)
    clear_borrowed_subjects(workspace, [*borrowing, *readings_withdraw(message_ids)])


def clear_borrowed_subjects(workspace: Workspace, fact_ids: list[UUID]) -> None:
    """A reply takes its subject from the message before it, and a correction from the fact that it amends."""
    while fact_ids:
        unlink(workspace, fact_ids)
        Fact.objects.filter(pk__in=fact_ids).update(subject="", passage=F("text"), terms=[], vector=None)
        fact_ids = list(Fact.objects.filter(amends__in=fact_ids).values_list("pk", flat=True))


def blank_facts(actor: Actor, fact_ids: list[UUID]) -> None:
    facts = Fact.objects.filter(pk__in=fact_ids).exclude(state=Fact.State.ERASED)
    audit_each(actor=actor, event="fact.erased", targets=list(facts))
    clear_borrowed_subjects(actor.workspace, fact_ids)
    Link.objects.filter(Q(earlier__in=fact_ids) | Q(later__in=fact_ids)).delete()
    facts.update(state=Fact.State.ERASED, is_linked=True, **BLANK_FACT)
