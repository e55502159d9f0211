"""Find the earlier question that a follow-up continues."""

from datetime import timedelta

from django.utils import timezone

from memory.access import Actor
from research.models import Run
from research.questions.follow_ups import asks_for_source, needs_earlier_question, with_earlier_subject

LONGEST_PAUSE = timedelta(days=1)


def earlier_run(actor: Actor, conversation: str, question: str) -> Run | None:
    """The conversation's latest run that has a subject which this question could continue."""
    if not conversation:
        return None
    since = timezone.now() - LONGEST_PAUSE
    runs = Run.objects.visible_to(actor).filter(conversation=conversation, asked_at__gt=since)
    is_skipped = asks_for_source if asks_for_source(question) else needs_earlier_question
    run = runs.order_by("asked_at").last()
    while run and run.follows and is_skipped(run.question):
        run = run.follows
    return run


def standalone_question(question: str, follows: Run | None) -> str:
    """The question, with whatever it takes from the earlier run written out."""
    if follows is None or not needs_earlier_question(question):
        return question
    if asks_for_source(question):
        return standalone_question(follows.question, follows.follows)
    return with_earlier_subject(question, follows.question)
