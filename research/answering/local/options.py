"""Turn the candidates into ways to answer. A stored fact answers through its stored timeline, and in no other way."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime

from memory.capture import reader
from memory.capture.details import WHOLE_QUOTE
from memory.capture.messages import read_messages
from memory.capture.passages import Stance, Turn
from memory.models import Fact, Person
from memory.neural.checkpoint import Floats
from memory.neural.encoders import encoder
from memory.sql.statements import fetch_rows, id_array
from memory.text.terms import query_terms
from memory.timeline.chain import Chain, Step
from memory.timeline.selectors import chains_of
from research.answering.evidence import Evidence
from research.answering.local.candidates import (
    Candidate,
    Candidates,
    read,
    reread_sentences,
    sentence_at,
    subject_vectors,
)
from research.answering.passages import decisions_in
from research.questions.intent import Intent, Wants

# Below these log odds, the best candidate is no answer, and nothing that follows from it is worth reading.
WORTH_FOLLOWING = -0.5
STANCES_READ, UPDATES_REREAD = 3, 2


@dataclass(eq=False)
class Option:
    best: Candidate
    """Of the candidates that point to this option, the one that the answer model rates highest."""
    quoted: Candidate
    """The one that the answer would quote."""
    chain: Chain | None = None
    steps: list[Step] = field(default_factory=list)
    """What the timeline answers with."""
    is_ruled: bool = False
    """A person corrected it, disputed it or ruled on it."""
    is_fresh: bool = False
    """It states something, and capture has not yet put it on a timeline, or is switched off where it was said."""
    subjects: list[Floats] = field(default_factory=list)
    """The subject vectors of its facts."""
    on_subject: float = 0
    """How close the nearest of those is to the question's."""
    links: dict["Option", float] = field(default_factory=dict)
    """The best scores of the stored links to other options' facts, which were too low to join their timelines."""
    stances: dict[Stance, float] = field(default_factory=dict)
    """For a credible message that is no stored fact: how likely it is to be a decision, a rumour and so on."""
    odds: float = 0
    """The log odds that it is the right answer."""

    @property
    def at(self) -> datetime:
        return max((step.facts[-1].said_at for step in self.steps), default=self.quoted.at)

    @property
    def author(self) -> Person | None:
        return self.quoted.said.author


def wanted_steps(chain: Chain, intent: Intent, question: str) -> list[Step]:
    if not chain.replaced or intent.wants not in (Wants.FIRST_VALUE, Wants.PREVIOUS_VALUE):
        return chain.standing
    if intent.wants == Wants.FIRST_VALUE:
        return chain.replaced[:1]
    asked = set(query_terms(question))  # "before it went to $49" names the successor
    named = [step for step in chain.replaced if step.successor and asked & set(query_terms(step.successor.first.value))]
    return (named or chain.replaced)[-1:]


def fact_of(candidate: Candidate, facts: list[Fact]) -> Fact | None:
    """Its own, or the one that capture took from the part of its message that answers."""
    if candidate.fact or not (message := candidate.message):
        return candidate.fact
    starts = {fact: message.text.find(fact.text[:40]) for fact in facts if fact.message_id == message.pk}
    return next((f for f, start in starts.items() if 0 <= start <= candidate.answer_at < start + len(f.text)), None)


def timelines(evidence: Evidence, facts: list[Fact], until: datetime | None) -> dict[Fact, Chain]:
    """As they stood. A fact that did not hold yet has none."""
    known = evidence.chains if until == evidence.before else []
    missing = {fact.pk for fact in facts} - {fact.pk for chain in known for fact in chain.facts}
    chains = known + chains_of(evidence.actor, missing, before=until)
    return {fact: chain for chain in chains for fact in chain.facts}


class OptionFinder:
    """`until` ends the time that the question is about. Its methods raise `ModelUnavailable`."""

    def __init__(self, evidence: Evidence, intent: Intent, until: datetime | None) -> None:
        self.evidence, self.intent, self.until = evidence, intent, until
        self.candidates = Candidates(evidence, until)
        self.chain_of: dict[Fact, Chain] = {}
        (self.subject,) = encoder("subjects").vectors([intent.topic])

    def read_timely(self, found: list[Candidate]) -> list[Candidate]:
        """Those that had been said, and held, at the time that the question is about."""
        new = [fact for fact in self.candidates.of_facts if fact not in self.chain_of]
        self.chain_of = timelines(self.evidence, new, self.until) | self.chain_of
        timely = [
            each for each in found if (each.fact in self.chain_of if each.fact else self.candidates.is_timely(each.at))
        ]
        read(self.intent.topic, timely)
        return timely

    def read_candidates(self) -> list[Candidate]:
        found = self.read_timely(self.candidates.first_round(self.subject))
        best = max(found, key=lambda each: each.promise, default=None)
        if best is None or best.odds < WORTH_FOLLOWING:
            return found
        further = self.candidates.later_messages(best, found)
        if best.fact:
            further += self.candidates.later_facts(best, self.subject + subject_vectors([best.fact])[best.fact])
        found = list(dict.fromkeys(found + self.read_timely(further)))
        if best.fact:
            updates = [each for each in found if each.at > best.at and each.said.author == best.said.author]
            reread_sentences(self.intent.topic, sorted(updates, key=lambda each: -each.odds)[:UPDATES_REREAD])
        return found

    def options(self) -> list[Option]:
        grouped: dict[Chain | Candidate, list[Candidate]] = defaultdict(list)
        for candidate in self.read_candidates():
            if (fact := fact_of(candidate, list(self.candidates.of_facts))) is None or fact in self.chain_of:
                grouped[self.chain_of[fact] if fact else candidate].append(candidate)
        chains = [each for each in grouped if isinstance(each, Chain)]
        ruled = [each.chain for each in decisions_in(replace(self.evidence, chains=chains))]
        options = []
        for key, members in grouped.items():
            best = max(members, key=lambda each: each.odds)
            if isinstance(key, Chain):
                steps = wanted_steps(key, self.intent, self.evidence.question)
                options.append(Option(best, self.candidates.of_fact(steps[-1].first), key, steps, key in ruled))
            else:
                options.append(Option(best, best))
        self.describe(options)
        add_links(options)
        add_stances(options)
        return options

    def describe(self, options: list[Option]) -> None:
        read(self.intent.topic, [each.quoted for each in options if each.best.odds >= WORTH_FOLLOWING])
        facts = {each: [fact for fact in (each.best.fact, each.quoted.fact) if fact] for each in options}
        vectors = subject_vectors([fact for own in facts.values() for fact in own])
        for option in options:
            option.subjects = [vectors[fact] for fact in facts[option]]
            option.on_subject = max((float(each @ self.subject) for each in option.subjects), default=0)
            option.is_fresh = is_fresh(option.quoted)


def add_stances(options: list[Option]) -> None:
    credible = [each for each in options if not each.chain and each.best.odds > WORTH_FOLLOWING]
    for option in sorted(credible, key=lambda each: -each.best.promise)[:STANCES_READ]:
        message, conversation = option.best.message, option.best.conversation
        assert message is not None
        previous = [Turn(each.author_name, each.text) for each in conversation[: conversation.index(message)][-1:]]
        words = message.text if len(message.text) <= WHOLE_QUOTE else sentence_at(message.text, option.best.answer_at)
        option.stances = reader.read(message.author_name, words, previous).stances


def add_links(options: list[Option]) -> None:
    option_of = {fact.pk: option for option in options if option.chain for fact in option.chain.facts}
    statement = """SELECT earlier_id, later_id, score FROM memory_link
                   WHERE earlier_id = ANY(%(ids)s::uuid[]) AND later_id = ANY(%(ids)s::uuid[]) ORDER BY score"""
    for earlier, later, score in fetch_rows(statement, {"ids": id_array(option_of)}) if option_of else ():
        option_of[earlier].links[option_of[later]] = option_of[later].links[option_of[earlier]] = score


def is_fresh(candidate: Candidate) -> bool:
    if candidate.fact or not (message := candidate.message):
        return bool(candidate.fact and not candidate.fact.is_linked)
    is_unread = bool(message.unread) or not message.channel.captures
    return is_unread and candidate.odds > 0 and any(each.is_settled for each in read_messages([message])[message.pk])
