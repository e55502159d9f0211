"""Conversations as REST and MCP give them. `str()` of each shape is the text that an agent reads."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Self

from django.db.models import OuterRef, Subquery
from pydantic import BaseModel, Field

from memory.access import Actor
from memory.api.lookups import moment_of, offset_of
from memory.api.schemas import snippet
from memory.citations.sources import Source, message_source, ref_of
from memory.conversations.pages import conversation_read, history_read
from memory.conversations.transcript import VISITOR
from memory.models import Channel, Fact, Message
from memory.models.documents import LIBRARY
from memory.timeline.selectors import rulings_on
from memory.timeline.successors import successors

CHANNELS_PER_PAGE = 200


class MessageOut(BaseModel):
    ref: str = Field(description="Names it to lore_read")
    author: str
    at: datetime
    text: str
    is_cut: bool = Field(description="Whether only a part of the text is given. lore_read gives all of it")
    notes: list[str] = Field(description="What Lore knows of it, such as that a person overruled it")
    permalink: str

    @classmethod
    def of(cls, source: Source, text: str | None = None, notes: Sequence[str] = ()) -> Self:
        is_cut = text is not None and len(text) < len(" ".join(source["text"].split()))
        about = {key: source[key] for key in ("author", "at", "permalink")}
        return cls(ref=ref_of(source), text=text or source["text"], is_cut=is_cut, notes=list(notes), **about)

    def __str__(self) -> str:
        """Lines after the first are indented, so that no text can be mistaken for another message."""
        notes = "".join(f" {{{note}}}" for note in [*self.notes, *(["cut"] if self.is_cut else [])])
        text = "\n    ".join(self.text.splitlines())
        return f"[{self.ref}] {self.at:%a %Y-%m-%d %H:%M} {' '.join(self.author.split())}{notes}: {text}"


class ConversationOut(BaseModel):
    channel: str | None
    messages: list[MessageOut] = Field(description="Oldest first")

    @classmethod
    def of(cls, messages: Sequence[Message], replies: Mapping[int, int], overruled: Mapping[int, str]) -> Self:
        def notes(message: Message) -> list[str]:
            is_visitor = message.author and not message.author.is_full_member
            count = f"replies: {replies[message.pk]}" if message.pk in replies else ""
            return list(filter(None, (overruled.get(message.pk), VISITOR if is_visitor else "", count)))

        shown = [MessageOut.of(message_source(each), notes=notes(each)) for each in messages]
        return cls(channel=message_source(messages[0])["channel"], messages=shown)

    def __str__(self) -> str:
        heading = f"## {f'#{self.channel} ' if self.channel else ''}<{self.messages[0].permalink}>"
        return "\n".join([heading, *map(str, self.messages)])


class ListedChannel(BaseModel):
    id: str
    name: str
    is_private: bool
    last_message_at: datetime | None

    def __str__(self) -> str:
        last = f"last message {self.last_message_at:%Y-%m-%d}" if self.last_message_at else "no messages"
        return f"#{self.name} ({self.id}{', private' if self.is_private else ''}): {last}"


class Conversations(BaseModel):
    conversations: list[ConversationOut]
    channels: list[ListedChannel] = Field(default=[], description="Only from lore_history with no channel")
    earlier_cursor: str | None = Field(default=None, description="Gives the page before this one")
    next_cursor: str | None = Field(description="Gives the page after this one")

    def __str__(self) -> str:
        cursors = (("There is more before this", self.earlier_cursor), ("There is more", self.next_cursor))
        lines = [*map(str, self.channels), *map(str, self.conversations)] or ["Nothing was said there."]
        return "\n".join([*lines, *(f'{words}: pass cursor="{cursor}".' for words, cursor in cursors if cursor)])


def overruled_in(actor: Actor, messages: Sequence[Message]) -> dict[int, str]:
    """A note for each message that a person's correction or ruling has replaced."""
    standing = successors(actor=actor, messages=messages)
    ruled = {anchor for pair in rulings_on(actor, standing.values()) for anchor in pair}
    return {
        pk: f"a person overruled this, and what holds is: {snippet(fact.text)}"
        for pk, fact in standing.items()
        if fact.origin == Fact.Origin.CORRECTED or fact.anchor in ruled
    }


def conversation(actor: Actor, ref: str, cursor: str | None) -> Conversations:
    page = conversation_read(actor=actor, ref=ref, cursor=cursor)
    found = (
        [ConversationOut.of(page.messages, page.replies, overruled_in(actor, page.messages))] if page.messages else []
    )
    return Conversations(conversations=found, earlier_cursor=page.earlier, next_cursor=page.later)


def history(
    actor: Actor, channel: str | None, after: str | None, before: str | None, cursor: str | None
) -> Conversations:
    if not channel:
        return channels(actor, offset_of(cursor))
    start, end = (moment_of(actor, each) if each else None for each in (after, before))
    page = history_read(actor=actor, channel=channel, after=start, before=end, cursor=cursor)
    overruled = overruled_in(actor, page.messages)
    found = [ConversationOut.of(each, page.replies, overruled) for each in page.conversations]
    return Conversations(conversations=found, earlier_cursor=page.earlier, next_cursor=page.later)


def channels(actor: Actor, offset: int) -> Conversations:
    latest = Message.objects.live().filter(channel=OuterRef("pk"), thread_ts="").order_by("-at").values("at")[:1]
    rows = Channel.objects.visible_to(actor).exclude(slack_id=LIBRARY).annotate(last=Subquery(latest)).order_by("name")
    end = offset + CHANNELS_PER_PAGE
    page = rows.values_list("slack_id", "name", "is_private", "last")[offset : end + 1]
    found = [
        ListedChannel(id=slack_id, name=name, is_private=is_private, last_message_at=last)
        for slack_id, name, is_private, last in page
    ]
    more = str(end) if len(found) > CHANNELS_PER_PAGE else None
    return Conversations(conversations=[], channels=found[:CHANNELS_PER_PAGE], next_cursor=more)
