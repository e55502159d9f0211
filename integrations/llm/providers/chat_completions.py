"""The Chat Completions format, as Ollama, vLLM, llama.cpp and most gateways speak it."""

import json
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from integrations.llm.context import context_if_truncated
from integrations.llm.providers.openai_client import OpenAIProvider, failures_named
from integrations.llm.wire import Completion, Request, ToolCall, TooLong, Turn

# DeepSeek, OpenRouter and Google each refuse a tool's result without their own form of the thinking before it.
PASSED_BACK = ("content", "tool_calls", "reasoning_content", "reasoning", "reasoning_details", "extra_content")
SENT_IN_PIECES = ("content", "reasoning_content", "reasoning", "arguments")


class ChatCompletions(OpenAIProvider):
    def send(self, request: Request) -> Iterator[str | Completion]:
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": "system", "content": request.system}, *map(message_of, request.turns)],
            "max_tokens": request.most_tokens,
        }
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        if request.schema:
            described = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        with failures_named(request.most_tokens):
            if request.streams:
                options: Any = {"include_usage": True}
                chunks = self.client.chat.completions.create(**body, stream=True, stream_options=options)
                reply = yield from streamed(chunks)
            else:
                reply = self.client.chat.completions.create(**body).to_dict(warnings=False)
        yield completion(request, reply)


def message_of(turn: Turn) -> dict[str, Any]:
    message: dict[str, Any] = {"role": turn.role, "content": turn.text}
    if turn.image:
        message["content"] = [
            {"type": "text", "text": turn.text},
            {"type": "image_url", "image_url": {"url": turn.image}},
        ]
    if turn.answers:
        message["tool_call_id"] = turn.answers
    return message | (turn.original or {})


def streamed(chunks: Iterable[Any]) -> Generator[str, None, dict[str, Any]]:
    """Yields the text, and returns the reply as it would have come in one piece."""
    reply: dict[str, Any] = {}
    message: dict[str, Any] = {}
    calls: dict[int, dict[str, Any]] = {}
    finish = "length"  # unless the stream gets as far as saying otherwise
    for chunk in (each.to_dict(warnings=False) for each in chunks):
        reply |= {key: value for key, value in chunk.items() if value}
        for choice in chunk["choices"][:1]:
            finish = choice.get("finish_reason") or finish
            delta = choice["delta"]
            for piece in delta.pop("tool_calls", None) or []:
                merge(calls.setdefault(piece.pop("index", len(calls)), {}), piece)
            merge(message, delta)
            if delta.get("content"):
                yield delta["content"]
    return reply | {"choices": [{"message": message | {"tool_calls": [*calls.values()]}, "finish_reason": finish}]}


def merge(whole: dict[str, Any], piece: dict[str, Any]) -> None:
    for key, value in piece.items():
        if isinstance(value, dict):
            merge(whole.setdefault(key, {}), value)
        elif value:
            whole[key] = whole[key] + value if key in whole and key in (*SENT_IN_PIECES, "reasoning_details") else value


def completion(request: Request, reply: dict[str, Any]) -> Completion:
    choice = reply["choices"][0]
    usage = reply.get("usage") or {}
    message = choice["message"]
    counted = usage.get("prompt_tokens") or 0
    if context := context_if_truncated(request, counted, is_ollama=reply.get("system_fingerprint") == "fp_ollama"):
        raise TooLong(context)
    is_cut_off = choice.get("finish_reason") == "length"
    calls = [] if is_cut_off else message.get("tool_calls") or []
    for call in calls:
        call.pop("index", None)
    return Completion(
        message.get("content") or "",
        tuple(
            ToolCall(c["id"], c["function"]["name"], json.loads(c["function"].get("arguments") or "{}")) for c in calls
        ),
        is_cut_off=is_cut_off,
        is_declined=choice.get("finish_reason") == "content_filter" or bool(message.get("refusal")),
        input_tokens=counted,
        output_tokens=usage.get("completion_tokens") or 0,
        original={key: message[key] for key in PASSED_BACK if message.get(key)},
    )
