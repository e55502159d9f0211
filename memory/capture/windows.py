"""Which messages wait for a language model, and how they are cut into the windows that it reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from memory.conversations.grouping import grouped
from memory.conversations.neighbours import neighbours_of
from memory.models import Message, Workspace
from memory.models.exposure import Exposure

WINDOW_CHARACTERS = 9000
LONGEST_MESSAGE = 1500
CHARACTERS_BESIDE_TEXT = 24
MESSAGES_AT_ONCE = 600
CONTEXT_MESSAGES = 6
# A conversation is read once it has paused, or has kept a message waiting too long.
PAUSE, PATIENCE = timedelta(seconds=60), timedelta(minutes=10)
# What was just read is read again with what follows it, which may take it back.
STILL_OPEN = timedelta(minutes=30)


@dataclass
class Window:
    """Conversations of one channel that share a call."""

    conversations: list[list[Message]] = field(default_factory=list)
    read: dict[int, Message] = field(default_factory=dict)
    """The messages to take facts from. The others are only context."""

    @property
    def shown(self) -> list[Message]:
        return list(dict.fromkeys(message for talk in self.conversations for message in talk))

    @property
    def characters(self) -> int:
        return sum(size_of(message.text) for talk in self.conversations for message in talk)


def size_of(text: str) -> int:
    return min(len(text), LONGEST_MESSAGE) + CHARACTERS_BESIDE_TEXT


def readable_with(clearance: Exposure) -> Q:
    """The condition on rows with a `channel`: that a model with this clearance captures there."""
    allowed = Q(channel__captures=True, channel__slack_only=False)
    return allowed if clearance >= Exposure.PRIVATE else allowed & Q(channel__is_private=False)


def awaiting_model(workspace: Workspace, clearance: Exposure) -> QuerySet[Message]:
    return Message.objects.live().filter(readable_with(clearance), channel__workspace=workspace, awaits_model=True)


def next_windows(
    waiting: QuerySet[Message], now: datetime, characters: int = WINDOW_CHARACTERS
) -> tuple[list[Window], list[Message]]:
    """Windows from the channel with the newest waiting message, newest first; and the messages that must wait on."""
    if (newest := waiting.order_by("-at").first()) is None:
        return [], []
    columns = ("channel__workspace", "author", "document")
    rows = waiting.filter(channel=newest.channel_id).select_related(*columns).defer("terms")
    wanted = {each.pk: each for each in rows.order_by("-at", "-ts")[:MESSAGES_AT_ONCE]}
    near = neighbours_of(wanted, CONTEXT_MESSAGES).values()
    around = {pk for each in near for pk in (*each.opening, *each.earlier, *each.later)} - wanted.keys()
    context = Message.objects.live().filter(pk__in=around).select_related(*columns).defer("terms")
    pieces: list[Window] = []
    pausing: list[Message] = []
    for talk in with_openings(grouped([*wanted.values(), *context]), wanted):
        own = [each for each in talk.read.values() if each.pk in wanted]
        if now - PAUSE < own[-1].at <= now + PAUSE and own[0].at > now - PATIENCE:
            pausing += own
        else:
            pieces += cut(talk, characters)
    return packed(pieces, characters)[::-1], pausing


def with_openings(conversations: list[list[Message]], wanted: dict[int, Message]) -> Iterator[Window]:
    """Those that hold a waiting message. A run of talk also shows the messages in its midst that opened threads."""
    openings = [talk[0] for talk in conversations if talk[-1].thread_ts and not talk[0].thread_ts]
    for talk in conversations:
        if first := next((each for each in talk if each.pk in wanted), None):
            recent = {each.pk for each in talk if each.reading_id and first.at - STILL_OPEN < each.at < first.at}
            read = {each.pk: each for each in talk if each.pk in wanted or each.pk in recent}
            amid = [] if talk[-1].thread_ts else [each for each in openings if talk[0].at < each.at < talk[-1].at]
            yield Window([sorted([*talk, *amid], key=lambda each: each.at)], read)


def cut(whole: Window, characters: int) -> Iterator[Window]:
    """A long conversation in pieces. Each later piece begins with its opening and the last few messages before it."""
    (talk,) = whole.conversations
    start = 0
    while start < len(talk):
        opening = talk[:1] if talk[-1].thread_ts else []
        context = [*opening, *talk[max(len(opening), start - CONTEXT_MESSAGES) : start]] if start else []
        while context and sum(size_of(each.text) for each in context) > characters // 3:
            context.pop(len(opening) if len(context) > len(opening) else 0)
        end, room = start + 1, characters - sum(size_of(each.text) for each in (*context, talk[start]))
        while end < len(talk) and (room := room - size_of(talk[end].text)) >= 0:
            end += 1
        if read := {each.pk: each for each in talk[start:end] if each.pk in whole.read}:
            yield Window([context + talk[start:end]], read)
        start = end


def packed(pieces: Sequence[Window], characters: int) -> list[Window]:
    windows: list[Window] = []
    for piece in pieces:
        if not windows or windows[-1].characters + piece.characters > characters:
            windows.append(Window())
        windows[-1].conversations += piece.conversations
        windows[-1].read |= piece.read
    return windows
