"""Cut a long message down to the parts that matter."""

import re
import textwrap
from collections.abc import Mapping
from datetime import datetime

from memory.citations.sources import Source
from memory.models import Message
from memory.text.terms import index_terms

CUT = "…"
SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])|\n")
LONGEST_PIECE = 200


def wording_before(message: Message, before: datetime | None) -> str:
    """The text as it stood then, where the wording before an edit is known."""
    if before and message.edited_at and message.edited_at >= before:
        earlier = [text for at, text in message.revisions if datetime.fromisoformat(at) < before]
        return str(earlier[-1]) if earlier else message.text
    return message.text


def pieces_of(sentence: str) -> list[str]:
    if len(sentence) <= LONGEST_PIECE and sentence.isprintable():  # what `wrap` gives, without its slow search
        return [sentence.rstrip()] if sentence.strip() else []
    return textwrap.wrap(sentence, LONGEST_PIECE)


def excerpt(text: str, weights: Mapping[str, float], most: int) -> str:
    """About `most` characters on one line: the opening, the sentences with the weightiest terms, and what follows."""
    if len(whole := " ".join(text.split())) <= most:
        return whole
    pieces = [piece for sentence in SENTENCE_END.split(text) for piece in pieces_of(sentence)]
    own = [sum(weights.get(term, 0) for term in index_terms(piece)) for piece in pieces]
    worth = [score + 0.5 * earlier for score, earlier in zip(own, [0, *own], strict=False)]
    kept, room = {0}, most - len(pieces[0])
    for position in sorted(range(1, len(pieces)), key=lambda i: -worth[i]):
        if len(pieces[position]) <= room:
            kept.add(position)
            room -= len(pieces[position]) + 1
        elif not worth[position]:
            break
    parts = [
        piece if position in kept else CUT for position, piece in enumerate(pieces) if {position, position - 1} & kept
    ]
    return " ".join(" ".join(parts).split())


def shown_text(source: Source, most: int) -> str:
    """Its text or, where that is too long to show, the part that was quoted."""
    text: str = source.get("passage") or source["text"]
    return f"{CUT} {source['quote']} {CUT}" if len(text) > most and source.get("quote") else text
