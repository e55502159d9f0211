"""Hybrid search over the messages that a reader may see."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from memory.access import Actor
from memory.errors import InvalidInput, ModelUnavailable
from memory.models import Message
from memory.models.messages import visible_messages
from memory.search.candidates import HITS, Candidate, Finder, Probe
from memory.search.embedder import LocalEmbedder, current_embedder
from memory.search.nonsense import is_nonsense
from memory.search.query import Query, read_query
from memory.search.ranking import features, scores
from memory.search.vocabulary import keywords_for
from memory.sql.conditions import rows_where
from memory.sql.objects import Loader
from memory.sql.statements import id_array

MAX_RESULTS = 200
SEEDS = 16
POINTED_AT, CHANNEL_HITS = 0.6, HITS // 4
# With no word in common in its whole conversation, a message this unlike the query is no result at all.
MIN_SIMILARITY = 0.2
# Nonsense is about that like any short message, so a query of words that nobody has used needs more.
MIN_SIMILARITY_ALONE = 0.35
WITH_SOURCES = Loader(Message, ["channel", "author", "document"], deferred=["terms"])


@dataclass(frozen=True)
class Hit:
    message: Message
    score: float


class Ranked(NamedTuple):
    pk: int
    score: float
    own_match: float
    """How well its own words match, whatever was said around it."""
    terms: list[str]


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    notices: list[str]


def search_messages(*, actor: Actor, text: str, limit: int = 10, before: datetime | None = None) -> Results:
    """Search by words and meaning. `text` may hold `in:`, `from:`, `before:` and `after:` filters."""
    if not 1 <= limit <= MAX_RESULTS:
        raise InvalidInput(f"The limit must be from 1 to {MAX_RESULTS}.")
    return results_of(actor, finder_for(read_query(actor, text, before)), limit)


def results_of(actor: Actor, finder: Finder, limit: int) -> Results:
    ranked = [(each.pk, each.score) for each in rank(finder, limit)[:limit]]
    messages = load_messages(actor, [pk for pk, _ in ranked])
    return Results([Hit(messages[pk], score) for pk, score in ranked if pk in messages], finder.query.notices)


def load_messages(actor: Actor, ids: Iterable[int]) -> dict[int, Message]:
    """Those that the actor may see, with all that it takes to cite them."""
    visible = rows_where(Message, visible_messages(actor))
    messages = WITH_SOURCES.load(visible, "t0.id = ANY(%(ids)s::bigint[])", ids=id_array(ids))
    for channel in {message.channel_id: message.channel for message in messages}.values():
        channel.workspace = actor.workspace  # for the permalinks
    return {message.pk: message for message in messages}


def finder_for(query: Query) -> Finder:
    keywords = keywords_for(query.text, query.channel_ids)
    try:
        embedder = current_embedder()
        if query.exposure > embedder.clearance:
            raise ModelUnavailable("The embedding endpoint may not read a question that was asked here.")
        if not keywords.counts and isinstance(embedder, LocalEmbedder) and is_nonsense(query.text, embedder.tokens_of):
            return Finder(query, keywords, None)
        probe = Probe(embedder.name, embedder.embed([query.text])[0])
    except ModelUnavailable as error:
        probe = None
        query.notices.append(f"{error} Searching by keyword only.")
    return Finder(query, keywords, probe)


def channels_pointed_at(finder: Finder) -> set[int]:
    """Those that the query names, or that are known for its words; but none if that is all of them."""
    scores = finder.query.named_channels, finder.keywords.channel_shares
    found = {pk for pk in finder.query.channel_ids if any(each.get(pk, 0) > POINTED_AT for each in scores)}
    return found if len(found) < len(finder.query.channel_ids) else set()


def gather(finder: Finder, limit: int) -> list[Candidate]:
    """The best hits by keyword and by meaning, a few more from the channels that it points at, and their neighbours."""
    depth, channels = max(limit, HITS), channels_pointed_at(finder)
    matches = finder.keyword_matches() if channels and finder.keywords.rare else finder.keyword_matches(depth)
    lists = [[pk for pk, _ in matches[:depth]], finder.by_meaning(depth)]
    if channels:
        narrower = finder.within(sorted(channels))
        if finder.keywords.rare:  # then every match is at hand
            lists.append([pk for pk, channel in matches if channel in channels][:CHANNEL_HITS])
        else:
            lists.append(narrower.by_keyword(CHANNEL_HITS))
        lists.append(narrower.by_meaning(CHANNEL_HITS))
    return finder.describe([pk for hits in lists for pk in hits], [pk for hits in lists for pk in hits[:SEEDS]])


def rank(finder: Finder, limit: int) -> list[Ranked]:
    """Every candidate that bears on the query, best first. With filters alone, the latest messages."""
    if not finder.query.text:
        return [Ranked(pk, 0, 0, []) for pk in finder.latest(limit)]
    if not (candidates := gather(finder, limit)):
        return []
    found = features(candidates, finder.query, finder.keywords)
    own = found["words"] + found["all_words"] + found["meaning"]
    least = MIN_SIMILARITY if finder.keywords.counts else MIN_SIMILARITY_ALONE
    columns = (scores(found).tolist(), own.tolist(), found["words_nearby"].tolist())
    scored = [
        (score, each.at, Ranked(each.pk, score, match, each.matched))
        for each, score, match, words in zip(candidates, *columns, strict=True)
        if words or each.similarity >= least
    ]
    return [ranked for _, _, ranked in sorted(scored, reverse=True)]
