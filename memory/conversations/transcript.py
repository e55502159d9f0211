"""Conversations as a language model reads them: numbered passages under headings."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import groupby
from zoneinfo import ZoneInfo

from memory.armor import WITHHELD, for_prompt
from memory.citations.sources import Source, is_dated, message_source
from memory.conversations.excerpts import CUT
from memory.models import Fact, Message, Person
from memory.models.exposure import Exposure, exposure_of_channel
from memory.text.sections import SEPARATOR

UTC = ZoneInfo("UTC")
VISITOR = "a guest or outsider"


@dataclass(eq=False)
class Passage:
    source: Source
    text: str
    """As the model reads it: on one line, masked, and perhaps cut."""
    heading: str
    """Names the place. Passages of one conversation share a heading and a `conversation`."""
    conversation: object
    exposure: Exposure
    author: Person | None = None
    message: Message | None = None
    fact: Fact | None = None
    notes: list[str] = field(default_factory=list)
    """What Lore knows of it, such as that a person overruled it."""
    number: int = 0

    @property
    def at(self) -> datetime:
        return datetime.fromisoformat(self.source["at"])

    @property
    def day(self) -> date:
        """The day as its author had it, from which "tomorrow" counts."""
        return self.at.astimezone(self.author.zone if self.author else UTC).date()

    @property
    def is_undated(self) -> bool:
        return not is_dated(self.source)

    @property
    def is_from_visitor(self) -> bool:
        return self.author is not None and not self.author.is_full_member

    @property
    def all_notes(self) -> list[str]:
        return [*self.notes, *([VISITOR] if self.is_from_visitor else [])]

    def __str__(self) -> str:
        about = "".join(f" {{{note}}}" for note in self.all_notes)
        # The heading above names a passage's document and section.
        author = f"page {self.source['page']}" if self.message and self.message.document else self.source["author"]
        author = author.removesuffix(self.author.mark) if self.author else author  # the note says it
        return f"[{self.number}] {plain(author)}{about}: {self.text}"


def plain(name: str) -> str:
    """A name is chosen by its owner, and must not pass for one of Lore's notes."""
    return for_prompt(" ".join(name.replace("{", "(").replace("}", ")").split())[:150])


def passages_of(conversation: list[Message], excerpts: Mapping[int, str]) -> list[Passage]:
    """Less any message that tries to give a model instructions."""
    first = conversation[0]
    kind = "a thread" if conversation[-1].thread_ts else "talk"
    if first.document:
        names = filter(None, [first.document.name, *first.section.split(SEPARATOR)])
        kind = f"the document {SEPARATOR.join(map(plain, names))}"
    heading = f"{kind} in #{plain(first.channel.name)}" if message_source(first)["channel"] else kind
    return [
        Passage(message_source(each), text, heading, first.pk, exposure_of_channel(each.channel), each.author, each)
        for each in conversation
        if (text := for_prompt(excerpts[each.pk])) != WITHHELD and for_prompt(each.text) != WITHHELD
    ]


def numbered(passages: Iterable[Passage]) -> dict[int, Passage]:
    found = dict(enumerate(passages, 1))
    for number, passage in found.items():
        passage.number = number
    return found


def transcript(passages: Iterable[Passage], adjacent: Collection[tuple[int, int]] | None = None) -> str:
    """With `adjacent`, a mark stands between any two other messages, for what was left out."""
    lines = []
    for _, group in groupby(passages, key=lambda each: each.conversation):
        previous: Passage | None = None
        for passage in group:
            day = f"{passage.day:%a %Y-%m-%d}" if passage.message or passage.fact else "today"
            if previous is None:
                lines.append(f"## {'no date' if passage.is_undated else day}, {passage.heading}")
            elif passage.day != previous.day:
                lines.append(f"-- {day}")
            if adjacent is not None and previous and previous.message and passage.message:
                lines += [] if (previous.message.pk, passage.message.pk) in adjacent else [CUT]
            lines.append(str(passage))
            previous = passage
    return "\n".join(lines)
