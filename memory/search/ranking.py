"""Score candidates by their own match and by the chat around them. `memory.training.ranking` fits the weights."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory.conversations.grouping import conversations
from memory.search.candidates import TYPICAL_TERMS, Candidate
from memory.search.query import Query
from memory.search.vocabulary import Keywords

Column = NDArray[np.float64]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_text())
OWN = ["words", "all_words", "meaning", "length", "asks", "bot"]
NAMED = ["named_author", "named_channel", "named_period", "channel_topic"]
BESIDE = ["previous", "previous_asks", "second_previous", "next", "second_next", "opening", "opens"]
AROUND = ["best_nearby", "mean_nearby", "words_nearby", "meaning_nearby", "size_nearby"]
FEATURES = OWN + NAMED + BESIDE + AROUND
# People tell of an event for some days after it, and plan it for some days before.
TOLD_WITHIN = timedelta(days=7)
PLANNED_WITHIN, PLANNED_SHARE = timedelta(days=14), 0.5
YEAR = timedelta(days=365.25)


def nearness_to_period(at: datetime, query: Query) -> float:
    if query.named_period is None:
        return 0
    start, end = query.named_period
    if query.is_any_year:
        at += YEAR * round((start + (end - start) / 2 - at) / YEAR)
    if start <= at < end + TOLD_WITHIN:
        return 1
    return PLANNED_SHARE if start - PLANNED_WITHIN <= at < start else 0


def own_features(candidates: list[Candidate], query: Query, keywords: Keywords) -> dict[str, Column]:
    weights = keywords.weights
    lengths = np.array([each.length for each in candidates], dtype=float)
    matched = np.array([sum(weights[term] for term in each.matched) for each in candidates], dtype=float)
    words = matched / (0.8 + 0.2 * lengths / TYPICAL_TERMS)
    similarity = np.array([each.similarity for each in candidates], dtype=float)
    flags = {
        "named_author": [each.author_id in query.named_people for each in candidates],
        "named_channel": [query.named_channels.get(each.channel_id, 0) for each in candidates],
        "channel_topic": [keywords.channel_shares.get(each.channel_id, 0) for each in candidates],
        "named_period": [nearness_to_period(each.at, query) for each in candidates],
        "asks": [each.asks for each in candidates],
        "bot": [each.is_bot for each in candidates],
    }
    return {
        "words": words / max(words.max(), 1e-9),
        "all_words": (matched / max(sum(weights.values()), 1e-9)) ** 2,
        "meaning": similarity.clip(0) / max(similarity.max(), 0.3),
        "length": np.log1p(lengths.clip(0, 40)) / 3,
    } | {name: np.array(values, dtype=float) for name, values in flags.items()}


def features(candidates: list[Candidate], query: Query, keywords: Keywords) -> dict[str, Column]:
    found = own_features(candidates, query, keywords)
    runs = list(conversations(candidates))
    order = np.array([position for run in runs for position in run])
    sizes = np.array([len(run) for run in runs])
    around = conversation_features(*(found[name][order] for name in ("words", "meaning", "asks")), sizes=sizes)
    around["words_nearby"] = np.repeat(shares_of_words(runs, candidates, query, keywords), sizes)
    back = np.argsort(order)
    return found | {name: around[name][back] for name in BESIDE + AROUND}


def conversation_features(
    words: Column, meaning: Column, asks: Column, *, sizes: NDArray[np.int_]
) -> dict[str, Column]:
    """The columns hold one conversation after another, each as long as `sizes` says."""
    match = ((words + meaning) / 2) ** 2
    starts = np.cumsum(sizes) - sizes
    run = np.repeat(np.arange(len(sizes)), sizes)
    position = np.arange(len(run)) - starts[run]

    def beside(column: Column, step: int) -> Column:
        return np.where((position + step >= 0) & (position + step < sizes[run]), np.roll(column, -step), 0)

    nearest_three = meaning[np.lexsort((-meaning, run))] * (position < 3)
    return {
        "previous": beside(match, -1),
        "previous_asks": beside(match * asks, -1),
        "second_previous": beside(match, -2),
        "next": beside(match, 1),
        "second_next": beside(match, 2),
        "opening": match[starts][run],
        "opens": (position == 0).astype(float),
        "best_nearby": np.maximum.reduceat(match, starts)[run],
        "mean_nearby": (np.add.reduceat(match, starts) / (sizes + 1))[run],
        "meaning_nearby": np.add.reduceat(nearest_three, starts)[run] / 3,
        "size_nearby": np.log(sizes)[run] / 3,
    }


def shares_of_words(runs: list[list[int]], candidates: list[Candidate], query: Query, keywords: Keywords) -> Column:
    """How much of the query each conversation holds, counting its channel's name."""
    weights, held = keywords.weights, []
    for run in runs:
        covered = {term for position in run for term in candidates[position].matched}
        covered |= query.channel_terms.get(candidates[run[0]].channel_id, set())
        held.append(sum(weight for term, weight in weights.items() if term in covered))
    return np.divide(held, max(sum(weights.values()), 1e-9), dtype=float)


def scores(found: dict[str, Column]) -> Column:
    return np.sum([WEIGHTS[name] * column for name, column in found.items()], axis=0)
