"""Everything that examples are drawn from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from memory.training.corpus import Chat


@dataclass(eq=False)
class Material:
    stories: list[Chat]
    archives: list[Chat]
    shortlists: list[dict[str, Any]] = field(default_factory=list)
    """Real questions with the messages that the answer model would read, from `research.training.shortlist`."""

    @cached_property
    def names(self) -> list[str]:
        return sorted({name for chat in self.stories + self.archives for name in chat.first_names})
