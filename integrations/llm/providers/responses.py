"""OpenAI's Responses format. Its current models, on Azure too, accept tools only in this format."""

import json
from collections.abc import Iterator
from typing import Any

from integrations.llm.providers.openai_client import OpenAIProvider, failures_named
from integrations.llm.refusals import refusal
from integrations.llm.wire import Completion, Request, ToolCall, Turn


class Responses(OpenAIProvider):
    def send(self, request: Request) -> Iterator[str | Completion]:
        body: dict[str, Any] = {
            "model": self.model,
            "instructions": request.system,
            "input": [item for turn in request.turns for item in items_of(turn)],
            "max_output_tokens": request.most_tokens,
            "store": False,  # by default the provider keeps each prompt for a month, beyond the reach of erasure
        }
        if request.tools:
            body["tools"] = [{"type": "function", "strict": False, **vars(tool)} for tool in request.tools]
            body["include"] = ["reasoning.encrypted_content"]
        if request.schema:
            body["text"] = {
                "format": {"type": "json_schema", "name": "reply", "strict": True, "schema": request.schema}
            }
        with failures_named(request.most_tokens):
            if not request.streams:
                yield completion(self.client.responses.create(**body))
                return
            for event in self.client.responses.create(**body, stream=True):
                if event.type == "response.output_text.delta":
                    yield event.delta
                elif event.type == "error":
                    raise refusal(500, {}, event.message)
                elif event.type in ("response.completed", "response.incomplete", "response.failed"):
                    yield completion(event.response)
                    return
        yield Completion("", is_cut_off=True)


def items_of(turn: Turn) -> list[dict[str, Any]]:
    if turn.original:
        return list(turn.original)
    if turn.role == "tool":
        return [{"type": "function_call_output", "call_id": turn.answers, "output": turn.text}]
    if turn.image:
        picture = {"type": "input_image", "image_url": turn.image, "detail": "auto"}
        return [{"role": turn.role, "content": [{"type": "input_text", "text": turn.text}, picture]}]
    return [{"role": turn.role, "content": turn.text}]


def completion(reply: Any) -> Completion:
    if reply.status == "failed":
        raise refusal(500, {}, reply.error.message)
    is_whole = reply.status != "incomplete"
    messages = [item for item in reply.output if item.type == "message" and item.phase != "commentary"]
    parts = [part for message in messages for part in message.content]
    calls = [item for item in reply.output if is_whole and item.type == "function_call"]
    is_filtered = not is_whole and reply.incomplete_details.reason == "content_filter"
    return Completion(
        "".join(part.text for part in parts if part.type == "output_text"),
        tuple(ToolCall(call.call_id, call.name, json.loads(call.arguments or "{}")) for call in calls),
        is_cut_off=not is_whole,
        is_declined=is_filtered or any(part.type == "refusal" for part in parts),
        input_tokens=reply.usage.input_tokens if reply.usage else 0,
        output_tokens=reply.usage.output_tokens if reply.usage else 0,
        original=[item.to_dict(exclude_none=True) for item in reply.output],
    )
