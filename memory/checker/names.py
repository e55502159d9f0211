"""The words of a claim that are names, and whether its sources have them."""

import re
from collections.abc import Iterator

from memory.text.terms import CAMEL_PART, STOP_WORDS, fold, stem

WORD = re.compile(r"(?<![^\W_])[A-Za-z]{2,}(?![^\W\d_])")
SENTENCE_START = re.compile(r"""(?:^|[.!?:;]["”')]?\s|["“'(\[«¿¡]|\s[-–—]\s)\W*$""")
# What follows a word that is the sentence's subject, or its bare answer.
AFTER_A_NAME = re.compile(r"[,.;]|'s\b| (?:is|was|will|has|owns|said|since|\()|$")
NOT_NAMES = STOP_WORDS | set(
    """yes no not none nobody nothing neither both either each one two three four five most many everyone anyone
    nowhere never always later earlier now before after however otherwise instead still first last today tomorrow
    yesterday maybe perhaps here other another such pr prs""".split()
)
GERMAN = re.compile(
    r"\b(?:der|die|das|de[nm]|und|ist|sind|wird|wurden?|nicht|k?eine?[nmr]?|vo[nm]|zu[mr]?|seit|fur|pro|ab|es|ja|nein"
    r"|laut|mit|wir|hat|haben|auf|[ai]m|bis|bei|nach|noch)\b"
)
OFFSET = re.compile(r":\d\d(?:Z|[-+]\d\d:?\d\d)")
ENGLISH = re.compile(r"\b(?:the|is|of|to|and|it|for|with|has|are|at|by|not|since|from|were|that)\b", re.IGNORECASE)
SHORTEST_STEM = 5
SHORTEST_PREFIX = 4


def is_english(text: str) -> bool:
    return bool(ENGLISH.search(text))


def names_in(claim: str, people: set[str]) -> Iterator[tuple[str, bool]]:
    """Each word that may be a name, and whether that is sure. A capital at the start of a sentence says little.

    `people` holds the words of people's names, in lower case.
    """
    text = fold(claim)
    has_capital_nouns = not is_english(text) and GERMAN.search(text.lower())
    is_readable = is_english(text) or " " not in text
    for match in WORD.finditer(text):
        word = match[0]
        is_first = SENTENCE_START.search(text[: match.start()])
        if word.islower() or word.lower() in NOT_NAMES or (len(word) == 2 and word.isupper()):  # PR, CI
            continue
        if not word.istitle() or word.lower() in people or not (is_first or has_capital_nouns):
            yield word, True
        elif is_readable and AFTER_A_NAME.match(text, match.end()) and not word.endswith(("ly", "ing", "ed")):
            yield word, False


class SourceWords:
    def __init__(self, text: str) -> None:
        self.words = set(re.findall(r"[a-z]+", fold(text).lower())) | set(map(str.lower, CAMEL_PART.findall(text)))
        self.words |= {"utc"} if OFFSET.search(text) else set()
        self.stems = set(map(stem, self.words))
        self.joined = re.sub(r"[\W_]+", "", fold(text).lower())

    def __contains__(self, name: str) -> bool:
        """People write Postgres for PostgreSQL, and github.com for GitHub."""
        name = name.lower()
        if name in self.words or stem(name) in self.stems or name.removesuffix("s") in self.words:
            return True
        is_long = len(name) >= SHORTEST_STEM
        return is_long and (
            name in self.joined or any(name[:n] in self.words for n in range(SHORTEST_PREFIX, len(name)))
        )

    def is_half_of_one_word(self, name: str, claim: str) -> bool:
        """Whether it is half of a name that the sources write as one word, such as "Red Hat"."""
        pairs = re.findall(rf"(?=\b([A-Z]\w+ {name}|{name} [A-Z]\w+)\b)", claim)
        return any(pair.replace(" ", "").lower() in self.words for pair in pairs)
