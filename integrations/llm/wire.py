"""The requests, replies and errors that pass between Lore and a provider, in one form for all providers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from memory.errors import LoreError

# A reasoning model's thinking counts as output.
MAX_REPLY_TOKENS = 16_000


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Turn:
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    answers: str = ""
    """On a tool's turn: the id of the call."""
    image: str = ""
    """A `data:` URL. Only the vision endpoint is sent one."""
    original: Any = None
    """On the model's own turn: its reply as the provider sent it, with its tool calls and signed thinking."""


@dataclass(frozen=True)
class Request:
    system: str
    turns: list[Turn]
    tools: list[Tool] = field(default_factory=list)
    schema: dict[str, Any] | None = None
    most_tokens: int = MAX_REPLY_TOKENS
    streams: bool = False


@dataclass(frozen=True)
class Completion:
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    is_cut_off: bool = False
    is_declined: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    original: Any = None

    def turn(self) -> Turn:
        """This reply as a turn, to continue after its tool calls.

        Answer every call, and change nothing before it, not even the tools.
        """
        return Turn("assistant", self.text, original=self.original)


class Provider(Protocol):
    def send(self, request: Request) -> Iterator[str | Completion]:
        """Pieces of text while streaming, then the whole. Raises `ModelFailed`."""

    def close(self) -> None: ...


class ModelFailed(LoreError):
    """Its message never quotes the endpoint, which may have echoed the prompt or the key."""

    reason = ""
    """The provider's own words. Only a test, which sends no text of the workspace's, may show them."""

    def __init__(self, cause: str, *, may_retry: bool = False, retry_after: float | None = None) -> None:
        super().__init__(f"The language model {cause}.")
        self.may_retry, self.retry_after = may_retry, retry_after


class TimedOut(ModelFailed):
    def __init__(self) -> None:
        super().__init__("did not answer in time")


class Nonsense(ModelFailed):
    def __init__(self, cause: str = "gave a reply that Lore could not use", *, may_retry: bool = True) -> None:
        super().__init__(cause, may_retry=may_retry, retry_after=0)


class Refused(ModelFailed):
    """The server works, and found fault with this request."""


class TooLong(Refused):
    """The prompt did not fit. `Session.prompt_room` now allows for that, so a shorter one is worth a try."""

    def __init__(self, context_tokens: int | None) -> None:
        super().__init__("could not hold the whole prompt")
        self.context_tokens = context_tokens


class ReplyLimit(Refused):
    def __init__(self, reply_tokens: int) -> None:
        super().__init__(f"writes at most {reply_tokens:,} tokens")
        self.reply_tokens = reply_tokens


class NotAsked(ModelFailed):
    """No request was sent: a budget is spent, the breaker is open, or the text may not go there."""
