"""Lay out the sidebar. Common screens are always shown, queues while they have items, and the rest is folded away."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.console.entries import Entry, Section

IN_SIGHT = (Section.START, Section.MEMORY)
MORE = "More"


@dataclass(frozen=True)
class Screen:
    entry: Entry
    url: str
    waiting: int


def sidebar(screens: Sequence[Screen]) -> dict[str, object]:
    """Folded screens that need no role all go under "More", so that a member sees only one folded group."""
    in_sight: dict[str, list[Screen]] = {}
    folded: dict[str, list[Screen]] = {MORE: []}
    for screen in screens:
        entry = screen.entry
        if entry.section in IN_SIGHT:
            in_sight.setdefault(entry.section, []).append(screen)
        else:
            folded.setdefault(entry.section if entry.role else MORE, []).append(screen)
    queues = [screen for screen in screens if screen.entry.waiting]
    return {"in_sight": list(in_sight.items()), "queues": queues, "folded": list(folded.items())}
