"""How well a text covers a question: word for word, and by words of like meaning."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from memory.neural.checkpoint import Floats
from memory.search.embedder import configured_local_embedder
from memory.text.terms import STOP_WORDS, TOKEN, fold, index_terms

# Words that shape a question, and that its answer need not hold.
ASKING_WORDS = frozenset(
    """allow amount call come current get give go got happen know like list long make many may might more much must
    need not now often one ought out per please quick say show soon take tell thing up use""".split()
)
ABBREVIATION = re.compile(r"\b[A-Z]{2,3}\b")
# Between these similarities of two words, one counts for ever more of the other.
UNLIKE, ALIKE, MAX_FOR_A_LIKE_WORD = 0.35, 0.65, 0.85
# A name in the sentence before still says what a sentence is about.
NAME_NEARBY, WORD_NEARBY = 0.9, 0.5
MAX_COMPARED_WORDS = 60
MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b"
COUNT = r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|half|no|none|unlimited)\b"
# For each kind of answer, how a question asks for it and how a text gives it.
KINDS = {
    name: (re.compile(asks, re.IGNORECASE), re.compile(gives))
    for name, (asks, gives) in {
        "money": (r"\b(?:costs?|price[ds]?|charges?|fees?|spend|pay for)\b", r"[$€£¥₹]|\d ?[A-Z]{3}\b|\b[A-Z]{3} ?\d"),
        "span": (r"\bhow (?:long|soon|quickly|early|far)\b", r"(?i)\b(?:second|minute|hour|day|week|month|year)"),
        "frequency": (
            r"\bhow often\b",
            r"(?i)\b(?:every|each|once|twice|(?:dai|week|month|quarter|year|annual)l?ly)\b",
        ),
        "number": (r"\bhow (?:many|much)\b", f"(?i){COUNT}"),
        "time": (
            r"^when\b|\b(?:what|which) (?:time|day|date)",
            rf"(?i){MONTH}|days?\b|\d[:./-]\d|\d ?[ap]m\b|\b20\d\d\b",
        ),
        "person": (r"^who\b", r"\b[A-Z][a-z]+ [A-Z][a-z]+|@\w"),
    }.items()
}


@dataclass(frozen=True)
class Word:
    text: str
    term: str
    weight: float
    is_name: bool
    """A name, a code or a number, for which no like word will do."""


@lru_cache(maxsize=20_000)
def vector_of(text: str) -> Floats:
    """Raises `ModelUnavailable`."""
    return configured_local_embedder().embed([text])[0]


def likeness(a: str, b: str) -> float:
    return float(vector_of(a) @ vector_of(b))


def terms_in(text: str) -> set[str]:
    """To search, "IT" and "US" are only small words."""
    return {*index_terms(text), *map(str.lower, ABBREVIATION.findall(text))}


def names_in(texts: Iterable[str]) -> set[str]:
    """The words that have a capital within a sentence, and never come without one."""
    text = "\n".join(texts)
    return set(map(str.lower, re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", text))) - set(re.findall(r"\b[a-z]+\b", text))


class Question:
    def __init__(self, text: str, weights: Mapping[str, float], names: Collection[str] = ()) -> None:
        """`weights` say how telling each term is. One that occurs nowhere is as telling as any.

        `names` are the words that are names even where the question has them in small letters.
        """
        self.text = text
        self.kinds = [gives for asks, gives in KINDS.values() if asks.search(text)]
        rarest, words = max(weights.values(), default=1), {}
        for place, token in enumerate(match[0] for match in TOKEN.finditer(fold(text))):
            is_name = any(map(str.isdigit, token)) or (place > 0 and token[0].isupper() and not text.isupper())
            is_name = is_name or token.lower() in names
            terms = index_terms(token) or [token.lower()] * bool(ABBREVIATION.fullmatch(token) and is_name)
            for term in terms if not token.isascii() else terms[:1]:
                if is_name or term not in ASKING_WORDS:
                    words[term] = Word(token.lower(), term, weights.get(term, rarest) ** 0.5, is_name)
        self.words = list(words.values())
        self.terms = set(words)

    def share(self, credits: Mapping[Word, float]) -> float:
        return sum(word.weight * credit for word, credit in credits.items()) / (sum(w.weight for w in self.words) or 1)

    def exact_share(self, terms: Collection[str]) -> float:
        return self.share({word: word.term in terms for word in self.words})

    def credits(self, text: str, nearby: Collection[str] = ()) -> dict[Word, float]:
        """From 0 to 1 for each word. `nearby` holds the terms of the text around."""
        terms = terms_in(text)
        others = [each for each in dict.fromkeys(re.findall(r"[a-z]{3,}", text.lower())) if each not in STOP_WORDS]
        credits = {}
        for word in self.words:
            credit = 1 if word.term in terms else (NAME_NEARBY if word.is_name else WORD_NEARBY) * (word.term in nearby)
            if credit < 1 and not word.is_name:
                closest = max((likeness(word.text, each) for each in others[:MAX_COMPARED_WORDS]), default=0)
                credit = max(credit, MAX_FOR_A_LIKE_WORD * min((closest - UNLIKE) / (ALIKE - UNLIKE), 1))
            credits[word] = credit
        return credits

    def fit_of_kind(self, text: str) -> float:
        """Whether a text gives the kind of thing that is asked for, from 0 to 1."""
        return sum(bool(gives.search(text)) for gives in self.kinds) / len(self.kinds) if self.kinds else 0
