"""A message as the judge of answers reads it. Training builds its examples with this too."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby

from memory.capture.passages import Turn, needed_context, passage, sentences, spoken
from memory.neural.words import Word, words_of

MOST_WORDS = 70
SENTENCE_WORDS = 30
SHORT_REPLY_WORDS = 10
OPENING_WORTH = 3
STEM = re.compile(r"\w{3,}")
COMMON = frozenset("the and for what did does was that with".split())


def stems(text: str) -> set[str]:
    return {word[:5] for word in STEM.findall(text.lower())}


def joined(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words)


def parts_of(text: str) -> list[list[Word]]:
    """The words of each sentence. A long one is cut into several."""
    said = spoken(text)
    starts = [start for start, _ in sentences(said)]
    found = [list(words) for _, words in groupby(words_of(said), lambda word: bisect_right(starts, word.start))]
    return [words[at : at + SENTENCE_WORDS] for words in found for at in range(0, len(words), SENTENCE_WORDS)]


def telling_parts(question: str, text: str) -> list[list[Word]]:
    """All of a short text. Of a long one, the sentences at or after the question's words, and its opening."""
    parts, wanted = parts_of(text), stems(question) - COMMON
    shared = [len(wanted & stems(joined(part))) for part in parts]
    worth = [own + before / 2 for own, before in zip(shared, [OPENING_WORTH, *shared], strict=False)]
    room, kept = MOST_WORDS, []
    for place in sorted(range(len(parts)), key=lambda place: -worth[place]):
        if len(parts[place]) <= room:
            kept.append(place)
            room -= len(parts[place])
    return [parts[place] for place in sorted(kept)]


def answer_passage(question: str, said: Turn, channel: str, context: Sequence[Turn]) -> str:
    """In the form of a stored fact's passage. A short reply needs more of what came before."""
    body = "".join(map(joined, telling_parts(question, said.text))).strip()
    stands_alone = len(body.split()) > SHORT_REPLY_WORDS
    return passage(channel, said.author, body, needed_context(context, names_subject=stands_alone))
