"""Checks for `doctor`. An app lists its own as `CHECKS` in its `health` module."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "error"]
    """What is merely not configured, or not running, is a warning."""
    topic: str
    detail: str
    remedy: str = ""


Check = Callable[[], Iterable[Finding]]
