"""The learned reader: a message's stance, and the values and subjects in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice

import numpy as np

from memory.capture.passages import (
    SETTLED,
    SIGNAL_COLUMNS,
    SIGNALS,
    STANCE_COLUMNS,
    STANCES,
    SUBJECT,
    TAG_COLUMNS,
    VALUE,
    VALUE_START,
    Span,
    Stance,
    Turn,
    reader_context,
    spoken,
    windows,
)
from memory.neural.checkpoint import Floats
from memory.neural.encoders import encoder
from memory.neural.words import Word
from memory.text.terms import STOP_WORDS

# Additions and cancellations are rare in training, and missing one gives a wrong current value.
SIGNAL_BIAS = np.array([0, 0, 1.2, 0.7])
# Phrases that leave little doubt add to the reader's own view.
CUES = {
    "change": re.compile(
        r"\b(?:instead|no longer|replac(?:es|ing)|s(?:wapp|witch)(?:ed|ing)|(?:back|over) to)\b", re.I
    ),
    "addition": re.compile(r"\b(?:in addition|on top of|as well|alongside|additional(?:ly)?)\b", re.I),
    "cancellation": re.compile(r"\b(?:shelv|scrapp|cancell?|abandon)(?:ed|ing)\b|\bcall(?:ed|ing) (?:it )?off\b", re.I),
}
CUE_BIAS = 2.5
# The words after these name what is given up, which the reader is apt to take for the new value.
GIVEN_UP = re.compile(
    r"(?:\b(?:instead of|rather than|replac(?:es|ing)|(?:mov|migrat|switch)(?:ed|ing) (?:off|away from))"
    r"|(?:\bhave|\bhas|['’]ve) (?:left|replaced))(?: (?!(?:to|onto|for|with|as|by|and|in|on|at)\b)[\w-]{1,40}){1,3}",
    re.IGNORECASE,
)
GIVEN_UP_DOUBT = 0.05
MAX_MENTIONS = 12
# A message is read again as the context of those that follow it.
READINGS_KEPT = 512
DANGLING = frozenset("a an and at by for from in is of on or per the to up with".split())


@dataclass(frozen=True)
class Mention:
    """A value in a message, with what is said of it."""

    value: Span
    subject: Span | None
    kind: Stance
    signal: str
    settled: float
    sureness: float
    """That these words are a value at all."""


@dataclass(frozen=True)
class Reading:
    stances: dict[Stance, float]
    signal: str
    mentions: tuple[Mention, ...]
    """At least one, unless the message has no words: the likeliest, even where nothing is settled."""

    @property
    def settled(self) -> float:
        return sum(self.stances[stance] for stance in SETTLED)

    @property
    def may_settle(self) -> float:
        """By its own words, or by approving someone else's."""
        return self.settled + self.stances[Stance.APPROVAL]


def softmax(x: Floats) -> Floats:
    exponents = np.exp(x - x.max(axis=-1, keepdims=True))
    return np.asarray(exponents / exponents.sum(axis=-1, keepdims=True), np.float32)


def read(author: str, text: str, context: Sequence[Turn]) -> Reading:
    return read_after(reader_context(author, context), text)


@lru_cache(maxsize=READINGS_KEPT)
def read_after(before: str, text: str) -> Reading:
    runs = windows(spoken(text))
    if not runs:
        return Reading(dict.fromkeys(STANCES, 0.0) | {Stance.CHATTER: 1.0}, SIGNALS[0], ())
    # A long message shows its purpose early. Its later parts count only where it is not a question or a proposal.
    first = read_window(before, runs[0])
    if first.stances[Stance.QUESTION] + first.stances[Stance.PROPOSAL] > 0.5:
        return first
    readings = [first, *(read_window(before, words) for words in runs[1:])]
    best = max(readings, key=lambda each: each.settled + 0.25 * (each is first))
    mentions = tuple(m for each in readings if each is best or each.settled > 0.8 for m in each.mentions)
    return Reading(best.stances, best.signal, mentions)


def read_window(before: str, words: list[Word]) -> Reading:
    model = encoder("reader")
    tokens = model.vocabulary.encode(before, words)
    outputs = model.outputs(tokens)[tokens.positions]
    whole = outputs.mean(axis=0)
    stances, tags = softmax(whole[STANCE_COLUMNS]), softmax(outputs[:, TAG_COLUMNS])
    values, subjects = value_runs(tags, words), subject_runs(tags, words)
    cues = cues_in("".join(word.text for word in words))
    mentions = []
    for run in values:
        own = outputs[run].mean(axis=0) if len(values) > 1 else whole
        its = softmax(own[STANCE_COLUMNS])[: len(SETTLED)]
        subject = min(subjects, key=lambda other: distance(other, run), default=None)
        mentions.append(
            Mention(
                value=span_of(run, words),
                subject=span_of(subject, words) if subject else None,
                kind=SETTLED[int(its.argmax())],
                signal=signal_of(own, cues if len(values) == 1 else 0),
                settled=float(its.sum()),
                sureness=float((tags[run, VALUE_START] + tags[run, VALUE]).max()),
            )
        )
    return Reading(dict(zip(STANCES, stances.tolist(), strict=True)), signal_of(whole, cues), tuple(mentions))


def cues_in(text: str) -> Floats:
    return np.array([CUE_BIAS * bool(each in CUES and CUES[each].search(text)) for each in SIGNALS], np.float32)


def signal_of(outputs: Floats, cues: Floats | float) -> str:
    return SIGNALS[int((outputs[SIGNAL_COLUMNS] + SIGNAL_BIAS + cues).argmax())]


def best_runs(likelihood: Floats, floor: float) -> Iterator[list[int]]:
    """Stretches of words, the likeliest first. A weak word between two strong ones stays inside."""
    gains = np.log(likelihood.clip(1e-3, 0.97) / (1 - likelihood.clip(1e-3, 0.97))) - np.log(floor / (1 - floor))
    while gains.max() > 0:
        totals = np.concatenate([[0], gains.cumsum()])
        end = int((totals - np.minimum.accumulate(totals)).argmax())
        start = int(totals[:end].argmin())
        yield list(range(start, end))
        gains[start:end] = -1e3


def trimmed(run: list[int], words: list[Word]) -> list[int]:
    """Whole words, with no dangling "per" or "the" at either end."""
    run = whole_words(run, words)
    while len(run) > 1 and words[run[-1]].text.strip().lower() in DANGLING and words[run[-1]].text[0] == " ":
        run = run[:-1]
    return whole_words(run, words)


def subject_runs(tags: Floats, words: list[Word]) -> list[list[int]]:
    found = [trimmed(run, words) for run in islice(best_runs(tags[:, SUBJECT], 0.35), MAX_MENTIONS)]
    return [run for run in found if tags[run, SUBJECT].max() > 0.5 and not is_filler(run, words)]


def value_runs(tags: Floats, words: list[Word]) -> list[list[int]]:
    likelihood = tags[:, VALUE_START] + tags[:, VALUE]
    likelihood[given_up(words[: len(tags)])] *= GIVEN_UP_DOUBT
    floor = float(np.clip(0.6 * likelihood.max(), 1e-4, 0.35))
    best, *others = [trimmed(run, words) for run in islice(best_runs(likelihood, floor), MAX_MENTIONS)]
    # A second statement needs firm evidence: it is more often an old value or a detail.
    firm = [run for run in others if likelihood[run].max() > 0.8 and not set(run) & set(best)]
    return sorted([best, *firm])


def given_up(words: list[Word]) -> list[int]:
    ends = list(accumulate(len(word.text) for word in words))
    phrases = [match.span() for match in GIVEN_UP.finditer("".join(word.text for word in words))]
    return [place for place, at in enumerate(ends) if any(start < at <= end for start, end in phrases)]


def is_filler(run: list[int], words: list[Word]) -> bool:
    return all(words[i].text.strip().lower() in STOP_WORDS or not words[i].text[-1].isalnum() for i in run)


def whole_words(run: list[int], words: list[Word]) -> list[int]:
    """Widen a run to the nearest spaces, so that "$1,500" and "v2.3.1" stay whole, less any punctuation around it."""
    first, last = run[0], run[-1]
    while first > 0 and words[first].start == words[first - 1].end:
        first -= 1
    while last + 1 < len(words) and words[last + 1].start == words[last].end:
        last += 1
    while first < last and words[first].text.strip() in "([\"'“•=:>→":
        first += 1
    while last > first and words[last].text.strip() in ".,;:!?)]\"'”":
        last -= 1
    return list(range(first, last + 1))


def distance(subject: list[int], value: list[int]) -> float:
    """A subject mostly comes before its value."""
    return value[0] - subject[-1] if subject[0] <= value[0] else 1.5 * (subject[0] - value[-1])


def span_of(run: list[int], words: list[Word]) -> Span:
    return words[run[0]].start, words[run[-1]].end
