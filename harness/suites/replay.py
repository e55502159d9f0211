"""Replay an evaluation's cases. Each is saved as it ends, so an interrupted evaluation resumes."""

from collections.abc import Iterator

from django.db import DatabaseError, transaction
from django.utils import timezone

from harness.models import Case, Evaluation, Result
from harness.setups import SetupPreview
from harness.suites.grades import FIRST_CITATIONS, grade
from memory.citations.sources import all_stand, stored
from memory.errors import Busy, ModelUnavailable, NotFound
from memory.work.jobs import describe_failure
from memory.work.locks import take_turn_with_erasure
from research.models import Route
from research.questions.kinds import kind_of
from research.respond import run_trial
from research.runs.reply import Reply


def replay(evaluation: Evaluation) -> Iterator[Result | None]:
    """Yields after each case: its result, or None where the case or its evidence has just gone."""
    preview = SetupPreview(evaluation.workspace, evaluation.setup)
    while not evaluation.finished_at and evaluation.done < len(evaluation.case_ids):
        case = Case.objects.filter(pk=evaluation.case_ids[evaluation.done]).select_related("asker", "channel").first()
        try:
            result, reply = replay_case(case, preview) if case else (None, None)
        except NotFound as error:
            evaluation.error = str(error)
            break
        yield result_store(evaluation, result, reply)
    if not evaluation.finished_at:
        evaluation.finished_at = timezone.now()
        Evaluation.objects.filter(pk=evaluation.pk).update(finished_at=evaluation.finished_at, error=evaluation.error)


def replay_case(case: Case, preview: SetupPreview) -> tuple[Result, Reply | None]:
    result, actor = Result(case=case, workspace=case.workspace), preview.actor(case.actor)
    if not (actor.is_active and Case.objects.filter(Case.evidence_is_visible(actor), pk=case.pk).exists()):
        result.outcome, result.reason = Result.Outcome.SKIPPED, "Its asker can no longer see its sources."
        return result, None
    if (kind := kind_of(case.question)) == Route.HIGH_CONSEQUENCE:
        result.outcome, result.reason = Result.Outcome.SKIPPED, "It reads as a request to act."
        return result, None
    composition, day = preview.composition(case.channel_id, kind), case.at.astimezone(actor.zone).date()
    try:
        reply = run_trial(composition, actor, case.question, as_of=day)
    except (Busy, DatabaseError, ModelUnavailable):
        raise
    except Exception as error:  # one case that breaks an answer must not stall the rest
        result.outcome, result.reason = Result.Outcome.FAILED, f"The run failed: {describe_failure(error)}"
        return result, None
    result.outcome, result.reason = grade(case, case.sources, reply)
    result.answer = {
        "status": reply.status,
        "headline": reply.headline,
        "notices": [] if reply.worded_by else reply.notices,
    }
    result.answer["citations"] = reply.citations[:FIRST_CITATIONS]
    result.composition = reply.run.composition if reply.run else ""
    if reply.entry_ids or any("url" in each and each["url"] != each["text"] for each in reply.citations):
        # No message says who else may read a glossary entry or a live result.
        result.channel, result.private_to = case.channel, None if case.channel else case.asker
    return result, reply


@transaction.atomic
def result_store(evaluation: Evaluation, result: Result | None, reply: Reply | None) -> Result | None:
    take_turn_with_erasure()
    messages, facts = (reply.all_messages, stored(reply.all_facts)) if reply else ([], [])
    if not Evaluation.objects.filter(pk=evaluation.pk).exists():
        raise NotFound("The suite was deleted while it ran.")
    if result and all_stand(messages, facts) and Case.objects.filter(pk=result.case_id).exists():
        result.evaluation = evaluation
        result.save()
        result.messages.add(*messages)
        result.facts.add(*facts)
        add_to_totals(evaluation, result, reply)
    evaluation.done += 1
    evaluation.save()
    return result if result and result.pk else None


def add_to_totals(evaluation: Evaluation, result: Result, reply: Reply | None) -> None:
    if result.outcome == Result.Outcome.SKIPPED:
        return
    has_passed = result.outcome == Result.Outcome.PASSED
    evaluation.passed += has_passed
    evaluation.failed += not has_passed
    if reply and reply.run:
        evaluation.wrong += not has_passed and reply.status == "answered"
        evaluation.ms += reply.run.ms
        evaluation.tokens += reply.run.tokens
        evaluation.cost += float(reply.run.cost)
