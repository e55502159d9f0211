"""Turn a provider's error response into the right kind of `ModelFailed`."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from integrations.llm.wire import ModelFailed, Refused, ReplyLimit, TooLong

LONGEST_RETRY_AFTER = 3600
LONGEST_REASON = 2000
CAUSES = {401: "refused the API key", 403: "refused the API key", 404: "was not found", 429: "is rate-limited"}
# No status or code for these is shared by OpenAI, Anthropic, Google, vLLM, llama.cpp and LM Studio.
OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) is too (long|large)|maximum (model|prompt) length"
    r"|input token count|token limit",
    re.IGNORECASE,
)
STATED_CONTEXT = re.compile(
    r"(?:length (?:is|of(?: only)?)|context size \(|tokens > |tokens allowed \() ?(\d{3,8})\b", re.IGNORECASE
)
REPLY_LIMIT = re.compile(r"max_(completion_|output_|new_)?tokens", re.IGNORECASE)


def unreachable() -> ModelFailed:
    return ModelFailed("could not be reached", may_retry=True)


def refusal(status: int, headers: Mapping[str, str], body: object, most_tokens: int = 0) -> ModelFailed:
    reason = reason_in(body)[:LONGEST_REASON]
    allowed = [number for number in map(int, re.findall(r"\b\d{4,5}\b", reason)) if number < most_tokens]
    failure: ModelFailed
    if status in (400, 413, 422, 500) and OVERFLOW.search(reason):
        stated = STATED_CONTEXT.search(reason)
        failure = TooLong(int(stated[1]) if stated else None)
    elif status in (400, 422) and REPLY_LIMIT.search(reason) and allowed:
        failure = ReplyLimit(max(allowed))
    else:
        kind = Refused if status in (400, 413, 422) else ModelFailed
        failure = kind(
            f"{CAUSES.get(status, 'failed')} (HTTP {status})",
            may_retry=status in (408, 409, 429) or status >= 500,
            retry_after=seconds_in(headers.get("retry-after", "")),
        )
    failure.reason = reason
    return failure


def reason_in(body: object) -> str:
    if isinstance(body, list) and body:
        return reason_in(body[0])
    if isinstance(body, dict):
        return reason_in(body.get("error") or body.get("message") or body.get("detail"))
    return body if isinstance(body, str) else ""


def seconds_in(retry_after: str) -> float | None:
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return min(seconds, LONGEST_RETRY_AFTER) if seconds >= 0 else 0
