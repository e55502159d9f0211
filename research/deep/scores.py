"""Weigh each message by its own match and by its whole discussion. `research.training.deep` fits the weights."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from memory.neural.checkpoint import Floats
from memory.search.ranking import Column, scores, signals
from research.deep.pool import Found, Pool

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text())
LEADING = 3
TIES = ("tied", "alike", "opens_alike", "same_channel", "close_in_time", "same_people")
# A link that turns up in more discussions than this is a signature or a home page, and ties nothing together.
MOST_SHARING = 4


@dataclass
class Focus:
    """What the question is about, once the names that only say where to look are set aside."""

    vectors: list[Floats]
    """The focus first, then each sub-query. Empty with no embedder."""
    terms: list[str]
    family: set[int] = field(default_factory=set)
    """The channels that are named after something in the question."""
    name_terms: list[set[str]] = field(default_factory=list)
    """For each name in the question, its terms and those of its other names."""
    defining: set[int] = field(default_factory=set)
    """The messages that the glossary drew on."""
    titled: set[int] = field(default_factory=set)
    """The people whose job title the question names."""


@dataclass
class Weighed:
    found: list[Found]
    discussions: list[list[int]]
    signals: dict[str, Column]

    def scores(self, stage: str) -> Column:
        return np.sum([weight * self.signals[name] for name, weight in WEIGHTS[stage].items()], axis=0)

    def best_discussions(self, stage: str) -> list[list[int]]:
        score = self.scores(stage)
        return sorted(self.discussions, key=lambda places: -score[places].max())


def weigh(pool: Pool, focus: Focus) -> Weighed:
    found, discussions = pool.grouped()
    candidates = [each.candidate for each in found]
    plain = scores(signals(candidates, pool.finder.query, pool.finder.keywords))
    plain = (plain - plain.max()) / 4
    in_family = np.array([each.channel_id in focus.family for each in candidates], dtype=float)
    similar = vectors_of(found, focus) @ np.array(focus.vectors).T if focus.vectors else np.zeros((len(found), 1))
    similar = similar.clip(0) / similar.max(axis=0).clip(0.3)
    held = [frozenset().union(*(found[place].terms for place in places)) for places in discussions]
    rarity = {term: math.log(1 + len(held) / (1 + sum(term in terms for terms in held))) for term in focus.terms}
    total = max(sum(rarity.values()), 1e-9)
    words = np.array([sum(rarity[term] for term in each.terms & rarity.keys()) / total for each in found])
    columns: dict[str, Column] = defaultdict(lambda: np.zeros(len(found)))
    columns.update(plain=plain, plain_peak=np.exp(2 * plain), meaning=similar[:, 0], words=words)
    for places, terms in zip(discussions, held, strict=True):
        authors = {candidates[place].author_id for place in places}
        whole = {
            "best_plain": plain[places].max(),
            "mean_plain": plain[places].mean(),
            "best_meaning": similar[places, 0].max(),
            "mean_meaning": similar[places, 0].sum() / (len(places) + 1),
            "opening_meaning": similar[places[:2], 0].max(),
            "every_query": similar[places].max(axis=0).mean(),
            "best_words": words[places].max(),
            "opening_words": words[places[:2]].max(),
            "mean_words": words[places].sum() / (len(places) + 1),
            "all_words": sum(rarity[term] for term in terms & rarity.keys()) / total,
            "names": sum(bool(terms & names) for names in focus.name_terms) / max(len(focus.name_terms), 1),
            "defines": any(candidates[place].pk in focus.defining for place in places),
            "named_person": bool(authors & pool.finder.query.named_people),
            "titled_person": bool(authors & focus.titled),
            "size": math.log(len(places)) / 3,
        }
        for name, value in whole.items():
            columns[name][places] = value
    # Where the question names a family of channels, it is about discussions more than about single messages.
    for name in ("plain", "every_query"):
        columns[f"family_{name}"] = in_family * columns[name]
    return Weighed(found, discussions, dict(columns))


def vectors_of(found: list[Found], focus: Focus) -> Floats:
    blank = np.zeros_like(focus.vectors[0])
    return np.array([blank if each.vector is None else each.vector for each in found])


def centre_of(vectors: Floats) -> Floats:
    total: Floats = vectors.sum(axis=0)
    return total / np.float32(max(float(np.linalg.norm(total)), 1e-6))


def add_ties(weighed: Weighed, focus: Focus) -> None:
    """Add the signals of a second hop: how each discussion is tied to the leading ones."""
    found, ranked = weighed.found, weighed.best_discussions("first")
    first = weighed.scores("first")
    strength = [math.exp((first[places].max() - first.max()) / 2) for places in ranked]
    named = [set().union(*(found[place].references for place in places)) for places in ranked]
    sharing = Counter(reference for references in named for reference in references)
    people = [{found[place].candidate.author_id for place in places} for places in ranked]
    vectors = vectors_of(found, focus) if focus.vectors else np.zeros((len(found), 1), np.float32)
    centres = np.array([centre_of(vectors[places]) for places in ranked])
    openings = np.array([centre_of(vectors[places[:2]]) for places in ranked])
    starts = [found[places[0]].candidate for places in ranked]
    columns: dict[str, Column] = defaultdict(lambda: np.zeros(len(found)))
    for i, places in enumerate(ranked):
        columns["leads"][places] = strength[i]
        ties: dict[str, float] = defaultdict(float)
        for j in (j for j in range(min(2 * LEADING, len(ranked))) if j != i):
            together = starts[i].channel_id == starts[j].channel_id
            days = abs((starts[i].at - starts[j].at).total_seconds()) / 86400
            shared = any(sharing[each] <= MOST_SHARING for each in named[i] & named[j])
            for name, value in {
                "tied": shared,
                "alike": max(0, centres[i] @ centres[j]) ** 3,
                "opens_alike": max(0, openings[i] @ openings[j]) ** 3,
                "same_channel": together,
                "close_in_time": together * math.exp(-days / 3),
                "same_people": len(people[i] & people[j]) / len(people[i] | people[j]),
            }.items():
                ties[name] = max(ties[name], strength[j] * value)
        for name in TIES:
            columns[name][places] = ties[name]
    weighed.signals |= columns
