"""Anthropic's Messages format."""

from collections.abc import Iterator
from typing import Any

import anthropic

from integrations.llm.refusals import refusal, unreachable
from integrations.llm.wire import Completion, Request, TimedOut, ToolCall, Turn


class Anthropic:
    def __init__(self, base_url: str, api_key: str, model: str, timeout: float) -> None:
        self.model = model
        self.client = anthropic.Anthropic(
            base_url=base_url,
            api_key=api_key or "none",  # given none, the library would look for credentials of its own
            timeout=timeout,
            max_retries=0,
            open_telemetry=False,
            http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
        )

    def close(self) -> None:
        self.client.close()

    def send(self, request: Request) -> Iterator[str | Completion]:
        body: dict[str, Any] = {
            "model": self.model,
            "system": request.system,
            "messages": [message_of(turn) for turn in request.turns],
            "max_tokens": request.most_tokens,
        }
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
        if request.schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
        try:
            if request.streams:
                with self.client.messages.stream(**body) as stream:
                    yield from stream.text_stream
                    reply: Any = stream.get_final_message()
            else:
                reply = self.client.messages.create(**body)
        except anthropic.APITimeoutError:
            raise TimedOut from None
        except anthropic.APIStatusError as error:
            raise refusal(error.status_code, error.response.headers, error.body, request.most_tokens) from None
        except anthropic.APIConnectionError:
            raise unreachable() from None
        yield Completion(
            "".join(block.text for block in reply.content if block.type == "text"),
            tuple(ToolCall(block.id, block.name, block.input) for block in reply.content if block.type == "tool_use"),
            is_cut_off=reply.stop_reason in (None, "max_tokens", "model_context_window_exceeded"),
            is_declined=reply.stop_reason == "refusal",
            input_tokens=reply.usage.input_tokens,
            output_tokens=reply.usage.output_tokens,
            original=[
                block.to_dict(exclude_none=True) for block in reply.content if getattr(block, "text", None) != ""
            ],
        )


def message_of(turn: Turn) -> dict[str, Any]:
    if turn.role == "tool":
        return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": turn.answers, "content": turn.text}]}
    return {"role": turn.role, "content": turn.original or [{"type": "text", "text": turn.text}]}
