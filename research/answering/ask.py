"""Answers with no language model."""

from datetime import date, datetime, time, timedelta

from django.utils import timezone

from memory.access import Actor
from memory.capture.utterances import is_english_script
from memory.errors import ModelUnavailable
from memory.search.query import checked_text
from research.answering.answer import Answer
from research.answering.evidence import Evidence, searched
from research.answering.files.answers import with_documents
from research.answering.local.reader import answer_by_reading, answer_by_words
from research.questions.intent import Intent, intent_of


def ask(*, actor: Actor, question: str, as_of: date | None = None) -> Answer:
    """Answer with no language model, as things stand now or stood at the end of the day `as_of`."""
    question = checked_text(question)
    return read_locally(searched(actor, question, end_of(as_of, actor)).build())


def read_locally(evidence: Evidence) -> Answer:
    try:
        is_readable = is_english_script(evidence.question)
        answer = answer_by_reading(evidence, *time_asked(evidence)) if is_readable else answer_by_words(evidence)
        answer = with_documents(answer, evidence)
    except ModelUnavailable as error:
        answer = answer_by_words(evidence)
        answer.notices.append(f"{error} Without it Lore cannot tell whether an answer still holds.")
    answer.notices += evidence.notices
    answer.evidence = evidence
    return answer


def end_of(day: date | None, actor: Actor) -> datetime | None:
    return datetime.combine(day + timedelta(days=1), time.min, actor.zone) if day else None


def time_asked(evidence: Evidence) -> tuple[Intent, datetime | None]:
    """What the question wants, and the end of the time that it is about, unless that is now."""
    actor, before = evidence.actor, evidence.before
    intent = intent_of(evidence.question, timezone.localdate(before and before - timedelta(seconds=1), actor.zone))
    period_end = end_of(intent.period.last, actor) if intent.period else None
    return intent, min(filter(None, (before, period_end)), default=None)
