"""Find a model's quotation in the text that it cites."""

import re

from memory.text.terms import UNSPACED

WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
OMISSION = re.compile(r"\[?(?:…|\.{3})\]?")
SIGN = r"[$€£¥₹#@]?"


def quotation_in(text: str, quote: str) -> str | None:
    """The text's own words for a quotation. Case, punctuation and markup may differ, and "…" may skip some."""
    found, position = [], 0
    for part in filter(None, map(str.strip, OMISSION.split(quote))):
        if words := WORD.findall(part):
            gap = r"[\W_]*"
            pattern = rf"{SIGN}(?<![a-z\d]){gap.join(map(re.escape, words))}(?![a-z\d]|[.,]\d)[%.?!]?"
        else:  # an emoji can be a whole answer
            pattern = re.escape(part)
        if (match := re.compile(pattern, re.IGNORECASE).search(text, position)) is None:
            return None
        found.append(match[0])
        position = match.end()
    return " … ".join(found) or None
