"""An answer as it was given, with what the judge looks up for itself."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from memory.access import Actor
from memory.capture.messages import read_messages
from memory.capture.store import is_worth_reading
from memory.capture.utterances import is_english_script
from memory.citations.sources import Source
from memory.models import Fact, Message
from memory.neural.encoders import encoder
from memory.search.facts import narrowed, nearest_facts
from memory.search.query import read_query
from memory.timeline.selectors import readable_facts
from research.answering.ask import end_of
from research.questions.intent import intent_of

RIVALS = 8


@dataclass(frozen=True)
class Check:
    name: str
    confidence: float
    """From 0 to 1."""
    reason: str
    """It quotes nothing but the answer, so it may be shown to whoever may see that."""

    @property
    def passed(self) -> bool:
        return self.confidence >= 0.5


@dataclass(frozen=True)
class Match:
    """How well one statement suits the question."""

    fact: Fact
    answer_log_odds: float
    """From the answers model."""
    similarity: float
    """Between the statement's subject and the question."""

    @property
    def log_odds(self) -> float:
        """Log odds that it is on the question's subject, and answers it."""
        return 0.5 * self.answer_log_odds + 8 * (self.similarity - 0.6)


class JudgedAnswer:
    """The judge reads as the asker, and only what had been said by then. Its look-ups raise `ModelUnavailable`."""

    def __init__(
        self,
        *,
        actor: Actor,
        question: str,
        asked_at: datetime,
        as_of: date | None,
        answer: dict[str, Any],
        messages: list[Message],
        facts: list[Fact],
        is_list: bool = False,
    ) -> None:
        self.is_list = is_list
        self.actor = actor
        self.answer = answer
        self.messages = messages
        self.facts = facts
        self.question = question
        self.intent = intent_of(question, as_of or asked_at.astimezone(actor.zone).date())
        last_days = (as_of, self.intent.period.last if self.intent.period else None)
        self.before = min(filter(None, [asked_at, *(end_of(day, actor) for day in last_days)]))
        self.query = read_query(actor, self.intent.topic)
        self.topic = self.query.text or question

    @property
    def is_readable(self) -> bool:
        return is_english_script(self.question)

    def message_of(self, source: Source) -> Message | None:
        return next((each for each in self.messages if each.permalink == source["permalink"]), None)

    @cached_property
    def statements(self) -> list[Fact]:
        """The answer's stored facts, and the statements in its sources that capture did not store."""
        shown = filter(None, map(self.message_of, [*self.answer["citations"], *self.answer["history"]]))
        read = read_messages([each for each in dict.fromkeys(shown) if is_worth_reading(each)])
        return list(dict.fromkeys([*self.facts, *(each.fact for found in read.values() for each in found)]))

    def statements_in(self, source: Source) -> list[Fact]:
        message = self.message_of(source)
        return [
            fact
            for fact in self.statements
            if str(fact.pk) == source.get("fact") or (message and message.pk in (fact.message_id, fact.proposal_id))
        ]

    @cached_property
    def main_statement(self) -> Match | None:
        """The statement that the first citation makes. None where that is no message or fact of Lore's."""
        if not self.answer["citations"] or self.is_list or not self.is_readable:
            return None
        source = self.answer["citations"][0]
        facts = self.statements_in(source)
        facts = [fact for fact in facts if str(fact.pk) == self.answer["fact_id"]] or facts
        if not facts and (message := self.message_of(source)):
            facts = [Fact(message=message, text=message.text, passage=message.text, said_at=message.at)]
        vectors = encoder("subjects").vectors([fact.passage for fact in facts])
        matches = self.matches(
            [(fact, float(vector @ self.vector)) for fact, vector in zip(facts, vectors, strict=True)]
        )
        return max(matches, key=lambda match: match.log_odds, default=None)

    @cached_property
    def vector(self) -> Any:
        return encoder("subjects").vectors([self.topic])[0]

    @cached_property
    def rivals(self) -> list[Match]:
        """The stored statements nearest the question that the answer did not use, best first."""
        used = [
            fact.pk
            for source in (*self.answer["citations"], *self.answer["history"])
            for fact in self.statements_in(source)
        ]
        facts = narrowed(readable_facts(self.actor, self.before), self.query).exclude(pk__in=used)
        return sorted(self.matches(nearest_facts(facts, self.vector, RIVALS)), key=lambda match: -match.log_odds)

    def matches(self, near: list[tuple[Fact, float]]) -> list[Match]:
        scores = encoder("answers").log_odds([(self.topic, fact.passage) for fact, _ in near])
        return [
            Match(fact, answer_log_odds, similarity)
            for (fact, similarity), answer_log_odds in zip(near, scores, strict=True)
        ]
