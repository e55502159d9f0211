"""Fit the models of `memory.capture.keep_score`. The stories stand for written talk, the archives for discussion."""

import json
import random
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from memory.capture.keep_score import (
    BUCKETS,
    WEIGHTS,
    Features,
    Words,
    hashed_words,
    pace_features,
    reader_features,
    text_features,
)
from memory.capture.passages import spoken
from memory.capture.reader import read
from memory.training import corpus
from memory.training.material import Material
from memory.training.patterns import LONGEST_VALUE, MARKUP, Patterns
from memory.training.stories import SETTLED

PATTERNED = 1800
PATTERNED_WITH_REAL_WORDS = 1200
# Stories have no times of day, so they are given a pace: seconds between messages, and now and then a meeting's.
USUAL_GAP, FAST_GAP, FAST_SHARE = 240, 12, 0.2
STORY_STEP = 3  # the reader learned from the stories, so more of them would teach the second score little
SUPPORTING_WEIGHT = 0.5
CANDIDATE_FROM = 0.08
# Some plain statements among the archives keep the discussion models from forgetting what one looks like.
PATTERN_WEIGHT_IN_DISCUSSION = 0.04
# Added to the log odds. They were chosen on `decisions` and the three real evaluation sets, for precision first.
SHIFTS = {
    "first_style": -1.5,
    "first_written": 1.5,
    "second_style": -2.3,
    "second_written": -0.45,
    "second_discussion": 0.25,
}


@dataclass
class Example:
    message: corpus.Message
    words: Words
    features: Features
    label: bool
    weight: float
    community: str


def example_of(message: corpus.Message, community: str = "") -> Example:
    text, is_kept = spoken(message.text), any(label.stance in SETTLED | {"y"} for label in message.labels)
    weight = SUPPORTING_WEIGHT if message.is_supporting and not is_kept else 1
    return Example(
        message, hashed_words(text), text_features(text), is_kept or message.is_supporting, weight, community
    )


def with_readings(examples: list[Example]) -> list[Example]:
    readings = (read(each.message.author, each.message.text, each.message.turns) for each in examples)
    return [
        replace(each, features=each.features | reader_features(reading))
        for each, reading in zip(examples, readings, strict=True)
        if reading.mentions
    ]


def gaps_before(message: corpus.Message, chance: random.Random) -> list[float]:
    if message.seconds:
        return [message.seconds - each.seconds for each in (message.parent, *message.earlier) if each]
    if chance.random() < FAST_SHARE:
        return [FAST_GAP] * corpus.MESSAGES_BACK
    return list(accumulate(USUAL_GAP * chance.lognormvariate(0, 1.5) for _ in message.turns))


def with_pace(examples: list[Example], chance: random.Random) -> list[Example]:
    paces = (pace_features(gaps_before(each.message, chance)) for each in examples)
    return [replace(each, features=each.features | pace) for each, pace in zip(examples, paces, strict=True)]


def plain_statements(material: Material, archives: list[Path], chance: random.Random) -> list[Example]:
    """Some take their words from the archives, or anything about software would look like discussion."""
    patterns = Patterns(material.stories, material.names)
    labels = [each for path in archives for each in json.loads(path.read_text())["labels"] if "keep" in each]
    subjects = [each["subject"] for each in labels if not MARKUP & set(each["subject"])]
    values = [each["value"] for each in labels if "value" in each and not MARKUP & set(each["value"])]
    values = [each for each in values if len(each) <= LONGEST_VALUE]
    messages = [patterns.message(chance) for _ in range(PATTERNED)]
    for _ in range(PATTERNED_WITH_REAL_WORDS):
        messages.append(patterns.message(chance, subject=chance.choice(subjects), value=chance.choice(values)))
    return [example_of(each) for each in messages]


def changed(examples: list[Example], **fields: Any) -> list[Example]:
    return [replace(each, **fields) for each in examples]


def table_of(examples: list[Example]) -> Any:
    lengths = [len(each.words[0]) for each in examples]
    values = np.repeat([each.words[1] for each in examples], lengths)
    buckets = np.concatenate([each.words[0] for each in examples])
    words = sparse.csr_matrix((values, buckets, np.cumsum([0, *lengths])), (len(examples), BUCKETS))
    return sparse.hstack([words, np.array([list(each.features.values()) for each in examples], float)], "csr")


def estimator(name: str) -> LogisticRegression:
    freedom = 10 if name.endswith("_style") else 2.5  # its labels are the only ones with no noise
    return LogisticRegression(C=freedom, solver="liblinear", dual=True, fit_intercept=False, tol=0.1, random_state=0)


def candidates(real: list[Example]) -> list[Example]:
    """What a first score would send on to the reader, from each community as if it had never seen that one."""
    labels, groups = [each.label for each in real], [each.community for each in real]
    first = estimator("first_discussion")
    scores = cross_val_predict(
        first, table_of(real), labels, groups=groups, cv=LeaveOneGroupOut(), method="predict_proba"
    )
    return [each for each, score in zip(real, scores[:, 1], strict=True) if score >= CANDIDATE_FROM]


def fitted(name: str, examples: list[Example]) -> Any:
    labels, counts = [each.label for each in examples], [each.weight for each in examples]
    weights = estimator(name).fit(table_of(examples), labels, sample_weight=counts).coef_[0]
    weights[BUCKETS + list(examples[0].features).index("constant")] += SHIFTS.get(name, 0)
    return weights.astype(np.float16)


def refit(archives: str) -> None:
    """Takes the folder that `memory.training.archives` wrote. The reader must be the one that will ship."""
    paths = sorted(Path(archives).glob("*.json"))
    material = Material(corpus.stories(), [corpus.archive(path) for path in paths])
    chance = random.Random(0)
    plain = plain_statements(material, paths, chance)
    told = [example_of(message) for chat in material.stories for message in chat.messages]
    real = [
        example_of(message, chat.name)
        for chat in material.archives
        for message in chat.messages
        if message.labels or message.is_supporting or not message.is_arguable
    ]
    some_plain = changed(plain, weight=PATTERN_WEIGHT_IN_DISCUSSION)
    styles = changed(told + plain + plain, label=True) + changed(real, label=False)
    fits = {
        "first_style": styles,
        "first_written": told + plain,
        "first_discussion": real + some_plain,
        "second_style": with_pace(styles, chance),
        "second_written": with_readings(told[::STORY_STEP] + plain),
        "second_discussion": with_readings(candidates(real) + some_plain),
    }
    feature_names = {name: " ".join(examples[0].features) for name, examples in fits.items()}
    save_file({name: fitted(name, examples) for name, examples in fits.items()}, WEIGHTS, feature_names)
    WEIGHTS.chmod(0o644)
