"""The phases of a run, with a listener that is called as each one ends."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from memory.errors import LoreError


@dataclass(frozen=True)
class Phase:
    name: str
    summary: str
    details: list[str]
    ms: float

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


Listener = Callable[[Phase], None]


class Stopped(LoreError):
    """A listener raises this to end the run."""

    def __init__(self) -> None:
        super().__init__("Stopped.")


class Trace:
    def __init__(self, listener: Listener | None = None) -> None:
        self.listener = listener
        self.phases: list[Phase] = []
        self.started = self.phase_started = time.perf_counter()

    @property
    def ms(self) -> float:
        return round((time.perf_counter() - self.started) * 1000, 1)

    def ended(self, name: str, summary: str, details: Sequence[str] = ()) -> None:
        phase = Phase(name, summary, list(details), round((time.perf_counter() - self.phase_started) * 1000, 1))
        self.phases.append(phase)
        if self.listener:
            self.listener(phase)
        self.phase_started = time.perf_counter()
