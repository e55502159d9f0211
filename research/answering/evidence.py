"""The evidence for a question, built in one way for every route and every reader."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import numpy as np

from memory.access import Actor
from memory.conversations.excerpts import excerpt, wording_before
from memory.conversations.grouping import grouped
from memory.models import Channel, Fact, Message
from memory.models.exposure import Exposure, exposure_of_channel
from memory.models.facts import visible_facts
from memory.models.messages import visible_messages
from memory.search.candidates import Finder, Probe
from memory.search.facts import query_filters, relevance_of
from memory.search.messages import Hit, finder_for, load_messages, rank
from memory.search.query import MAX_CHARACTERS, Query, read_query
from memory.sql.conditions import rows_where
from memory.sql.statements import fetch_rows, id_array
from memory.timeline.chain import Chain
from memory.timeline.selectors import chains_of
from research.answering.selection import Selection, best

USUAL_CHARACTERS = 13_000
HITS = 60
WHOLE_HITS = 4
HITS_WITH_TIMELINES = 8
FACTS = 4
LATEST_STEPS = 8
LONE_HITS, LONE_WEIGHT = 20, 0.5
RARE_TERMS, RARE_UP_TO, RARE_HITS, RARE_WEIGHT = 3, 40, 4, 0.4
HITS_FOLLOWED, LATER_HITS, LATER_WEIGHT = 2, 8, 0.3
TIMELINE_WORTH = 0.5
SEEN_SHARE = 0.4
# Characters shown of a long message: one of the best hits, any other hit, and the talk around them.
LONGEST_BEST, LONGEST_HIT, LONGEST_CONTEXT = 1100, 380, 240
LONGEST_PASSAGE = 2000


@dataclass
class Evidence:
    """It holds only what the actor may see, and only what had been said before `before`."""

    actor: Actor
    question: str
    query: Query
    before: datetime | None
    hits: list[Hit]
    """Best first. Not all of them fit into `conversations`."""
    conversations: list[list[Message]]
    """In time order."""
    excerpts: dict[int, str]
    """What is shown of each message in `conversations`."""
    adjacent: set[tuple[int, int]]
    """Pairs of messages with nothing between them."""
    chains: list[Chain]
    """The whole timelines of the facts among the best hits, with people's corrections and rulings."""
    weights: dict[str, float]
    """How telling each of the question's terms is."""
    notices: list[str] = field(default_factory=list)
    later: list[Message] = field(default_factory=list)
    """For each of the best hits, the later message that is most like it."""

    @property
    def messages(self) -> list[Message]:
        return [message for conversation in self.conversations for message in conversation]

    @property
    def facts(self) -> list[Fact]:
        return [fact for chain in self.chains for fact in chain.facts]


class EvidenceBuilder:
    """Collects leads from searches and from messages at hand, then cuts them to a size."""

    def __init__(self, actor: Actor, question: str, before: datetime | None = None, asked_in: str = "") -> None:
        """`asked_in` names the message that asked, which is no evidence."""
        self.actor, self.question, self.asked_in = actor, question, asked_in
        self.query = read_query(actor, question[:MAX_CHARACTERS], before)
        self.before = self.query.before
        self.selection = Selection(self.before)
        self.scores: dict[int, float] = {}
        self.first: list[int] = []
        """The messages that are shown whatever their length."""
        self.weights: dict[str, float] = {}
        self.fact_texts: list[str] = []
        self.seen: set[int] = set()
        self.later: list[int] = []
        self.finder: Finder | None = None
        """Of the first search."""

    def for_another_round(self, seen: Iterable[int]) -> "EvidenceBuilder":
        """One with no leads yet, which gives little room to the messages that the reader has `seen`."""
        builder = EvidenceBuilder(self.actor, self.question, self.before, self.asked_in)
        builder.seen, builder.weights, builder.fact_texts = set(seen), self.weights, self.fact_texts[:1]
        builder.later = self.later
        return builder

    @cached_property
    def asking_ids(self) -> set[int]:
        channel, _, ts = self.asked_in.partition("/")
        if not ts:
            return set()
        asking = Message.objects.visible_to(self.actor).filter(channel__slack_id=channel, ts=ts)
        return set(asking.values_list("pk", flat=True))

    def search(self, text: str = "", weight: float = 1, *, whole: int = WHOLE_HITS) -> None:
        """Search for the question, or for other words within the question's filters."""
        query = self.query
        if text:
            own = read_query(self.actor, text[:MAX_CHARACTERS], self.before)
            query = replace(own, channel_ids=query.channel_ids, author_ids=query.author_ids, after=query.after)
        finder, limit = finder_for(query), round(HITS * self.actor.workspace.policy.search_breadth)
        self.finder = self.finder or finder
        self.weights = finder.keywords.weights | self.weights
        self.fact_texts.append(query.text)
        ranked = [each for each in rank(finder, limit) if each.pk not in self.asking_ids]
        self.add({each.pk: each.score for each in ranked[:limit]}, weight, whole=whole)
        # Ranking favours conversations that match throughout, which buries a lone remark in talk of other things.
        alone = [each.pk for each in sorted(ranked, key=lambda each: -each.own_match)[:LONE_HITS]]
        self.selection.add(alone, weight * LONE_WEIGHT, leading=LONE_HITS // 3)
        # A ticket, version or name that few messages hold must count, however little else of them matches.
        for term, count in list(finder.keywords.counts.items())[:RARE_TERMS]:
            if count <= RARE_UP_TO:
                self.selection.add([each.pk for each in ranked if term in each.terms][:RARE_HITS], weight * RARE_WEIGHT)

    def add(self, scores: dict[int, float], weight: float = 1, *, whole: int = WHOLE_HITS) -> None:
        """Take in messages, best first. The first `whole` are sure to be shown."""
        ranked = [pk for pk in scores if pk not in self.asking_ids]
        self.scores |= {pk: scores[pk] for pk in ranked if pk not in self.scores}
        self.first += ranked[:whole]
        self.selection.add(ranked, weight)

    def search_later(self) -> None:
        """A change is often worded unlike the question, so look for what came later and resembles the best hits."""
        if self.finder is None or (probe := self.finder.probe) is None:
            return
        followed = fetch_rows(
            """SELECT vector::real[], at FROM memory_embedding JOIN memory_message ON id = message_id
               WHERE message_id = ANY(%(ids)s::bigint[]) AND model = %(model)s ORDER BY at""",
            {"ids": id_array(list(self.scores)[:HITS_FOLLOWED]), "model": probe.model},
        )
        for vector, at in followed:
            both = Probe(probe.model, probe.vector + np.array(vector, np.float32))
            later = replace(self.finder, query=replace(self.query, after=at), probe=both).by_meaning(LATER_HITS)
            self.selection.add([pk for pk in later if pk not in self.asking_ids], LATER_WEIGHT, leading=0)
            self.later += later[:1]

    def timelines(self) -> list[Chain]:
        visible = rows_where(Fact, visible_facts(self.actor) & query_filters(self.query))
        stated = fetch_rows(
            f"""SELECT id FROM {visible.sql} fact
                WHERE message_id = ANY(%(ids)s::bigint[]) OR proposal_id = ANY(%(ids)s::bigint[])""",
            visible.parameters | {"ids": id_array([*self.first, *list(self.scores)[:HITS_WITH_TIMELINES]])},
        )
        wanted = [pk for (pk,) in stated]
        for text in self.fact_texts:
            scores = relevance_of(visible, text, FACTS)
            wanted += sorted(scores, key=lambda pk: -scores[pk])[:FACTS]
        return chains_of(self.actor, wanted, before=self.before)

    def build(self, characters: int = USUAL_CHARACTERS, clearance: Exposure = Exposure.SLACK_ONLY) -> Evidence:
        """Messages held more closely than `clearance` take no room. They stay among the hits and timelines."""
        chains, worth = self.timelines(), self.selection.worth()
        for chain in chains:
            steps = dict.fromkeys([*chain.steps[:1], *chain.steps[-LATEST_STEPS:]])
            for pk in message_ids(fact for step in steps for fact in (step.first, step.facts[-1])):
                worth[pk] += TIMELINE_WORTH
        for pk in self.seen & worth.keys():
            worth[pk] *= SEEN_SHARE
        standing = message_ids(step.first for chain in chains if chain.steps[1:] for step in chain.standing)
        lengths = self.shown_lengths(worth.keys() - self.asking_ids, clearance)
        chosen = best(worth, lengths, characters, [*self.first[:1], *standing, *self.first])
        rows = load_messages(self.actor, {*chosen, *self.scores, *self.later})
        if self.before:
            rows = {pk: message for pk, message in rows.items() if message.at < self.before}
            for message in rows.values():
                message.text = wording_before(message, self.before)
        shown = [rows[pk] for pk in chosen if pk in rows]
        return Evidence(
            actor=self.actor,
            question=self.question,
            query=self.query,
            before=self.before,
            hits=[Hit(rows[pk], score) for pk, score in self.scores.items() if pk in rows],
            conversations=grouped(shown),
            excerpts={
                each.pk: excerpt(each.body, self.weights, self.longest(each.pk, each.document_id)) for each in shown
            },
            adjacent=self.selection.adjacent,
            chains=chains,
            weights=self.weights,
            later=[rows[pk] for pk in self.later if pk in rows and pk not in self.asking_ids],
            notices=list(dict.fromkeys(self.query.notices)),
        )

    def shown_lengths(self, ids: Iterable[int], clearance: Exposure) -> dict[int, int]:
        """How many characters each message would take, oldest first. Those that may not be shown are left out."""
        visible = rows_where(Message, visible_messages(self.actor))
        rows = fetch_rows(
            f"""SELECT id, channel_id, document_id, length(text) - length(section) FROM {visible.sql} message
                WHERE id = ANY(%(ids)s::bigint[]) AND at < coalesce(%(before)s, 'infinity'::timestamptz)
                ORDER BY at, ts""",
            visible.parameters | {"ids": id_array(ids), "before": self.before},
        )
        closed: set[int] = set()
        if clearance < max(Exposure):
            channels = Channel.objects.filter(pk__in={channel for _, channel, _, _ in rows})
            closed = {each.pk for each in channels if exposure_of_channel(each) > clearance}
        return {
            pk: min(length, self.longest(pk, document))
            for pk, channel, document, length in rows
            if length and channel not in closed
        }

    def longest(self, pk: int, document_id: int | None) -> int:
        if document_id:  # a list or a row means little in part
            return LONGEST_PASSAGE if pk in self.scores else LONGEST_HIT
        return LONGEST_BEST if pk in self.first else LONGEST_HIT if pk in self.scores else LONGEST_CONTEXT


def message_ids(facts: Iterable[Fact]) -> Sequence[int]:
    return [pk for fact in facts for pk in (fact.message_id, fact.proposal_id) if pk]


def searched(actor: Actor, question: str, before: datetime | None = None, asked_in: str = "") -> EvidenceBuilder:
    builder = EvidenceBuilder(actor, question, before, asked_in)
    builder.search()
    builder.search_later()
    return builder
