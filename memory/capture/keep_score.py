"""How likely a message is to be worth keeping. `memory.training.keep_score` fits the weights.

A first score, from its words alone, costs almost nothing and decides whether the reader runs.
A second score adds what the reader found and the pace of the talk, and decides whether to keep it.

Each blends two logistic models, because a sentence that sounds settled mostly is where people write things down, and
seldom is in running discussion. A third model says which of the two the message looks like.
"""

import math
import re
import zlib
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors import safe_open

from memory.capture.reader import Reading

WEIGHTS = Path(__file__).with_suffix(".safetensors")
READ_FROM = 0.2
KEEP_FROM = 0.5
BUCKETS = 2**16
MAX_WORDS = 300
RECENT_SECONDS = 300
# A small feature has a small say in a regularised fit, so pace alone rules out no plain statement.
PACE_SCALE = 0.005
TOKEN = re.compile(r"(?P<mention>@\w[\w.-]*(?: [A-Z]\w+)?)|(?P<number>\d+)|[^\W\d_]+(?:'[a-z]+)?|\S")

Features = dict[str, float]
Words = tuple[list[int], float]
"""The buckets that a text's words and pairs of words fall in, and the value that each has."""


class LinearModel:
    """Logistic regression over hashed words and named features."""

    def __init__(self, name: str) -> None:
        with safe_open(WEIGHTS, "np") as file:
            weights, names = file.get_tensor(name).astype(np.float32), file.metadata()[name].split()
        self.words, self.named = weights[:BUCKETS], dict(zip(names, weights[BUCKETS:].tolist(), strict=True))

    def probability(self, words: Words, features: Features) -> float:
        if mismatched := features.keys() ^ self.named.keys():
            raise KeyError(f"The model and the code disagree on these features: {', '.join(sorted(mismatched))}")
        buckets, value = words
        log_odds = value * self.words[buckets].sum() + sum(self.named[name] * x for name, x in features.items())
        return 1 / (1 + math.exp(-log_odds))


model = cache(LinearModel)


def is_promising(text: str, *, in_document: bool) -> bool:
    """The first score's verdict on a message's `spoken` text."""
    return blended("first", text, {}, {}, in_document) >= READ_FROM


def is_worth_keeping(text: str, reading: Reading, gaps: Iterable[float], *, in_document: bool) -> bool:
    """The second score's verdict on a promising message. `gaps` are the seconds since each one in its context."""
    if not reading.mentions:
        return False
    return blended("second", text, pace_features(gaps), reader_features(reading), in_document) >= KEEP_FROM


def blended(stage: str, text: str, pace: Features, found: Features, in_document: bool) -> float:
    words = hashed_words(text)
    features = text_features(text)
    written = 1 if in_document else model(f"{stage}_style").probability(words, features | pace)
    if_written = model(f"{stage}_written").probability(words, features | found)
    if_discussion = model(f"{stage}_discussion").probability(words, features | found)
    return written * if_written + (1 - written) * if_discussion


def hashed_words(text: str) -> Words:
    """Names that are mentioned and numbers count only by their shape."""
    tokens = [
        "@" if match["mention"] else "0" * min(len(match[0]), 4) if match["number"] else match[0].lower()
        for match in TOKEN.finditer(text[: 10 * MAX_WORDS].replace("’", "'"))
    ]
    tokens = ["<start>", *tokens[:MAX_WORDS], "<end>"]
    buckets = {zlib.crc32(each.encode()) % BUCKETS for each in (*tokens, *map(" ".join, pairwise(tokens)))}
    return sorted(buckets), (len(buckets) + 8) ** -0.5


def text_features(text: str) -> Features:
    return {"constant": 1, "length": math.log1p(len(text.split())) / 4}


def pace_features(gaps: Iterable[float]) -> Features:
    return {"recent_messages": PACE_SCALE * sum(gap < RECENT_SECONDS for gap in gaps)}


def reader_features(reading: Reading) -> Features:
    may_settle = min(max(reading.may_settle, 0.001), 0.999)
    return {stance.value: share for stance, share in reading.stances.items()} | {
        "settles": math.log(may_settle / (1 - may_settle)) / 3,
        "has_value": max(each.sureness for each in reading.mentions),
        "has_subject": any(each.subject for each in reading.mentions),
    }
