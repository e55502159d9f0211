"""Tell made-up words from real ones.

Similarity cannot: among thousands of messages, some are as close to "asdfghjkl" as the best are to a real synonym.
A model's tokenizer can, since it breaks a made-up word into very short pieces.
"""

import re
from collections.abc import Callable, Sized

from memory.text.terms import STOP_WORDS

MARKER_TOKENS = 2  # the start and the end of a text
LONGEST_MADE_UP_PIECE = 3


def is_nonsense(text: str, tokens_of: Callable[[str], Sized]) -> bool:
    """Only unaccented Latin text is judged, as other scripts are always broken into short pieces."""
    words = [word for word in re.findall(r"[a-z0-9]+", text.lower()) if word not in STOP_WORDS]
    if not (words and text.isascii()):
        return False
    return all(is_made_up(word, len(tokens_of(word)) - MARKER_TOKENS) for word in words)


def is_made_up(word: str, pieces: int) -> bool:
    return pieces > 1 and len(word) <= LONGEST_MADE_UP_PIECE * pieces
