"""The sidebar: what everyone uses is in sight, what waits appears while it waits, and the rest is folded away."""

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
    """A folded screen that takes no role goes under "More", so that a member has one fold."""
    in_sight: dict[str, list[Screen]] = {}
    folded: dict[str, list[Screen]] = {MORE: []}
    for screen in screens:
        if (entry := screen.entry).section in IN_SIGHT:
            in_sight.setdefault(entry.section, []).append(screen)
        else:
            folded.setdefault(entry.section if entry.role else MORE, []).append(screen)
    queues = [screen for screen in screens if screen.entry.waiting]
    return {"in_sight": list(in_sight.items()), "queues": queues, "folded": list(folded.items())}
