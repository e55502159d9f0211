"""Find where a text says that two names mean one thing: an acronym spelled out, a nickname, or a renaming."""

import re
from collections.abc import Iterator

from memory.text.terms import STOP_WORDS

# A capitalised run of words, or one word with a capital, a digit or an underscore inside it.
WORD = r"(?:[A-Z][\w&]{0,40}+|[a-z]{1,40}+[A-Z0-9_]\w{0,40}+)(?:[-.]\w{1,40}+){0,6}"
NAME = rf"(?<![\w@#/]){WORD}(?: {WORD}){{0,3}}"
PHRASE = r"[\w&-]+(?: [\w&-]+){0,7}?(?=[.,;:!?)\n]| [-–—(]|$| (?:so|which|but|here|btw)\b)"
THING = r"(?:[a-z]+ ){0,3}?"
MARKS = re.compile(r"[*`\"“”]|(?<!\w)['‘]|['’](?!\w)")

SAME_THING = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<a>{NAME}) (?:stands for|is short for|is shorthand for|is an acronym for|means) (?P<b>{PHRASE})",
        rf"(?P<a>{NAME}) is (?:(?:our|the) (?:internal |working |code ?)?name for|what we call) (?P<b>{PHRASE})",
        rf"(?P<a>{NAME}),? \(?(?:a\.?k\.?a\.?|also known as|formerly(?: known as)?|previously called) (?P<b>{NAME})",
        rf"(?P<a>{NAME}) (?:is|was|has been|will be) (?:now |being )?"
        rf"(?:called|known as|(?:renamed|rebranded)(?: to| as)?) (?P<b>{NAME})",
        rf"\b(?:[Rr]enam|[Rr]ebrand)(?:e|es|ed|ing)? {THING}(?P<a>{NAME}) (?:to|as) (?P<b>{NAME})",
        rf"\bname {THING}from (?P<a>{NAME}) to (?P<b>{NAME})",
    )
]
ACRONYM = r"[A-Z][A-Za-z0-9&]{0,5}[A-Z]"
BRACKETED_ACRONYM = re.compile(rf"\(({ACRONYM})s?\)")
BRACKETED_MEANING = re.compile(rf"\b({ACRONYM})s?(?: \(| = |: )([\w &-]{{5,80}})")

# What the database looks for, so that only these few messages are read. Each pattern above needs one.
CUES = (
    r"stands for|short(hand)? for|acronym for| means |name for|we call|a\.?k\.?a|known as|formerly|"
    r"called|renam|rebrand|name .{0,40}from "
)
LONGEST_TEXT = 4000


def definitions_in(text: str) -> Iterator[tuple[str, str]]:
    text = MARKS.sub("", text[:LONGEST_TEXT])
    for pattern in SAME_THING:
        for match in pattern.finditer(text):
            if (first := trimmed(match["a"])) and (second := trimmed(match["b"])):
                yield first, second
    for match in BRACKETED_ACRONYM.finditer(text):
        before = re.findall(r"[\w&]+", text[max(0, match.start() - 100) : match.start()])
        if meaning := spelled_by(match[1], [before[-count:] for count in range(2, len(before) + 1)]):
            yield match[1], meaning
    for match in BRACKETED_MEANING.finditer(text):
        after = re.findall(r"[\w&]+", match[2])
        if meaning := spelled_by(match[1], [after[:count] for count in range(2, len(after) + 1)]):
            yield match[1], meaning


def trimmed(name: str) -> str:
    """Without the small words that open a sentence."""
    words = name.split()
    while words and not words[0].isupper() and words[0].lower() in STOP_WORDS:
        words.pop(0)
    return " ".join(words)


def spelled_by(acronym: str, runs: list[list[str]]) -> str:
    """The first run of words whose initials, with or without its small words, make the acronym."""
    wanted = acronym.casefold()
    for words in runs:
        if wanted in (initials(words), initials([word for word in words if word.lower() not in STOP_WORDS])):
            return " ".join(words)
    return ""


def initials(words: list[str]) -> str:
    return "".join(word[0] for word in words).casefold()
