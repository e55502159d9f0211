"""How the harness hears of runs, of what people make of them, and of erasure."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from harness.judge.feedback import feedback_keep, run_answered_with
from harness.models import Case, Feedback, Result
from memory.access import Actor
from memory.models import Fact
from memory.signals import erasing, vouched
from memory.work.jobs import job_add
from memory.work.locks import take_turn_with_erasure
from memory.work.question_queue import is_crowded
from research.models import Route, Run
from research.runs.ratings import rated
from research.runs.store import recorded

JUDGE = "harness.judge"
KEEP_VERDICT = "harness.keep_verdict"
# Scoring an answer takes CPU too, so it is put off while other people are waiting for theirs.
JUDGE_DELAY = timedelta(minutes=10)


@receiver(recorded)
def schedule_judging(*, run: Run, **_: Any) -> None:
    """The sweep finds the job within seconds, so the asker does not wait for the broker."""
    if run.outcome != Run.Outcome.STOPPED and run.route != Route.HIGH_CONSEQUENCE:  # a request to act has no answer
        run_after = timezone.now() + JUDGE_DELAY if is_crowded() else None
        job_add(workspace=run.workspace, kind=JUDGE, key=str(run.pk), run_after=run_after, wake=False)


@receiver(rated)
def keep_rating(*, actor: Actor, run: Run, is_helpful: bool, **_: Any) -> None:
    feedback_keep(run, actor.require_person(), Feedback.Verdict.HELPFUL if is_helpful else Feedback.Verdict.UNHELPFUL)


@receiver(vouched)
def schedule_verdict(*, actor: Actor, facts: list[Fact], amendment: Fact | None, **_: Any) -> None:
    """A job keeps it, since the click holds locks that an erasure may be waiting for."""
    if run := run_answered_with(actor, facts):
        said = {
            "run": str(run.pk),
            "person": actor.require_person().pk,
            "verdict": amendment.origin if amendment else Feedback.Verdict.CONFIRMED,
            "facts": [str(fact.pk) for fact in ([amendment] if amendment else facts)],
            "at": timezone.now().isoformat(),
        }
        job_add(workspace=run.workspace, kind=KEEP_VERDICT, key=uuid4().hex, payload=said, wake=False)


@receiver(erasing)
def erase_cases(
    *, message_ids: Collection[int], fact_ids: Collection[UUID], is_reworded: bool = False, **_: Any
) -> None:
    take_turn_with_erasure()
    if is_reworded:
        Result.objects.filter(facts__in=fact_ids).delete()
        return
    for held in (Q(messages__in=message_ids), Q(facts__in=fact_ids)):
        # A case that names no source took its value from wherever a passing answer found it.
        passed = Result.objects.filter(held, outcome=Result.Outcome.PASSED)
        Case.objects.filter(results__in=passed, messages=None, facts=None).exclude(expected=[]).delete()
        Case.objects.filter(held).delete()
        Result.objects.filter(held).delete()
