"""The evidence's chat as a table, with a row for each message and a column for each of the question's terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.models import Fact, Message
from memory.text.terms import index_terms
from research.answering.evidence import Evidence

Column = NDArray[Any]

SHORT_REPLY_WORDS = 14
MIN_ADDED_SHARE, FADE = 0.05, 0.93
# A message that holds this share of the question's terms names its own subject.
SELF_CONTAINED = 0.5


def asks(said: Message | Fact) -> bool:
    return "?" in said.text[-120:]


def conversations_in(evidence: Evidence) -> list[list[Message]]:
    """A conversation that follows straight on from another, after any pause, is joined to it."""
    earlier = {later: pk for pk, later in evidence.adjacent}
    ending_in: dict[int | None, list[Message]] = {}
    for messages in (each for each in evidence.conversations if not each[0].document_id):
        is_thread = bool(messages[-1].thread_ts)
        joined = ([] if is_thread else ending_in.pop(earlier.get(messages[0].pk), [])) + messages
        ending_in[joined[-1].pk] = joined
    return list(ending_in.values())


@dataclass
class Table:
    """The rows hold one conversation after another, each oldest first."""

    evidence: Evidence

    def __post_init__(self) -> None:
        self.conversations = conversations_in(self.evidence)
        self.messages = [message for each in self.conversations for message in each]
        self.row_of = {message.pk: row for row, message in enumerate(self.messages)}
        self.sizes = np.array([len(each) for each in self.conversations], int)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.numbers = np.repeat(np.arange(len(self.sizes)), self.sizes)
        self.positions = np.arange(len(self.messages)) - self.starts[self.numbers]
        self.question_terms = list(self.evidence.weights) or [""]
        weights = np.array([self.evidence.weights.get(term, 1) for term in self.question_terms])
        self.weights = weights / weights.sum()

    @cached_property
    def terms(self) -> list[set[str]]:
        return [set(index_terms(self.evidence.excerpts[each.pk])) for each in self.messages]

    @cached_property
    def held(self) -> Column:
        """Whether each message holds each of the question's terms."""
        return np.array([[term in terms for term in self.question_terms] for terms in self.terms], float)

    def conversation_of(self, row: int) -> list[Message]:
        return self.conversations[int(self.numbers[row])]

    def shifted(self, column: Column, step: int) -> Column:
        """The values of the messages that are `step` later in the same conversation, or zero."""
        is_inside = (self.positions + step >= 0) & (self.positions + step < self.sizes[self.numbers])
        return np.where(is_inside, np.roll(column, -step), 0)

    def highest(self, column: Column) -> Column:
        """The highest value in each message's conversation."""
        return np.asarray(np.maximum.reduceat(column, self.starts)[self.numbers])

    def carried(self, column: Column, fade: float, step: int) -> Column:
        """The highest value among the earlier messages (`step` is 1) or the later ones (-1), fading with distance."""
        result = np.zeros_like(column)
        for row in range(len(column))[::step][1:]:
            if self.numbers[row] == self.numbers[row - step]:
                result[row] = np.maximum(column[row - step], result[row - step] * fade)
        return result

    def context_of(self, row: int) -> list[Message]:
        """The earlier messages that tell what this one is about: what it replies to, and where the subject came up."""
        start, message = row - int(self.positions[row]), self.messages[row]
        if row == start:
            return []
        is_reply = len(message.text.split()) <= SHORT_REPLY_WORDS or asks(self.messages[row - 1])
        rows = [row - 1] if is_reply else []
        missing = 1 - self.held[[row, *rows]].max(axis=0)
        added = self.held[start:row] * missing @ self.weights * FADE ** np.arange(row - start)[::-1]
        if added.max() > MIN_ADDED_SHARE:
            rows.append(start + int(added.argmax()))
        elif not rows and self.messages[start].ts == message.thread_ts:
            rows.append(start)
        return [self.messages[each] for each in sorted(rows)]

    def replied_to(self, row: int) -> Message | None:
        """The line to show beside a message that does not name its subject: its question, or where that came up."""
        if self.held[row] @ self.weights >= SELF_CONTAINED:
            return None
        context = self.context_of(row)
        naming = (each for each in context if (self.held[self.row_of[each.pk]] > self.held[row]).any())
        return next((each for each in reversed(context) if asks(each)), next(naming, None))
