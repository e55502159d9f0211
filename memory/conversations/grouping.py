"""Which messages form a conversation: a thread, or a run of channel talk with no long pause.

A section of a document is stored as a thread, so it needs no rule of its own.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Protocol

PAUSE = timedelta(minutes=45)


class Placed(Protocol):
    @property
    def channel_id(self) -> int: ...
    @property
    def ts(self) -> str: ...
    @property
    def thread_ts(self) -> str: ...
    @property
    def at(self) -> datetime: ...


def conversations(messages: Sequence[Placed], openers: Collection[tuple[int, str]] = ()) -> Iterator[list[int]]:
    """The messages' positions, grouped by conversation, each oldest first.

    `openers` holds the channel and `ts` of messages whose replies are not among these.
    """
    threads = {*openers, *((each.channel_id, each.thread_ts) for each in messages if each.thread_ts)}
    lanes: dict[tuple[int, str], list[int]] = defaultdict(list)
    for position in sorted(range(len(messages)), key=lambda i: messages[i].at):
        each = messages[position]
        opens_thread = (each.channel_id, each.ts) in threads
        lanes[each.channel_id, each.ts if opens_thread else each.thread_ts].append(position)
    for (_, thread), positions in lanes.items():
        run: list[int] = []
        for position in positions:
            if run and not thread and messages[position].at - messages[run[-1]].at > PAUSE:
                yield run
                run = []
            run.append(position)
        yield run


def grouped[M: Placed](messages: Sequence[M], openers: Collection[tuple[int, str]] = ()) -> list[list[M]]:
    """The conversations, in the order in which they began."""
    found = [[messages[position] for position in run] for run in conversations(messages, openers)]
    return sorted(found, key=lambda run: (run[0].at, run[0].ts))
