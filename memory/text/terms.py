"""Turn text into the terms of the keyword index.

Postgres's own parser neither splits Chinese and Japanese nor keeps `PAY-1042` whole, so the terms are made here.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import Stemmer

LONGEST_TERM = 64
UNSPACED = "\u0e00-\u0e7f\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, kana, Han and Hangul
WORD = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0dff])+"  # Indic vowel signs are not word characters to `re`
TOKEN = re.compile(rf"(?P<unspaced>[{UNSPACED}]+)|{WORD}(?:(?:[-.']|_+){WORD})*")
HAN = re.compile("[\u3400-\u9fff]")
ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652]")
CAMEL_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
DIGIT_GROUP = re.compile(r"(?<=\d),(?=\d{3}\b)")
CONTRACTION = re.compile(r"'(?:s|re|ve|ll|d|m)$")
STOP_WORDS = frozenset(
    """a about all also am an and any are as at be been being but by can could did do does doing for from had has
    have he her hers him his how i if in into is it its just me my of on or our ours she should so some than
    that the their them then there these they this those to too us very was we were what when where which who
    whom whose why will with would you your yours""".split()
)

stemmers = threading.local()


def stems(words: Iterable[str]) -> list[str]:
    if not hasattr(stemmers, "english"):  # a stemmer is not safe to share between threads
        stemmers.english = Stemmer.Stemmer("english", 0)
    return list(stemmers.english.stemWords(words))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return stems([word])[0]


def fold(text: str) -> str:
    """Even out accents, widths, ligatures and apostrophes. Case stays, for telling camelCase apart."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFKD", text))).replace("’", "'")
    return DIGIT_GROUP.sub("", text)


@lru_cache(maxsize=50_000)
def token_terms(token: str) -> Sequence[str]:
    word = CONTRACTION.sub("", token.casefold())
    if word.isalpha():
        parts = CAMEL_PART.findall(token) if not (token.islower() or token.istitle()) else []
        words = [word, *(part.lower() for part in parts)] if len(parts) > 1 else [word]
        return [stem(each) for each in words if each not in STOP_WORDS]
    if re.fullmatch(r"v?\d+(\.\d+)+", word):
        return [word.removeprefix("v")]
    parts = re.split(r"[-._]+", word)
    return [word, *(stem(part) for part in parts if len(parts) > 1 and part not in STOP_WORDS)]


def terms_of(text: str, *, single_characters: bool) -> list[str]:
    terms: list[str] = []
    for match in TOKEN.finditer(fold(text)):
        if run := match["unspaced"]:
            terms += [run[i : i + 2] for i in range(len(run) - 1)] or [run]
            terms += HAN.findall(run) if single_characters else []
        else:
            terms += token_terms(match[0])
    return [term for term in dict.fromkeys(terms) if 0 < len(term) <= LONGEST_TERM]


def index_terms(text: str) -> list[str]:
    return terms_of(text, single_characters=True)


def query_terms(text: str) -> list[str]:
    """A word of one Han character is looked up as it is; in a longer word only the pairs count."""
    return terms_of(text, single_characters=False)
