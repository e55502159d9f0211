"""Find the messages and facts that may answer, and have the answer model read them."""

import math
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from django.db.models import Q

from memory.capture.answer_passages import AnswerPassage, answer_passage
from memory.capture.details import WHOLE_QUOTE
from memory.capture.passages import sentences
from memory.models import Fact, Message
from memory.models.facts import visible_facts
from memory.neural.checkpoint import Floats
from memory.neural.encoders import encoder
from memory.neural.runtime import on_all_cores
from memory.neural.words import words_of
from memory.search.facts import query_filters, similarities
from memory.search.ranking import TOLD_WITHIN
from memory.sql.conditions import Rows, rows_where
from memory.sql.statements import fetch_rows, id_array
from memory.text.terms import index_terms
from memory.timeline.selectors import WITH_SOURCES, load_facts
from research.answering.evidence import Evidence
from research.answering.local.conversations import Table
from research.answering.local.shortlist import prior_odds

MIN_MESSAGES, MAX_MESSAGES = 3, 8
MAX_FACTS, FACTS_OF_A_MESSAGE = 3, 2
ON_SUBJECT = 0.57
# A message whose prior log odds are this far below the best one's is not read.
FAR_BEHIND = 3.2
MAX_LATER = 4
LATER_FACTS, MIN_SIMILARITY = 3, 0.5
# The first stage knows only messages. These stand in for a fact whose message was not found, or that has none.
UNFOUND_PRIOR, TOLD_PRIOR = -5.0, -0.5


@dataclass(eq=False)
class Candidate:
    """A stored fact, with its message where the evidence holds that; or a message as it stands."""

    message: Message | None
    fact: Fact | None = None
    conversation: list[Message] = field(default_factory=list)
    """As far as the evidence holds it."""
    context: list[Message] = field(default_factory=list)
    """The few earlier messages that it is read with."""
    replies_to: Message | None = None
    """The one of those that a reader needs beside it."""
    prior: float = UNFOUND_PRIOR
    """The first stage's log odds that it answers."""
    is_read: bool = False
    odds: float = 0
    """The answer model's log odds that it answers, once it is read."""
    answer_at: int = 0
    """Where in its text the answer seems to be."""

    @property
    def said(self) -> Message | Fact:
        said = self.message or self.fact
        assert said is not None
        return said

    @property
    def at(self) -> datetime:
        return self.said.at if isinstance(self.said, Message) else self.said.said_at

    @property
    def promise(self) -> float:
        return self.odds + self.prior / 2

    def passage(self, question: str) -> AnswerPassage:
        if self.fact:
            return AnswerPassage(words_of(self.fact.passage), range(0))
        message, context = self.message, [each.text for each in self.context]
        assert message is not None
        return answer_passage(question, message.author_name, message.text, message.channel.name, context)


def subject_vectors(facts: list[Fact]) -> dict[Fact, Floats]:
    """A fact that has not been linked yet has no stored vector, and gets one here."""
    statement = "SELECT id, vector::real[] FROM memory_fact WHERE id = ANY(%(ids)s::uuid[]) AND vector IS NOT NULL"
    stored = dict(fetch_rows(statement, {"ids": id_array(each.pk for each in facts)})) if facts else {}
    new = [fact for fact in facts if fact.pk not in stored]
    stored |= zip((fact.pk for fact in new), encoder("subjects").vectors([fact.passage for fact in new]), strict=True)
    return {fact: np.array(stored[fact.pk], np.float32) for fact in facts}


class Candidates:
    """Makes each candidate of one question's evidence once. `until` ends the time that the question is about."""

    def __init__(self, evidence: Evidence, until: datetime | None) -> None:
        self.evidence, self.until, self.table = evidence, until, Table(evidence)
        priors = (max(odds, UNFOUND_PRIOR) for odds in prior_odds(self.table))
        self.priors = dict(zip(self.table.row_of, priors, strict=True))
        self.of_facts: dict[Fact, Candidate] = {}

    def of_message(self, pk: int) -> Candidate:
        table, row = self.table, self.table.row_of[pk]
        return Candidate(
            table.messages[row],
            conversation=table.conversation_of(row),
            context=table.context_of(row),
            replies_to=table.replied_to(row),
            prior=self.priors[pk],
        )

    def of_fact(self, fact: Fact) -> Candidate:
        if fact not in self.of_facts:
            if fact.message_id in self.priors:
                candidate = self.of_message(fact.message_id)
            else:
                candidate = Candidate(None, prior=UNFOUND_PRIOR if fact.message_id else TOLD_PRIOR)
            candidate.fact = fact
            candidate.prior = max(candidate.prior, self.priors.get(fact.proposal_id or 0, -math.inf))
            candidate.answer_at = max(candidate.said.text.find(fact.text[:40]), 0)
            self.of_facts[fact] = candidate
        return self.of_facts[fact]

    def in_messages(self, messages: list[Message]) -> list[Candidate]:
        """Each message's facts or, where it has none or says more than they do, the message itself."""
        stated = WITH_SOURCES.load(
            rows_where(Fact, visible_facts(self.evidence.actor)),
            "t0.message_id = ANY(%(ids)s::bigint[]) OR t0.proposal_id = ANY(%(ids)s::bigint[])",
            ids=id_array(each.pk for each in messages),
        )
        facts = sorted(stated, key=lambda fact: fact.anchor)
        found: list[Candidate] = []
        for message in messages:
            own = [fact for fact in facts if message.pk in (fact.message_id, fact.proposal_id)]
            own.sort(key=lambda fact: -len(self.evidence.weights.keys() & set(index_terms(fact.text))))
            found += map(self.of_fact, own[:FACTS_OF_A_MESSAGE])
            if not own or len(message.text) > min(WHOLE_QUOTE, 2 * sum(len(fact.text) for fact in own)):
                found.append(self.of_message(message.pk))
        return found

    def is_timely(self, at: datetime) -> bool:
        return not self.until or at < self.until + TOLD_WITHIN

    def shortlisted(self) -> list[Message]:
        count = math.ceil(MAX_MESSAGES * self.evidence.actor.workspace.policy.search_breadth)
        statements = [each for each in self.table.messages if each.is_statement and self.is_timely(each.at)]
        best = sorted(statements, key=lambda each: -self.priors[each.pk])[:count]
        return [each for rank, each in enumerate(best) if rank < MIN_MESSAGES or self.is_near(each, best[0])]

    def is_near(self, message: Message, best: Message) -> bool:
        return self.priors[message.pk] > self.priors[best.pk] - FAR_BEHIND

    def first_round(self, subject: Floats) -> list[Candidate]:
        """The shortlisted messages, and the facts that search found whose subjects are nearest the question's."""
        found = self.in_messages(self.shortlisted())
        others = [chain for chain in self.evidence.chains if self.of_facts.keys().isdisjoint(chain.facts)]
        facts = [step.first for chain in others for step in chain.standing] + [each.steps[0].first for each in others]
        vectors = subject_vectors([fact for fact in dict.fromkeys(facts) if not fact.document_id])
        closeness = {fact: float(vector @ subject) for fact, vector in vectors.items()}
        near = [fact for fact in closeness if not fact.message_id or closeness[fact] >= ON_SUBJECT]
        near.sort(key=lambda fact: -closeness[fact])
        return list(dict.fromkeys([*found, *map(self.of_fact, near[:MAX_FACTS])]))

    def later_messages(self, best: Candidate, read: list[Candidate]) -> list[Candidate]:
        """What may have settled or corrected the best candidate: its replies, and the likeliest later messages."""
        seen = {each.message for each in read}
        later = [each for each in self.table.messages if each.at > best.at and each.is_statement]
        replies = [each for each in later if each in best.conversation]
        own = [each for each in replies if each.author == best.said.author]
        alike = [each for each in later if each in self.evidence.later]
        likeliest = sorted(set(later) - seen, key=lambda each: -self.priors[each.pk])
        unread = [each for each in dict.fromkeys(replies[:1] + own[:1] + likeliest[:2] + alike) if each not in seen]
        return self.in_messages(unread[:MAX_LATER]) if unread else []

    def later_facts(self, best: Candidate, subject: Floats) -> list[Candidate]:
        """A change is often worded unlike the question, so look for later facts on the best candidate's subject."""
        actor = self.evidence.actor
        in_chat = rows_where(
            Fact, visible_facts(actor) & query_filters(self.evidence.query) & Q(message__document=None)
        )
        later = Rows(f"(SELECT * FROM {in_chat.sql} f WHERE said_at > %(at)s)", in_chat.parameters | {"at": best.at})
        near = similarities(later, subject / np.linalg.norm(subject), LATER_FACTS)
        ids = [pk for pk, similarity in near.items() if similarity >= MIN_SIMILARITY]
        return [self.of_fact(fact) for fact in load_facts(actor, later, ids)] if ids else []


def read(question: str, candidates: list[Candidate]) -> None:
    """The costly step. Raises `ModelUnavailable`."""
    model = encoder("answers")

    def read_one(unread: tuple[Candidate, AnswerPassage]) -> None:
        candidate, passage = unread
        tokens = model.vocabulary.encode(question, passage.words)
        is_answer, holds_value = model.outputs(tokens).T
        candidate.odds, candidate.is_read = float(is_answer[0]), True
        if own := [index for index in passage.own if index < len(tokens.positions)]:
            candidate.answer_at = passage.words[max(own, key=lambda index: holds_value[tokens.positions[index]])].start

    on_all_cores(read_one, [(each, each.passage(question)) for each in dict.fromkeys(candidates) if not each.is_read])


def sentence_at(text: str, offset: int) -> str:
    return next((text[start:end] for start, end in sentences(text) if offset < end), text)


def reread_sentences(question: str, candidates: list[Candidate]) -> None:
    """A value that is given in passing is lost in the whole message, so read its sentence alone too."""
    alone: dict[Candidate, Candidate] = {}
    for candidate in candidates:
        if (message := candidate.message) and len(sentences(message.text)) > 1:
            offset = message.text.find(candidate.fact.value) if candidate.fact else candidate.answer_at
            part = copy(message)
            part.text = sentence_at(message.text, offset)
            alone[candidate] = Candidate(part)
    read(question, list(alone.values()))
    for candidate, sentence in alone.items():
        candidate.odds = max(candidate.odds, sentence.odds)
