"""Score each message by its own match and by its whole discussion. `research.training.deep` fits the weights."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from memory.neural.checkpoint import Floats
from memory.search.ranking import Column, scores
from memory.search.ranking import features as search_features
from research.deep.pool import Found, Pool

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text())
TOP_DISCUSSIONS = 3
LINK_FEATURES = ("tied", "alike", "opens_alike", "same_channel", "close_in_time", "same_people")
# A link that turns up in more discussions than this is a signature or a home page, and ties nothing together.
MAX_SHARING = 4


@dataclass
class Focus:
    """What the question is about, once the names that only say where to look are set aside."""

    vectors: list[Floats]
    """Of the main query, then of each sub-query. Empty with no embedder."""
    terms: list[str]
    topic_channels: set[int] = field(default_factory=set)
    """The channels that are named after something in the question."""
    name_terms: list[set[str]] = field(default_factory=list)
    """For each name in the question, its terms and those of its other names."""
    defining: set[int] = field(default_factory=set)
    """The messages that the glossary drew on."""
    titled: set[int] = field(default_factory=set)
    """The people whose job title the question names."""


@dataclass
class ScoredPool:
    found: list[Found]
    discussions: list[list[int]]
    """Each as indexes into `found`, oldest first."""
    features: dict[str, Column]
    """For each feature, its value for every message of `found`."""

    def scores(self, stage: str) -> Column:
        weights = WEIGHTS[stage]
        if unknown := weights.keys() ^ self.features.keys():
            raise LookupError(f"The {stage} stage's features and weights differ in: {', '.join(sorted(unknown))}.")
        return np.sum([weight * self.features[name] for name, weight in weights.items()], axis=0)

    def best_discussions(self, stage: str) -> list[list[int]]:
        score = self.scores(stage)
        return sorted(self.discussions, key=lambda indexes: -score[indexes].max())


def score_pool(pool: Pool, focus: Focus) -> ScoredPool:
    found, discussions = pool.grouped()
    candidates = [each.candidate for each in found]
    plain = scores(search_features(candidates, pool.finder.query, pool.finder.keywords))
    plain = (plain - plain.max()) / 4
    in_topic_channel = np.array([each.channel_id in focus.topic_channels for each in candidates], dtype=float)
    similar = vectors_of(found, focus) @ np.array(focus.vectors).T if focus.vectors else np.zeros((len(found), 1))
    similar = similar.clip(0) / similar.max(axis=0).clip(0.3)
    discussion_terms = [frozenset().union(*(found[index].terms for index in indexes)) for indexes in discussions]
    rarity = {
        term: math.log(1 + len(discussion_terms) / (1 + sum(term in terms for terms in discussion_terms)))
        for term in focus.terms
    }
    total = max(sum(rarity.values()), 1e-9)
    words = np.array([sum(rarity[term] for term in each.terms & rarity.keys()) / total for each in found])
    columns: dict[str, Column] = defaultdict(lambda: np.zeros(len(found)))
    columns.update(plain=plain, plain_peak=np.exp(2 * plain), meaning=similar[:, 0], words=words)
    for indexes, terms in zip(discussions, discussion_terms, strict=True):
        authors = {candidates[index].author_id for index in indexes}
        of_discussion = {
            "best_plain": plain[indexes].max(),
            "mean_plain": plain[indexes].mean(),
            "best_meaning": similar[indexes, 0].max(),
            "mean_meaning": similar[indexes, 0].sum() / (len(indexes) + 1),
            "opening_meaning": similar[indexes[:2], 0].max(),
            "every_query": similar[indexes].max(axis=0).mean(),
            "best_words": words[indexes].max(),
            "opening_words": words[indexes[:2]].max(),
            "mean_words": words[indexes].sum() / (len(indexes) + 1),
            "all_words": sum(rarity[term] for term in terms & rarity.keys()) / total,
            "names": sum(bool(terms & names) for names in focus.name_terms) / max(len(focus.name_terms), 1),
            "defines": any(candidates[index].pk in focus.defining for index in indexes),
            "named_person": bool(authors & pool.finder.query.named_people),
            "titled_person": bool(authors & focus.titled),
            "size": math.log(len(indexes)) / 3,
        }
        for name, value in of_discussion.items():
            columns[name][indexes] = value
    # A question that names the topic of some channels is about whole discussions more than about single messages.
    for name in ("plain", "every_query"):
        columns[f"family_{name}"] = in_topic_channel * columns[name]
    return ScoredPool(found, discussions, dict(columns))


def vectors_of(found: list[Found], focus: Focus) -> Floats:
    blank = np.zeros_like(focus.vectors[0])
    return np.array([blank if each.vector is None else each.vector for each in found])


def centre_of(vectors: Floats) -> Floats:
    total: Floats = vectors.sum(axis=0)
    return total / np.float32(max(float(np.linalg.norm(total)), 1e-6))


def add_link_features(scored: ScoredPool, focus: Focus) -> None:
    """Add the second stage's features: how each discussion is linked to the best ones of the first stage."""
    found = scored.found
    ranked = scored.best_discussions("first")
    first = scored.scores("first")
    strength = [math.exp((first[indexes].max() - first.max()) / 2) for indexes in ranked]
    named = [set().union(*(found[index].references for index in indexes)) for indexes in ranked]
    sharing = Counter(reference for references in named for reference in references)
    people = [{found[index].candidate.author_id for index in indexes} for indexes in ranked]
    vectors = vectors_of(found, focus) if focus.vectors else np.zeros((len(found), 1), np.float32)
    centres = np.array([centre_of(vectors[indexes]) for indexes in ranked])
    openings = np.array([centre_of(vectors[indexes[:2]]) for indexes in ranked])
    starts = [found[indexes[0]].candidate for indexes in ranked]
    columns: dict[str, Column] = defaultdict(lambda: np.zeros(len(found)))
    for i, indexes in enumerate(ranked):
        columns["leads"][indexes] = strength[i]
        links = dict.fromkeys(LINK_FEATURES, 0.0)
        for j in range(min(2 * TOP_DISCUSSIONS, len(ranked))):
            if j == i:
                continue
            together = starts[i].channel_id == starts[j].channel_id
            days = abs((starts[i].at - starts[j].at).total_seconds()) / 86400
            shared = any(sharing[each] <= MAX_SHARING for each in named[i] & named[j])
            for name, value in {
                "tied": shared,
                "alike": max(0, centres[i] @ centres[j]) ** 3,
                "opens_alike": max(0, openings[i] @ openings[j]) ** 3,
                "same_channel": together,
                "close_in_time": together * math.exp(-days / 3),
                "same_people": len(people[i] & people[j]) / len(people[i] | people[j]),
            }.items():
                links[name] = max(links[name], strength[j] * value)
        for name in LINK_FEATURES:
            columns[name][indexes] = links[name]
    scored.features |= columns
