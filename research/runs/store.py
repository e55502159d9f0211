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
from research.runs.context import RunContext
from research.runs.reply import Reply

# With `run`, inside the transaction that stored it.
recorded = Signal()


def with_costs(context: RunContext) -> Run:
    run, model = context.run, context.model
    run.ms = context.trace.ms
    if model and model.calls:
        run.model = ", ".join(dict.fromkeys(call.model for call in model.calls))
        run.tokens, run.cost = model.tokens, model.cost
    return run


@transaction.atomic
def run_record(context: RunContext, reply: Reply) -> None:
    """Save a run with links to its evidence. If any of that was erased meanwhile, nothing is saved."""
    run = with_costs(context)
    record_step("question", run.door, reply.status, run.ms / 1000, run=str(run.pk))
    take_turn_with_erasure()
    entries = GlossaryEntry.objects.filter(pk__in=reply.entry_ids)
    has_all_evidence = all_stand(reply.all_messages, reply.all_facts) and entries.count() == len(reply.entry_ids)
    if not has_all_evidence or (run.follows_id and not Run.objects.filter(pk=run.follows_id).exists()):
        return
    reply.run_id = run.pk
    run.outcome = reply.status
    run.answer = reply.as_json()
    run.steps = run.answer.pop("steps")
    run.save(force_insert=True)
    run.messages.add(*reply.all_messages)
    run.facts.add(*stored(reply.all_facts))
    run.terms.add(*entries)
    run.integrations.add(*Integration.objects.filter(pk__in=[each.pk for each in context.lookups.used]))
    recorded.send(sender=Run, run=run)


@transaction.atomic
def run_record_unfinished(context: RunContext, outcome: Run.Outcome) -> None:
    """Save a run that failed or was stopped. No erasure could find it, so its steps keep none of their text."""
    run = with_costs(context)
    record_step("question", run.door, outcome, run.ms / 1000, run=str(run.pk))
    run.outcome = outcome
    run.steps = [phase.as_json() | {"summary": "", "details": []} for phase in context.trace.phases]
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
    """Delete the summaries that read an edited message. An answer stays, since it keeps the words that it quoted."""
    Run.objects.filter(rung=Run.Stage.SUMMARY, messages__in=message_ids).delete()
