"""Words with their places in a text, and their token ids. Training uses this too, so it needs no Django."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

WORD = re.compile(r"\w{1,40}|\S")
MAX_TOKENS_A_WORD = 5
MAX_TOKENS = 256


class Word(NamedTuple):
    text: str
    """With one leading space where the text had any, as byte-level tokenizers expect."""
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    words = []
    for match in WORD.finditer(text):
        start, end = match.span()
        words.append(Word((" " if start == 0 or text[start - 1].isspace() else "") + match[0], start, end))
    return words


@dataclass
class Tokens:
    ids: list[int]
    types: list[int]
    positions: list[int]
    """Where each word of the second text starts, for as many words as fit."""


class Vocabulary:
    """Tokenizes word by word, as the library reports no offsets."""

    def __init__(self, ids_of: Callable[[str], Sequence[int]], *, is_roberta: bool) -> None:
        """`ids_of` tokenizes a text, and adds the marks of its start and its end."""
        self.first, self.last = ids_of("")
        self.is_roberta = is_roberta
        self.word_ids = lru_cache(maxsize=100_000)(lambda word: list(ids_of(word)[1:-1][:MAX_TOKENS_A_WORD]))

    def encode(self, first: str, second: Sequence[Word] | None = None) -> Tokens:
        head = [token for word in words_of(first) for token in self.word_ids(word.text)]
        ids = [self.first, *head[: MAX_TOKENS // 2], self.last]
        if second is None:
            return Tokens(ids, [0] * len(ids), [])
        ids += [self.last] if self.is_roberta else []
        boundary, positions = len(ids), []
        for word in second:
            if len(ids) + MAX_TOKENS_A_WORD >= MAX_TOKENS:
                break
            positions.append(len(ids))
            ids += self.word_ids(word.text)
        ids.append(self.last)
        return Tokens(ids, [0] * boundary + [0 if self.is_roberta else 1] * (len(ids) - boundary), positions)
