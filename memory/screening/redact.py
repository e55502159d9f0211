"""What happens to every text before it is stored or searched for."""

import re
import unicodedata

from memory.screening import Span
from memory.screening.labelled import labelled_spans
from memory.screening.shapes import shaped_spans
from memory.screening.vendors import vendor_spans

REDACTED = "[redacted]"

# Postgres refuses NUL, UTF-8 cannot carry a lone surrogate, and other controls could drive a terminal.
UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", UNSTORABLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def credentials_in(text: str) -> list[Span]:
    """In order. They may overlap."""
    return sorted([*shaped_spans(text), *labelled_spans(text), *vendor_spans(text)])


def screen(text: str) -> str:
    """Clean a text and redact its credentials."""
    text = clean(text)
    kept = []
    done = 0
    for start, end in credentials_in(text):
        if start >= done:
            kept += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*kept, text[done:]])
