"""Find what in the evidence may answer. Search's own ranking picks the few that the costly judge reads."""

import math
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import Q

from memory.capture.answer_passages import answer_passage, telling_parts
from memory.capture.details import WHOLE_QUOTE
from memory.capture.passages import Turn
from memory.models import Fact, Message
from memory.neural.checkpoint import Floats
from memory.neural.encoders import encoder
from memory.search.facts import narrowed, nearest_facts
from memory.search.query import read_query
from memory.text.terms import index_terms
from memory.timeline.selectors import readable_facts
from research.answering.evidence import Evidence

UNREAD = -20.0
HITS_JUDGED, OTHERS_JUDGED, FACTS_JUDGED = 11, 1, 5
FACTS_OF_A_MESSAGE = 3
LATER_FACTS, LEAST_SIMILARITY = 3, 0.45
LINES_BEFORE = 2
SHORTEST_PART = 4
# A fact that was told to Lore directly has no place among the hits. It counts as a good one.
TOLD_RANK = 0.6


@dataclass(eq=False)
class Candidate:
    """A stored fact, with its message where the evidence holds that; or a message as it stands."""

    message: Message | None
    fact: Fact | None
    talk: list[Message]
    """The message's conversation, as far as the evidence holds it."""
    rank: float = 0
    """From 0 to 1: how high search put it."""
    odds: float = UNREAD
    """The judge's log odds that it answers."""
    part: tuple[int, int] | None = None
    """The sentence of a long message that answers best."""
    vector: Floats | None = None
    """Of its subject, once `add_vectors` has given it one."""

    @property
    def said(self) -> Message | Fact:
        said = self.message or self.fact
        assert said is not None
        return said

    @property
    def subject(self) -> Floats:
        assert self.vector is not None
        return self.vector

    @property
    def at(self) -> datetime:
        return self.said.at if isinstance(self.said, Message) else self.said.said_at

    @property
    def place(self) -> int:
        """Where in its text the answer starts."""
        return self.part[0] if self.part else max(self.said.text.find(self.fact.text[:40]), 0) if self.fact else 0

    @property
    def earlier(self) -> list[Message]:
        """Its thread's first message, and the few just before it."""
        if self.message is None:
            return []
        before = self.talk[: self.talk.index(self.message)]
        opening = [each for each in before[:1] if each.ts == self.message.thread_ts]
        return list(dict.fromkeys(opening + before[-LINES_BEFORE:]))

    def passage(self, question: str, part: tuple[int, int] | None = None) -> str:
        """What the models read of it, or of one part of its text."""
        if self.fact or not self.message:
            return self.fact.passage if self.fact else ""
        message, part = self.message, part or self.part
        context = [Turn(each.author_name, each.text, each.ts == message.thread_ts) for each in self.earlier]
        said = Turn(message.author_name, message.text[slice(*part)] if part else message.text)
        return answer_passage(question, said, message.channel.name, context)


def talks_in(evidence: Evidence) -> dict[Message, list[Message]]:
    """Each chat message's conversation. One that follows straight on from another, after any pause, is read with it."""
    earlier = {later: pk for pk, later in evidence.adjacent}
    ending_in: dict[int | None, list[Message]] = {}
    for talk in (each for each in evidence.conversations if not each[0].document_id):
        is_thread = bool(talk[-1].thread_ts)
        joined = ([] if is_thread else ending_in.pop(earlier.get(talk[0].pk), [])) + talk
        ending_in[joined[-1].pk] = joined
    return {message: talk for talk in ending_in.values() for message in talk}


def share_of(evidence: Evidence, message: Message) -> float:
    """How much of the question it holds, with the rarer words counting for more."""
    held = sum(evidence.weights.get(term, 0) for term in set(index_terms(message.text)))
    return held / max(sum(evidence.weights.values()), 1e-9)


class Candidates:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.talks = evidence, talks_in(evidence)
        self.messages = {message.pk: message for message in self.talks}
        self.ranks = {hit.message.pk: 1 / math.sqrt(place) for place, hit in enumerate(evidence.hits, 1)}
        self.of_facts: dict[Fact, Candidate] = {}

    def of_fact(self, fact: Fact) -> Candidate:
        message = self.messages.get(fact.message_id or 0)
        rank = max(self.ranks.get(pk or 0, 0) for pk in (fact.message_id, fact.proposal_id))
        new = Candidate(message, fact, self.talks[message] if message else [], rank if fact.message_id else TOLD_RANK)
        return self.of_facts.setdefault(fact, new)

    def worth_judging(self) -> list[Candidate]:
        """The best hits, a lone remark with the question's words, and the facts that were found by their subject."""
        evidence = self.evidence
        count = math.ceil(HITS_JUDGED * evidence.actor.workspace.policy.search_breadth)
        ranked = sorted((m for m in self.talks if m.is_statement), key=lambda each: -self.ranks.get(each.pk, 0))
        others = sorted(ranked[count:], key=lambda each: -share_of(evidence, each))
        messages = ranked[:count] + others[:OTHERS_JUDGED]
        stated = Fact.objects.visible_to(evidence.actor).filter(Q(message__in=messages) | Q(proposal__in=messages))
        facts = list(stated.select_related("author", "channel").defer("terms").order_by("anchor"))
        found: list[Candidate] = []
        for message in messages:
            own = [fact for fact in facts if message.pk in (fact.message_id, fact.proposal_id)]
            own.sort(key=lambda fact: -len(evidence.weights.keys() & set(index_terms(fact.text))))
            found += map(self.of_fact, own[:FACTS_OF_A_MESSAGE])
            if not own or len(message.text) > WHOLE_QUOTE:  # a long message says more than its facts
                found.append(Candidate(message, None, self.talks[message], self.ranks.get(message.pk, 0)))
        unmet = [chain for chain in evidence.chains if self.of_facts.keys().isdisjoint(chain.facts)]
        telling = [step.first for chain in unmet for step in chain.standing] + [each.steps[0].first for each in unmet]
        telling = [fact for fact in dict.fromkeys(telling) if not fact.document_id]
        return list(dict.fromkeys([*found, *map(self.of_fact, telling[:FACTS_JUDGED])]))

    def later_like(self, candidate: Candidate, asked: Floats) -> list[Candidate]:
        """A change is often worded unlike the question, so look for later facts on the best candidate's subject."""
        actor, before, vector = self.evidence.actor, self.evidence.before, candidate.subject + asked
        later = narrowed(readable_facts(actor, before), read_query(actor, self.evidence.question, before))
        later = later.filter(said_at__gt=candidate.at, message__document=None)
        near = nearest_facts(later, vector / np.linalg.norm(vector), LATER_FACTS)
        return [self.of_fact(fact) for fact, similarity in near if similarity >= LEAST_SIMILARITY]


def judge(question: str, candidates: list[Candidate]) -> None:
    """The costly step. Raises `ModelUnavailable`."""
    unread = [each for each in candidates if each.odds == UNREAD]
    judged = encoder("answers").log_odds([(question, each.passage(question)) for each in unread])
    for candidate, odds in zip(unread, judged, strict=True):
        candidate.odds = odds


def read_closely(question: str, candidates: list[Candidate]) -> None:
    """Find the sentence of each long message that answers. A value given in passing is lost in the message whole."""
    parts = [
        (each, (words[0].start, words[-1].end))
        for each in candidates
        if each.fact is None and len(each.said.text) > WHOLE_QUOTE
        for words in telling_parts(question, each.said.text)
        if len(words) > SHORTEST_PART
    ]
    judged = encoder("answers").log_odds([(question, each.passage(question, part)) for each, part in parts])
    for odds, (candidate, part) in sorted(zip(judged, parts, strict=True), key=lambda pair: pair[0]):
        candidate.part, candidate.odds = part, max(candidate.odds, odds)


def add_vectors(question: str, candidates: list[Candidate]) -> None:
    facts = Fact.objects.filter(pk__in=[each.fact.pk for each in candidates if each.fact]).exclude(vector=None)
    stored = dict(facts.values_list("pk", "vector"))
    for each in candidates:
        if each.fact and each.fact.pk in stored:
            each.vector = np.array(stored[each.fact.pk], np.float32)
    new = [each for each in candidates if each.vector is None]
    for each, vector in zip(new, encoder("subjects").vectors([each.passage(question) for each in new]), strict=True):
        each.vector = vector
