"""Search stored history for a plan, and follow threads, links, names and people into further hops."""

import re
import time
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.db.models import Q

from memory.access import Actor
from memory.errors import ModelUnavailable
from memory.models import Channel, Message, Person
from memory.search.candidates import Finder, Probe
from memory.search.embedder import current_embedder
from memory.search.messages import MIN_SIMILARITY, finder_for, gather
from memory.search.query import channels_named, read_query
from memory.search.vocabulary import keywords_for
from memory.text.terms import query_terms
from research.deep.pool import Pool
from research.deep.rerank import rerank
from research.deep.scores import (
    TOP_DISCUSSIONS,
    Focus,
    ScoredPool,
    add_link_features,
    centre_of,
    score_pool,
    vectors_of,
)
from research.glossary.lookup import Definition, term_pattern
from research.questions.plan import Plan

HITS = 30
FOLLOWED = 10
MAX_HOPS = 3
SECONDS_FOR_HOPS = 2.5
MAX_REFERENCES = 12


@dataclass
class DeepResults:
    ranked: list[int] = field(default_factory=list)
    """Messages, best first."""
    discussions: list[list[int]] = field(default_factory=list)
    """The best first, each with its messages oldest first."""
    missing: list[str] = field(default_factory=list)
    """The question's names that none of the top discussions holds."""
    hops: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class DeepSearch:
    def __init__(
        self, actor: Actor, question: str, plan: Plan, definitions: list[Definition], before: datetime | None
    ) -> None:
        self.actor = actor
        self.plan = plan
        self.definitions = definitions
        self.query = query = read_query(actor, question, before)
        channels = dict(Channel.objects.visible_to(actor).filter(pk__in=query.channel_ids).values_list("pk", "name"))
        channels_by_name = {name: channels_named_after(self.aliases(name), channels) for name in self.names}
        # The names in the question that channels are named after, and those channels.
        self.channel_topics = [name for name, ids in channels_by_name.items() if ids]
        self.topic_channels = set().union(*channels_by_name.values())
        for name, ids in channels_by_name.items():  # a channel under an old name is named by the new one too
            for pk in ids:
                query.channel_terms[pk] = query.channel_terms[pk] | set(query_terms(name))
        query.named_channels = channels_named(query.channel_terms)
        self.pool = Pool(actor, finder_for(query))
        self.hops: list[str] = []

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.plan.names, *(each.term for each in self.definitions)]))

    def aliases(self, name: str) -> list[str]:
        return [name, *(each.meaning for each in self.definitions if each.term.casefold() == name.casefold())]

    def sub_queries(self) -> list[str]:
        """The main query comes first. A name is left out if the search is limited to the channels named after it."""
        queries = self.plan.queries
        for name in self.channel_topics:
            queries = [term_pattern(name).sub("", text) for text in queries]
        queries = [" ".join(text.split()) for text in queries if query_terms(text)] or [self.plan.topic]
        spelled_out = [
            term_pattern(each.term).sub(each.meaning.replace("\\", ""), queries[0])
            for each in self.definitions
            if each.term not in self.channel_topics
        ]
        return list(dict.fromkeys(queries + spelled_out))

    def first_hop(self) -> Focus:
        texts = self.sub_queries()
        finder = self.pool.finder
        try:
            vectors = current_embedder().embed(texts) if finder.probe else []
        except ModelUnavailable:
            vectors = []
        lists = []
        for index, text in enumerate(texts):
            probe = Probe(finder.probe.model, vectors[index]) if finder.probe and vectors else None
            channel_ids = sorted(self.topic_channels) or self.query.channel_ids
            each = Finder(self.query, keywords_for(text, channel_ids), probe).within(channel_ids)
            depth = HITS if index else 2 * HITS
            lists += [each.by_keyword(depth), each.by_meaning(depth)]
        defining = {each.message_id for each in self.definitions if each.message_id}
        self.pool.add(
            [*(each.pk for each in gather(finder, HITS)), *(pk for hits in lists for pk in hits)],
            follow=[*defining, *(pk for hits in lists for pk in hits[: FOLLOWED * len(hits) // HITS + 1])],
        )
        where = f" in the channels named after {', '.join(self.channel_topics)}" if self.topic_channels else ""
        searches = f"{len(texts)} searches" if len(texts) > 1 else "One search"
        self.hops.append(f"{searches}{where} found {len(self.pool.found)} messages")
        meanings = " ".join(each.meaning for each in self.definitions if each.term not in self.channel_topics)
        name_terms = [{term for alias in self.aliases(name) for term in query_terms(alias)[:1]} for name in self.names]
        return Focus(
            vectors,
            query_terms(f"{texts[0]} {meanings}"),
            self.topic_channels,
            name_terms,
            defining,
            self.titled_people(),
        )

    def titled_people(self) -> set[int]:
        people = Person.objects.visible_to(self.actor).exclude(title="")
        named = [
            title
            for title in people.values_list("title", flat=True).distinct()
            if term_pattern(title).search(self.query.text)
        ]
        return set(people.filter(title__in=named).values_list("pk", flat=True))

    def next_hop(self, scored: ScoredPool, focus: Focus) -> int:
        """Read the top discussions to their ends, then look for what they link to and what resembles them."""
        ranked = scored.best_discussions("first")
        finder = self.pool.finder
        ends = [scored.found[indexes[end]].candidate.pk for indexes in ranked[: 5 * TOP_DISCUSSIONS] for end in (0, -1)]
        named = {
            each
            for indexes in ranked[: 2 * TOP_DISCUSSIONS]
            for index in indexes
            for each in scored.found[index].references
        }
        linked = self.messages_naming(sorted(named)[:MAX_REFERENCES])
        alike: list[int] = []
        if finder.probe and focus.vectors:
            vectors = vectors_of(scored.found, focus)
            for indexes in ranked[:TOP_DISCUSSIONS]:
                probe = Probe(finder.probe.model, centre_of(vectors[indexes[:2]]))
                near = replace(finder, probe=probe).within(sorted(self.topic_channels) or self.query.channel_ids)
                alike += near.by_meaning(FOLLOWED // 2)
        spoken = self.said_by(self.query.named_people | focus.titled) if len(self.hops) == 1 else []
        new = self.pool.add([], follow=[*ends, *linked, *alike, *spoken])
        self.hops.append(f"Their threads, links, tickets and people led to {new} more")
        return new

    def messages_naming(self, references: list[str]) -> list[int]:
        """The messages that name these links and tickets."""
        condition = Q()
        for reference in references:
            channel_id, _, number = reference.partition("#")
            if channel_id.isdigit():
                condition |= Q(channel=int(channel_id), terms__contains=[number])
            elif "://" in reference:  # its terms let the index find it
                condition |= Q(terms__contains=query_terms(reference)[-3:], links__contains=[reference])
            else:
                condition |= Q(terms__contains=[reference.lower()])
        messages = Message.objects.visible_to(self.actor).filter(condition).order_by("-at")
        return list(messages.values_list("pk", flat=True)[:HITS]) if references else []

    def said_by(self, people: set[int]) -> list[int]:
        if not people or self.query.author_ids is not None:
            return []
        query = replace(
            self.query, author_ids=sorted(people), channel_ids=sorted(self.topic_channels) or self.query.channel_ids
        )
        theirs = replace(self.pool.finder, query=query)
        return theirs.by_keyword(FOLLOWED // 2) + theirs.by_meaning(FOLLOWED // 2)

    def scored_pool(self) -> ScoredPool | None:
        deadline = time.monotonic() + SECONDS_FOR_HOPS
        self.focus = focus = self.first_hop()
        if not self.pool.found:
            return None
        scored = score_pool(self.pool, focus)
        while len(self.hops) < MAX_HOPS and (len(self.hops) == 1 or self.needs_another_hop(scored)):
            if time.monotonic() > deadline or not self.next_hop(scored, focus):
                break
            scored = score_pool(self.pool, focus)
        add_link_features(scored, focus)
        return scored

    def needs_another_hop(self, scored: ScoredPool) -> bool:
        """Whether a top discussion may be cut short, or a name in the question is still unaccounted for."""
        top = scored.best_discussions("first")[:TOP_DISCUSSIONS]
        ends = {scored.found[indexes[end]].candidate.pk for indexes in top for end in (0, -1)}
        return not ends <= self.pool.followed or bool(self.missing(scored, top))

    def missing(self, scored: ScoredPool, discussions: list[list[int]]) -> list[str]:
        found = [scored.found[index] for indexes in discussions for index in indexes]
        held = frozenset().union(*(each.terms for each in found))
        spoke = {each.candidate.author_id for each in found} & (self.query.named_people | self.focus.titled)
        return [
            name
            for name, terms in zip(self.names, self.focus.name_terms, strict=True)
            if name not in self.channel_topics and not terms & held and not spoke
        ]

    def result(self) -> DeepResults:
        scored = self.scored_pool()
        if scored is None:
            return DeepResults(missing=self.names, hops=self.hops, notices=self.query.notices)
        found = scored.found
        score = scored.scores("second")
        discussions = [
            indexes
            for indexes in scored.best_discussions("second")
            if scored.features["defines"][indexes[0]]
            or scored.features["all_words"][indexes[0]]
            or any(found[p].candidate.matched or found[p].candidate.similarity >= MIN_SIMILARITY for p in indexes)
        ]
        scores = {found[index].candidate.pk: score[index] for each in discussions for index in each}
        return DeepResults(
            ranked=rerank(self.actor, self.query.text, scores),
            discussions=[[found[index].candidate.pk for index in each] for each in discussions],
            missing=self.missing(scored, discussions[: 3 * TOP_DISCUSSIONS]),
            hops=self.hops,
            notices=self.query.notices,
        )


def channels_named_after(names: list[str], channels: dict[int, str]) -> set[int]:
    """The channels named after a thing, as #atlas-dev and #bugs-atlas are after Atlas."""
    spellings = [r"[-_.]?".join(map(re.escape, re.findall(r"[^\W_]+", name))) for name in names if len(name) > 2]
    named = re.compile(rf"(?<![^\W_])(?:{'|'.join(filter(None, spellings))})(?![^\W_])", re.IGNORECASE)
    return {pk for pk, name in channels.items() if named.search(name)} if any(spellings) else set()
