"""Score a run from 0 to 10."""

import math
from dataclasses import asdict

from django.db import transaction

from harness.judge.freshness import check_freshness
from harness.judge.inputs import Check, JudgedAnswer
from harness.judge.model_judge import opinion_of
from harness.judge.relevance import check_relevance
from harness.judge.support import check_support
from harness.models import Judgement
from memory.access import Actor, Door
from memory.timeline.selectors import readable_facts
from memory.work.locks import take_turn_with_erasure
from research.models import Run
from research.runs.follow_ups import standalone_question


def judged_answer_of(run: Run) -> JudgedAnswer:
    actor = Actor(run.workspace, run.asker, Door(run.door), run.channel)
    return JudgedAnswer(
        actor=actor,
        is_list=run.rung == Run.Stage.SUMMARY,
        question=standalone_question(run.question, run.follows),
        asked_at=run.asked_at,
        as_of=run.as_of,
        answer=run.answer,
        messages=list(run.messages.select_related("channel__workspace", "author", "document")),
        facts=list(readable_facts(actor).filter(runs=run)),
    )


def score_of(checks: list[Check], opinion: float | None = None) -> float:
    """One failed check keeps it under 5, whatever a model thinks."""
    score = 10 * math.prod(check.confidence for check in checks)
    if opinion is not None:
        blend = (score + opinion) / 2
        score = blend if all(check.passed for check in checks) else min(score, blend)
    return math.floor(score * 10) / 10


def run_judge(run: Run) -> None:
    """Raises `ModelUnavailable`."""
    if run.outcome == Run.Outcome.FAILED:
        checks = [Check("addressed", 0, "The run failed.")]
        opinion = None
    else:
        judged = judged_answer_of(run)
        checks = [check_support(judged), check_freshness(judged), check_relevance(judged)]
        opinion = opinion_of(judged)
    values = {
        "checks": [asdict(each) | {"confidence": round(each.confidence, 3), "passed": each.passed} for each in checks],
        "opinion": opinion,
        "judge_score": score_of(checks, opinion["score"] if opinion else None),
    }
    with transaction.atomic():
        take_turn_with_erasure()
        if Run.objects.filter(pk=run.pk).exists():
            Judgement.objects.update_or_create(run=run, defaults=values)
