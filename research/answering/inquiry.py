"""Gather the statements that may answer a question, and weigh each one."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

import numpy as np
from django.db.models import Q

from memory.access import Actor
from memory.capture.messages import read_messages, read_parts
from memory.capture.storing import is_worth_reading
from memory.capture.values import NAMES, ValueType, same_value
from memory.models import Fact, Message
from memory.neural.checkpoint import Floats
from memory.neural.encoders import encoder
from memory.search.facts import narrowed, shares_of_words, similarities
from memory.search.messages import Hit, finder_for, results_of
from memory.search.query import read_query
from memory.search.terms import index_terms
from memory.timeline.reading import bare_chains_of, with_sources
from research.answering.parts import nearest_part
from research.answering.signals import Question, Signals, statement_signals

MESSAGES = 14
FACTS = 12
FACTS_BY_KEYWORD = 4
FURTHER_FACTS = 8
MESSAGES_READ_CLOSELY = 6


@dataclass(eq=False)
class Evidence:
    fact: Fact
    passage: str
    """What the models read: the fact's own passage, or only the part of it that bears on the question."""
    vector: Floats
    signals: Signals

    @cached_property
    def terms(self) -> set[str]:
        return set(index_terms(self.fact.text))


class Inquiry:
    """One question's search for evidence. Raises `ModelUnavailable`."""

    def __init__(self, actor: Actor, question: str, before: datetime | None) -> None:
        query = read_query(actor, question, before)
        self.actor, self.before, self.question = actor, before, query.text or question
        self.visible = Fact.objects.visible_to(actor).filter(**({"said_at__lt": before} if before else {}))
        self.facts = narrowed(self.visible, query)
        finder = finder_for(query)
        self.results = results_of(actor, finder, self.widened(MESSAGES))
        self.asked = Question.of(self.question, finder.keywords)
        self.loaded: dict[UUID, Fact] = {}
        self.found: dict[tuple[UUID, str], Evidence] = {}
        self.chained: list[Fact] = []
        """The stored chain of the statement last followed."""
        self.parts_read: set[tuple[int, str]] = set()

    def widened(self, count: int) -> int:
        return math.ceil(count * self.actor.workspace.policy.search_breadth)

    @property
    def hits(self) -> list[Hit]:
        return self.results.hits

    @cached_property
    def vector(self) -> Floats:
        return encoder("subjects").vectors([self.question])[0]

    def first_pass(self) -> None:
        messages = [hit.message for hit in self.hits]
        stated = self.facts.filter(Q(message__in=messages) | Q(proposal__in=messages)).values_list("pk", flat=True)
        near = similarities(self.facts, self.vector, self.widened(FACTS))
        remembered = shares_of_words(self.facts.filter(message=None), self.question, FACTS_BY_KEYWORD)
        stored = self.load([*stated, *near, *remembered])
        captured = {pk for fact in stored for pk in (fact.message_id, fact.proposal_id)}
        missed = read_messages([each for each in messages if each.pk not in captured and is_worth_reading(each)])
        self.add(stored + [statement.fact for statements in missed.values() for statement in statements])
        self.read_closely(messages[:MESSAGES_READ_CLOSELY], self.asked.share_of, self.asked.types)

    def follow(self, lead: Evidence) -> None:
        """A change is often worded unlike the question, so look again from the best statement's own subject."""
        chains = bare_chains_of(self.actor, self.visible, [lead.fact.pk])
        self.chained = [fact for chain in chains for fact in chain.facts]
        linked = self.facts.filter(pk__in=[fact.pk for fact in self.chained]).order_by("-said_at")[:FURTHER_FACTS]
        nearby = similarities(self.facts, lead.vector + self.vector, FURTHER_FACTS)
        self.add(self.load([*linked.values_list("pk", flat=True), *nearby]))
        closest = sorted(self.found.values(), key=lambda each: -float(each.vector @ (lead.vector + self.vector)))
        messages = dict.fromkeys(
            each.fact.message for each in closest if each.fact.message_id != lead.fact.message_id and each.fact.message
        )
        self.read_closely(
            [each for each in messages if each][:MESSAGES_READ_CLOSELY],
            lambda terms: max(self.asked.share_of(terms), len(terms & lead.terms) / max(len(lead.terms), 1)),
            {ValueType(lead.fact.value_type or ValueType.NAME)} - NAMES,
        )

    def read_closely(
        self, messages: list[Message], share_of: Callable[[set[str]], float], types: set[ValueType]
    ) -> None:
        parts = []
        for message in messages:
            if message.state == Message.State.LIVE and is_worth_reading(message):
                part = nearest_part(message, share_of, types)
                if part and (message.pk, part) not in self.parts_read:
                    self.parts_read.add((message.pk, part))
                    parts.append((message, part))
        known = [each.fact for each in self.found.values()]
        facts = [statement.fact for statement in read_parts(parts)]
        # Where the part gives a value that capture took too, the stored fact stands for it, with its rulings.
        same = [
            next((k for k in known if k.message_id == f.message_id and same_value(k.value_key, f.value_key)), f)
            for f in facts
        ]
        self.add(same, [fact.passage for fact in facts])

    def load(self, ids: list[UUID]) -> list[Fact]:
        """Facts with their sources. That is the costliest query here, so each is loaded once."""
        if missing := set(ids) - self.loaded.keys():
            self.loaded |= with_sources(self.visible).in_bulk(missing)
        return [self.loaded[pk] for pk in dict.fromkeys(ids) if pk in self.loaded]

    def add(self, facts: list[Fact], parts: list[str] | None = None) -> None:
        keys = zip(facts, parts or [fact.passage for fact in facts], strict=True)
        new = {
            (fact.pk, passage): fact
            for fact, passage in keys
            if fact.confidence and (fact.pk, passage) not in self.found
        }
        stored = Fact.objects.filter(pk__in=[pk for pk, _ in new]).exclude(vector=None)
        vectors = {text: np.array(vector, np.float32) for text, vector in stored.values_list("passage", "vector")}
        unplaced = list({passage for _, passage in new} - vectors.keys())
        vectors |= zip(unplaced, encoder("subjects").vectors(unplaced), strict=True)
        for (pk, passage), fact in new.items():
            signals = statement_signals(self.asked, fact, passage) | self.search_signals(fact)
            signals |= {"subject": float(vectors[passage] @ self.vector), "part": parts is not None}
            self.found[pk, passage] = Evidence(fact, passage, vectors[passage], signals)

    def search_signals(self, fact: Fact) -> Signals:
        """How search ranked the statement's message. One with no message counts as a good hit."""
        place = 2 if fact.message_id is None else 2 * MESSAGES
        sources = (fact.message_id, fact.proposal_id)
        place = next((number for number, hit in enumerate(self.hits, 1) if hit.message.pk in sources), place)
        scores = [hit.score for hit in self.hits] or [0]
        behind = scores[0] - scores[min(place, len(scores)) - 1] + 0.5 * (place > MESSAGES)
        return {"found": 1 / math.sqrt(place), "behind_best_hit": behind}

    def judge(self, evidence: Iterable[Evidence]) -> None:
        """The costly step, so callers spend it on few."""
        new = [each for each in evidence if "judge" not in each.signals]
        judged = encoder("answers").log_odds([(self.question, each.passage) for each in new])
        for each, odds in zip(new, judged, strict=True):
            each.signals["judge"] = odds
