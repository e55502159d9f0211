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
from memory.search.messages import LEAST_SIMILARITY, finder_for, gather
from memory.search.query import channels_named, read_query
from memory.search.vocabulary import keywords_for
from memory.text.terms import query_terms
from research.deep.pool import Pool
from research.deep.rerank import reread
from research.deep.scores import LEADING, Focus, Weighed, add_ties, centre_of, vectors_of, weigh
from research.glossary.lookup import Definition, whole
from research.questions.plan import Plan

HITS = 30
FOLLOWED = 10
MOST_HOPS = 3
SECONDS_FOR_HOPS = 2.5
MOST_REFERENCES = 12


@dataclass
class Gathered:
    ranked: list[int] = field(default_factory=list)
    """Messages, best first."""
    discussions: list[list[int]] = field(default_factory=list)
    """The best first, each with its messages oldest first."""
    missing: list[str] = field(default_factory=list)
    """The question's names that none of the leading discussions holds."""
    hops: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class Gathering:
    def __init__(
        self, actor: Actor, question: str, plan: Plan, definitions: list[Definition], before: datetime | None
    ) -> None:
        self.actor, self.plan, self.definitions = actor, plan, definitions
        self.query = query = read_query(actor, question, before)
        channels = dict(Channel.objects.visible_to(actor).filter(pk__in=query.channel_ids).values_list("pk", "name"))
        families = {name: family_of(self.aliases(name), channels) for name in self.names}
        self.places = [name for name, family in families.items() if family]
        self.family = set().union(*families.values())
        for name, family in families.items():  # a channel under an old name is named by the new one too
            for pk in family:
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
        """The focus first. Within the channels that are named after a thing, its name tells no message apart."""
        queries = self.plan.queries
        for name in self.places:
            queries = [whole(name).sub("", text) for text in queries]
        queries = [" ".join(text.split()) for text in queries if query_terms(text)] or [self.plan.topic]
        spelled_out = [
            whole(each.term).sub(each.meaning.replace("\\", ""), queries[0])
            for each in self.definitions
            if each.term not in self.places
        ]
        return list(dict.fromkeys(queries + spelled_out))

    def first_hop(self) -> Focus:
        texts, finder = self.sub_queries(), self.pool.finder
        try:
            vectors = current_embedder().embed(texts) if finder.probe else []
        except ModelUnavailable:
            vectors = []
        lists = []
        for place, text in enumerate(texts):
            probe = Probe(finder.probe.model, vectors[place]) if finder.probe and vectors else None
            channel_ids = sorted(self.family) or self.query.channel_ids
            each = Finder(self.query, keywords_for(text, channel_ids), probe).within(channel_ids)
            depth = HITS if place else 2 * HITS
            lists += [each.by_keyword(depth), each.by_meaning(depth)]
        defining = {each.message_id for each in self.definitions if each.message_id}
        self.pool.add(
            [*(each.pk for each in gather(finder, HITS)), *(pk for hits in lists for pk in hits)],
            follow=[*defining, *(pk for hits in lists for pk in hits[: FOLLOWED * len(hits) // HITS + 1])],
        )
        where = f" in {len(self.family)} channels named after {', '.join(self.places)}" if self.family else ""
        self.hops.append(f"{len(texts)} sub-queries{where}: {len(self.pool.found)} messages")
        meanings = " ".join(each.meaning for each in self.definitions if each.term not in self.places)
        name_terms = [{term for alias in self.aliases(name) for term in query_terms(alias)[:1]} for name in self.names]
        return Focus(
            vectors, query_terms(f"{texts[0]} {meanings}"), self.family, name_terms, defining, self.titled_people()
        )

    def titled_people(self) -> set[int]:
        people = Person.objects.visible_to(self.actor).exclude(title="")
        named = [
            title for title in people.values_list("title", flat=True).distinct() if whole(title).search(self.query.text)
        ]
        return set(people.filter(title__in=named).values_list("pk", flat=True))

    def next_hop(self, weighed: Weighed, focus: Focus) -> int:
        """Read the leading discussions to their ends, then look for what they link to and what resembles them."""
        ranked, finder = weighed.best_discussions("first"), self.pool.finder
        ends = [weighed.found[places[end]].candidate.pk for places in ranked[: 5 * LEADING] for end in (0, -1)]
        named = {
            each for places in ranked[: 2 * LEADING] for place in places for each in weighed.found[place].references
        }
        linked = self.naming(sorted(named)[:MOST_REFERENCES])
        alike: list[int] = []
        if finder.probe and focus.vectors:
            vectors = vectors_of(weighed.found, focus)
            for places in ranked[:LEADING]:
                probe = Probe(finder.probe.model, centre_of(vectors[places[:2]]))
                near = replace(finder, probe=probe).within(sorted(self.family) or self.query.channel_ids)
                alike += near.by_meaning(FOLLOWED // 2)
        spoken = self.said_by(self.query.named_people | focus.titled) if len(self.hops) == 1 else []
        new = self.pool.add([], follow=[*ends, *linked, *alike, *spoken])
        self.hops.append(f"Threads, {len(named)} links and tickets, and the people named: {new} more messages")
        return new

    def naming(self, references: list[str]) -> list[int]:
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
            self.query, author_ids=sorted(people), channel_ids=sorted(self.family) or self.query.channel_ids
        )
        theirs = replace(self.pool.finder, query=query)
        return theirs.by_keyword(FOLLOWED // 2) + theirs.by_meaning(FOLLOWED // 2)

    def weighed(self) -> Weighed | None:
        deadline = time.monotonic() + SECONDS_FOR_HOPS
        self.focus = focus = self.first_hop()
        if not self.pool.found:
            return None
        weighed = weigh(self.pool, focus)
        while len(self.hops) < MOST_HOPS and (len(self.hops) == 1 or self.is_thin(weighed)):
            if time.monotonic() > deadline or not self.next_hop(weighed, focus):
                break
            weighed = weigh(self.pool, focus)
        add_ties(weighed, focus)
        return weighed

    def is_thin(self, weighed: Weighed) -> bool:
        """Whether a leading discussion may be cut short, or a name in the question is still unaccounted for."""
        leading = weighed.best_discussions("first")[:LEADING]
        ends = {weighed.found[places[end]].candidate.pk for places in leading for end in (0, -1)}
        return not ends <= self.pool.followed or bool(self.missing(weighed, leading))

    def missing(self, weighed: Weighed, discussions: list[list[int]]) -> list[str]:
        found = [weighed.found[place] for places in discussions for place in places]
        held = frozenset().union(*(each.terms for each in found))
        spoke = {each.candidate.author_id for each in found} & (self.query.named_people | self.focus.titled)
        return [
            name
            for name, terms in zip(self.names, self.focus.name_terms, strict=True)
            if name not in self.places and not terms & held and not spoke
        ]

    def result(self) -> Gathered:
        weighed = self.weighed()
        if weighed is None:
            return Gathered(missing=self.names, hops=self.hops, notices=self.query.notices)
        found, score = weighed.found, weighed.scores("second")
        discussions = [
            places
            for places in weighed.best_discussions("second")
            if weighed.signals["defines"][places[0]]
            or weighed.signals["all_words"][places[0]]
            or any(found[p].candidate.matched or found[p].candidate.similarity >= LEAST_SIMILARITY for p in places)
        ]
        scores = {found[place].candidate.pk: score[place] for each in discussions for place in each}
        return Gathered(
            ranked=reread(self.actor, self.query.text, scores),
            discussions=[[found[place].candidate.pk for place in each] for each in discussions],
            missing=self.missing(weighed, discussions[: 3 * LEADING]),
            hops=self.hops,
            notices=self.query.notices,
        )


def family_of(names: list[str], channels: dict[int, str]) -> set[int]:
    """The channels named after a thing, as #atlas-dev and #bugs-atlas are after Atlas."""
    spellings = [r"[-_.]?".join(map(re.escape, re.findall(r"[^\W_]+", name))) for name in names if len(name) > 2]
    named = re.compile(rf"(?<![^\W_])(?:{'|'.join(filter(None, spellings))})(?![^\W_])", re.IGNORECASE)
    return {pk for pk, name in channels.items() if named.search(name)} if any(spellings) else set()
