"""Answers with no language model."""

from datetime import date, datetime, time, timedelta

from django.utils import timezone

from memory.access import Actor
from memory.capture.utterances import is_english_script
from memory.errors import ModelUnavailable
from memory.search.query import checked_text
from memory.search.terms import index_terms, query_terms
from memory.timeline.chain import Chain, Step
from research.answering.answer import Answer
from research.answering.choice import timeline_for
from research.answering.evidence import Evidence, searched
from research.answering.inquiry import Inquiry
from research.answering.intent import Intent, Wants, intent_of
from research.answering.lists import list_answer
from research.answering.wording import answer_from, best_passage, unknown
from research.files.answers import with_documents

LISTS = (Wants.CHANGES, Wants.COMMITMENTS, Wants.OVERDUE)
# With no model to judge it, a passage must hold this share of the question's words to count as an answer.
LEAST_SHARED_WORDS = 0.6
NEARLY_AS_MANY = 0.6


def ask(*, actor: Actor, question: str, as_of: date | None = None) -> Answer:
    """Answer with no language model, as things stand now or stood at the end of the day `as_of`."""
    question = checked_text(question)
    return listed(actor, question, as_of) or read_locally(searched(actor, question, end_of(as_of, actor)).build())


def listed(actor: Actor, question: str, as_of: date | None) -> Answer | None:
    """The answer to a question that asks for a list of changes or commitments."""
    today = as_of or timezone.localdate(timezone=actor.zone)
    intent = intent_of(question, today)
    return list_answer(actor, intent, today, end_of(as_of, actor)) if intent.wants in LISTS else None


def read_locally(evidence: Evidence) -> Answer:
    actor, question, before = evidence.actor, evidence.question, evidence.before
    today = timezone.localdate(before and before - timedelta(seconds=1), actor.zone)
    intent = intent_of(question, today)
    period_end = end_of(intent.period.last, actor) if intent.period else None
    inquiry = Inquiry(actor, intent.topic, min(filter(None, (before, period_end)), default=None))
    try:
        answer = (
            answer_by_reading(inquiry, intent, question) if is_english_script(question) else answer_by_words(inquiry)
        )
        if answer.citations and "document" in answer.citations[0]:
            answer = unknown(inquiry.hits)
        answer = with_documents(answer, evidence)
    except ModelUnavailable as error:
        answer = answer_by_words(inquiry)
        answer.notices.append(f"{error} Without it Lore cannot tell whether an answer still holds.")
    answer.notices += inquiry.results.notices
    answer.evidence = evidence
    return answer


def end_of(day: date | None, actor: Actor) -> datetime | None:
    return datetime.combine(day + timedelta(days=1), time.min, actor.zone) if day else None


def answer_by_reading(inquiry: Inquiry, intent: Intent, question: str) -> Answer:
    if (chain := timeline_for(inquiry)) is None:
        return unknown(inquiry.hits)
    return answer_from(question, chain, wanted_steps(chain, intent, question), inquiry.actor.zone, inquiry.before)


def wanted_steps(chain: Chain, intent: Intent, question: str) -> list[Step]:
    if not chain.replaced or intent.wants not in (Wants.FIRST_VALUE, Wants.PREVIOUS_VALUE):
        return chain.standing
    if intent.wants == Wants.FIRST_VALUE:
        return chain.replaced[:1]
    asked = set(query_terms(question))  # "before it went to $49" names the successor
    named = [step for step in chain.replaced if step.successor and asked & set(query_terms(step.successor.first.value))]
    return (named or chain.replaced)[-1:]


def answer_by_words(inquiry: Inquiry) -> Answer:
    """The newest passage among those that share the most with the question."""
    asked = inquiry.asked
    messages = [hit.message for hit in inquiry.hits if not hit.message.text.endswith(("?", "\uff1f"))]
    shares = {message: asked.share_of(set(index_terms(message.text))) for message in messages}
    best = max(shares.values(), default=0)
    if best < LEAST_SHARED_WORDS or len(asked.unseen) > len(asked.weights):
        return unknown(inquiry.hits)
    close = [message for message, share in shares.items() if share >= NEARLY_AS_MANY * best]
    return best_passage(max(close, key=lambda message: message.at), inquiry.actor.zone)
