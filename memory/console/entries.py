from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from memory.access import Actor


class Section(StrEnum):
    """The sidebar's groups, from top to bottom. `memory.console.sidebar` says which are folded."""

    START = ""
    MEMORY = "The record"
    REVIEW = "Oversight"
    RESEARCH = "Models and agents"
    WORKSPACE = "Operations"


@dataclass(frozen=True)
class Vital:
    tone: Literal["good", "warn", "bad", "unused"]
    text: str


@dataclass(frozen=True)
class Entry:
    """A screen's item in the sidebar, and who may open it."""

    title: str
    icon: str
    """The name of a Material Symbol."""
    section: Section
    role: str | None = None
    """With none, everyone who is signed in."""
    waiting: Callable[[Actor], int] | None = None
    """Counts what waits there for this actor: a badge in the sidebar, and a card on the Overview."""
    order: int = 50
    health: Callable[[Actor], Vital] | None = None
    """A line on an operator's Overview, from stored rows alone."""
    progress: Callable[[Actor], object] | None = None
    """How far some long work has got. Open pages refresh their live parts when it changes."""

    def admits(self, actor: Actor) -> bool:
        return self.role is None or actor.has_role(self.role)
