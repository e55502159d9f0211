"""What passes between Lore and a provider, in one shape for all of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal, Protocol

from memory.errors import LoreError

LONGEST_RETRY_AFTER = 3600
# A reasoning model's thinking counts as output.
MOST_REPLY_TOKENS = 16_000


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
    tool_calls: tuple[ToolCall, ...] = ()
    answers: str = ""
    """On a tool's turn: the id of the call."""
    image: str = ""
    """A `data:` URL. Only the vision endpoint is sent one."""


@dataclass(frozen=True)
class Request:
    system: str
    turns: list[Turn]
    tools: list[Tool] = field(default_factory=list)
    schema: dict[str, Any] | None = None
    most_tokens: int = MOST_REPLY_TOKENS
    streams: bool = False


@dataclass(frozen=True)
class Completion:
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    is_cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0


class Provider(Protocol):
    def send(self, request: Request) -> Iterator[str | Completion]:
        """Pieces of text while streaming, then the whole. Raises `ModelFailed`."""

    def close(self) -> None: ...


class ModelFailed(LoreError):
    """Its message never quotes the endpoint, which may have echoed the prompt or the key."""

    def __init__(self, cause: str, *, may_retry: bool = False, retry_after: float | None = None) -> None:
        super().__init__(f"The language model {cause}.")
        self.may_retry, self.retry_after = may_retry, retry_after


class TimedOut(ModelFailed):
    def __init__(self) -> None:
        super().__init__("did not answer in time")


class Nonsense(ModelFailed):
    def __init__(self, cause: str = "gave a reply that Lore could not use") -> None:
        super().__init__(cause, may_retry=True, retry_after=0)


class TooLong(ModelFailed):
    """The prompt did not fit. `Session.prompt_room` now allows for that, so a shorter one is worth a try."""

    def __init__(self, context_tokens: int) -> None:
        super().__init__(f"holds only about {context_tokens:,} tokens at once, and the prompt was longer")
        self.context_tokens = context_tokens


class NotAsked(ModelFailed):
    """No request was sent: a budget is spent, the breaker is open, or the text may not go there."""


def unreachable() -> ModelFailed:
    return ModelFailed("could not be reached", may_retry=True)


def refusal(status: int, headers: Mapping[str, str]) -> ModelFailed:
    causes = {401: "refused the API key", 403: "refused the API key", 404: "was not found", 429: "is rate-limited"}
    return ModelFailed(
        f"{causes.get(status, 'failed')} (HTTP {status})",
        may_retry=status in (408, 409, 429) or status >= 500,
        retry_after=seconds_in(headers.get("retry-after", "")),
    )


def seconds_in(retry_after: str) -> float | None:
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return min(seconds, LONGEST_RETRY_AFTER) if seconds >= 0 else 0
