"""Everything that examples are drawn from."""

from dataclasses import dataclass
from functools import cached_property

from memory.training.corpus import Chat


@dataclass(eq=False)
class Material:
    stories: list[Chat]
    archives: list[Chat]

    @cached_property
    def names(self) -> list[str]:
        return sorted({name for chat in self.stories + self.archives for name in chat.first_names})
