"""A message as the answer model reads it. Training builds its examples with this too."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from memory.capture.passages import sentences, spoken
from memory.neural.words import Word, words_of

MESSAGE_WORDS, CONTEXT_WORDS = 60, 24
OPENING_WORTH = 3
STEM = re.compile(r"\w{3,}")
COMMON = frozenset("the and for what did does was that with".split())


@dataclass(frozen=True)
class AnswerPassage:
    words: list[Word]
    own: range
    """Which of the words are the message's own. Their offsets count in its text."""


def stems(text: str) -> set[str]:
    return {word[:5] for word in STEM.findall(text.lower())}


def joined(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words)


def parts_of(text: str, longest: int) -> list[list[Word]]:
    """The words of each sentence. A long one is cut into several."""
    said = spoken(text)
    starts = [start for start, _ in sentences(said)]
    found = [list(words) for _, words in groupby(words_of(said), lambda word: bisect_right(starts, word.start))]
    return [words[at : at + longest] for words in found for at in range(0, len(words), longest)]


def relevant_words(question: str, text: str, room: int) -> list[Word]:
    """All of a short text. Of a long one, the sentences at or after the question's words, and its opening."""
    parts, wanted = parts_of(text, room // 2), stems(question) - COMMON
    shared = [len(wanted & stems(joined(part))) for part in parts]
    worth = [own + before / 2 for own, before in zip(shared, [OPENING_WORTH, *shared], strict=False)]
    kept = []
    for index in sorted(range(len(parts)), key=lambda index: -worth[index]):
        if len(parts[index]) <= room:
            kept.append(index)
            room -= len(parts[index])
    return [word for index in sorted(kept) for word in parts[index]]


def answer_passage(question: str, author: str, text: str, channel: str, context: Sequence[str]) -> AnswerPassage:
    """In the form of a stored fact's passage. `context` holds earlier messages of its conversation."""
    speaker, own = words_of(f"{author.split(' ')[0]}:"), relevant_words(question, text, MESSAGE_WORDS)
    earlier = " / ".join(joined(relevant_words(question, each, CONTEXT_WORDS)).strip() for each in context)
    rest = words_of(f"#{channel} (after: {earlier})" if earlier else f"#{channel}")
    return AnswerPassage(speaker + own + rest, range(len(speaker), len(speaker) + len(own)))
