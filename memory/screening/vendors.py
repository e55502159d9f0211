"""The tokens of several hundred services, by the rules that Kingfisher keeps. It uses no network."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

from memory.screening import Span
from memory.screening.values import looks_random

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

LONG_RUN = re.compile(r"[\w+/=-]{20,}", re.ASCII)


@cache
def scanner() -> "Scanner":
    """Its rules take seconds to compile once, and half a second to load."""
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(cache_dir=Path(settings.LORE_CACHE, "secret-rules")), base64=False)


def vendor_spans(text: str) -> Iterator[Span]:
    if not any(map(looks_random, LONG_RUN.findall(text))):
        return
    for finding in scanner().scan(text):
        if finding.visible:
            yield from (each.span() for each in re.finditer(re.escape(finding.secret), text))
