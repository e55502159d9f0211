"""A forwarded message is stored inside the message that forwards it, after a line with its original author and time.

It has the audience and the authority of whoever forwarded it, and the date on which it was first said.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

MARK = re.compile(r"\[Forwarded(?: from ([^\]\n]{1,200}?))?(?:, (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) UTC)?\]")
OPENING = re.compile(rf"^{MARK.pattern}$", re.MULTILINE)


@dataclass(frozen=True)
class Forward:
    author: str
    at: datetime | None

    @property
    def opening(self) -> str:
        author = f" from {self.author.replace(']', ')')}" if self.author else ""
        return f"[Forwarded{author}{f', {self.at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC' if self.at else ''}]"


def forward_holding(text: str, words: str) -> Forward | None:
    """The forward in which these words of a message stand, if they are not the sender's own."""
    own, *rest = OPENING.split(text)
    words = " ".join(MARK.split(words)[-1].split())
    if not words or words in " ".join(own.split()):
        return None
    for author, stamp, said in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if words in " ".join(said.split()):
            with suppress(ValueError):
                return Forward(author or "", datetime.fromisoformat(f"{stamp}Z"))
            return Forward(author or "", None)
    return None


def first_said(text: str, words: str, sent_at: datetime) -> datetime:
    """When these words of a message were first said. Forwarding an old decision does not make it the latest."""
    forward = forward_holding(text, words)
    return min(forward.at, sent_at) if forward and forward.at else sent_at
