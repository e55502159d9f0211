"""What people do about an answer, which outranks any judge."""

from datetime import timedelta
from statistics import fmean

from django.db.models import Q
from django.utils import timezone

from harness.models import Feedback, Judgement
from memory.access import Actor, Door
from memory.models import Fact, Person
from research.models import Run

Verdict = Feedback.Verdict
SCORES: dict[str, float] = {
    Verdict.CONFIRMED: 10,
    Verdict.HELPFUL: 10,
    Verdict.UNHELPFUL: 2,
    Verdict.DISPUTED: 2,
    Verdict.CORRECTED: 0,
}
FRESH = timedelta(days=1)


def feedback_keep(run: Run, person: Person, verdict: Feedback.Verdict) -> None:
    """Store a person's latest verdict on a run. A correction is final, and sets the score to 0."""
    if not run.feedback.filter(person=person, verdict=Verdict.CORRECTED).exists():
        Feedback.objects.update_or_create(run=run, person=person, defaults={"verdict": verdict})
    verdicts = list(run.feedback.values_list("verdict", flat=True))
    score = 0 if Verdict.CORRECTED in verdicts else round(fmean(SCORES[each] for each in verdicts), 1)
    Judgement.objects.update_or_create(run=run, defaults={"people_score": score})


def run_answered_with(actor: Actor, facts: list[Fact]) -> Run | None:
    """The answer that someone who acts on a fact has most likely read: the latest that gave this fact first.

    It is one that they asked for or, in Slack, one posted in a channel of theirs.
    """
    person = actor.require_person()
    theirs = Q(asker=person) | (Q(channel__members=person) if actor.door == Door.SLACK else Q())
    gave_fact = Q(answer__fact_id__in=[str(fact.pk) for fact in facts])
    # A statement that capture had missed got its row only with the click.
    if refs := [fact.message.ref for fact in facts if fact.message]:
        gave_fact |= Q(answer__fact_id=None, answer__citations__0__message__in=refs)
    runs = Run.objects.visible_to(actor).filter(theirs, gave_fact, asked_at__gt=timezone.now() - FRESH, as_of=None)
    return runs.filter(outcome=Run.Outcome.ANSWERED).order_by("asked_at").last()
