"""Keep a run for as long as its evidence lives."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import transaction
from django.dispatch import Signal, receiver

from integrations.mcp.models import Integration
from memory.citations.sources import all_stand, stored
from memory.models import Message
from memory.monitoring.tracing import record_step
from memory.signals import erasing, reworded
from memory.work.locks import take_turn_with_erasure
from research.models import GlossaryEntry, Run
from research.runs.context import Asking
from research.runs.reply import Reply

# With `run`, inside the transaction that stored it.
recorded = Signal()


def with_costs(asking: Asking) -> Run:
    run, model = asking.run, asking.model
    run.ms = asking.trace.ms
    if model and model.calls:
        run.model = ", ".join(dict.fromkeys(call.model for call in model.calls))
        run.tokens, run.cost = model.tokens, model.cost
    return run


@transaction.atomic
def run_record(asking: Asking, reply: Reply) -> None:
    run = with_costs(asking)
    record_step("question", run.door, reply.status, run.ms / 1000, run=str(run.pk))
    take_turn_with_erasure()
    entries = GlossaryEntry.objects.filter(pk__in=reply.entry_ids)
    is_whole = all_stand(reply.all_messages, reply.all_facts) and entries.count() == len(reply.entry_ids)
    if not is_whole or (run.follows_id and not Run.objects.filter(pk=run.follows_id).exists()):
        return
    reply.run_id = run.pk
    run.outcome, run.answer = reply.status, reply.as_json()
    run.steps = run.answer.pop("steps")
    run.save(force_insert=True)
    run.messages.add(*reply.all_messages)
    run.facts.add(*stored(reply.all_facts))
    run.terms.add(*entries)
    run.integrations.add(*Integration.objects.filter(pk__in=[each.pk for each in asking.lookups.used]))
    recorded.send(sender=Run, run=run)


@transaction.atomic
def run_record_unfinished(asking: Asking, outcome: Run.Outcome) -> None:
    """With no evidence to tie it to, it keeps the names and times of its steps and none of their text."""
    run = with_costs(asking)
    record_step("question", run.door, outcome, run.ms / 1000, run=str(run.pk))
    run.outcome = outcome
    run.steps = [phase.as_json() | {"summary": "", "details": []} for phase in asking.trace.phases]
    run.save()
    recorded.send(sender=Run, run=run)


@receiver(erasing)
def erase_runs(*, message_ids: Collection[int], fact_ids: Collection[UUID], **_: Any) -> None:
    take_turn_with_erasure()
    asked = Message.objects.filter(pk__in=message_ids).values_list("channel__workspace", "channel__slack_id", "ts")
    if rows := list(asked):
        Run.objects.filter(workspace=rows[0][0], asked_in__in=[f"{channel}/{ts}" for _, channel, ts in rows]).delete()
    Run.objects.filter(messages__in=message_ids).delete()
    Run.objects.filter(facts__in=fact_ids).delete()


@receiver(reworded)
def withdraw_summaries(*, message_ids: Collection[int], **_: Any) -> None:
    """An answer keeps the words that it quoted. A summary speaks for all that was read."""
    Run.objects.filter(rung=Run.Rung.SUMMARY, messages__in=message_ids).delete()
