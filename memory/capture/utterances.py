"""Words in their context, as the reader takes them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from memory.capture import keep_score
from memory.capture.passages import (
    Span,
    Turn,
    collapse_spaces,
    spoken,
)
from memory.capture.reader import Reading, read
from memory.models import Message, Person


@dataclass(frozen=True)
class Utterance:
    """Words with their speaker and their time, be they a message or something told to Lore directly."""

    text: str
    author: Person | None
    at: datetime
    channel: str = ""
    context: Sequence["Utterance"] = ()
    message: Message | None = None
    is_parent: bool = False

    @classmethod
    def of(cls, message: Message, context: Sequence[Message], text: str | None = None) -> "Utterance":
        earlier: list[Utterance] = []
        for each in context:
            earlier.append(cls(each.text, each.author, each.at, "", tuple(earlier), each, each.ts == message.thread_ts))
        return cls(
            message.text if text is None else text, message.author, message.at, message.channel.name, earlier, message
        )

    @cached_property
    def turn(self) -> Turn:
        return Turn(self.author.name if self.author else "Someone", self.text, self.is_parent)

    @cached_property
    def reading(self) -> Reading:
        return read(self.turn.author, self.text, [each.turn for each in self.context])

    @cached_property
    def spoken(self) -> str:
        return spoken(self.text)

    @property
    def in_document(self) -> bool:
        return bool(self.message and self.message.document_id)

    @cached_property
    def is_promising(self) -> bool:
        return keep_score.is_promising(self.spoken, in_document=self.in_document)

    @cached_property
    def is_worth_keeping(self) -> bool:
        if not self.is_promising:
            return False
        gaps = [(self.at - each.at).total_seconds() for each in self.context]
        return keep_score.is_worth_keeping(self.spoken, self.reading, gaps, in_document=self.in_document)

    @property
    def day(self) -> date:
        return self.at.astimezone(self.author.zone if self.author else ZoneInfo("UTC")).date()

    def words(self, span: Span | None) -> str:
        return collapse_spaces(re.sub(r"[*`]", "", self.text[slice(*span)])) if span else ""


def is_english_script(text: str) -> bool:
    """The reader knows English. In other scripts it would only guess."""
    letters = [] if text.isascii() else [character for character in text if character.isalpha()]
    return sum(character > "\u024f" for character in letters) <= 0.2 * len(letters) and any(map(str.isalnum, text))
