"""The providers' wire formats, for the scripted model: what each sends, and what each refuses with HTTP 400."""

import json
import zlib

SCHEMA_WORDS = {"type", "enum", "const", "$ref", "$defs", "properties", "required", "additionalProperties", "items"}
SCHEMA_WORDS |= {"anyOf", "description", "title"}


class BadRequest(Exception):
    pass


def require(condition, reason):
    if not condition:
        raise BadRequest(reason)


def check_schema(schema):
    """What OpenAI's strict mode and Anthropic's structured output both take."""
    require(schema.keys() <= SCHEMA_WORDS, f"Invalid schema: {sorted(schema.keys() - SCHEMA_WORDS)} is not permitted.")
    require(schema.keys() & {"type", "$ref", "anyOf"}, "Invalid schema: it must have a type.")
    require("$ref" not in schema or len(schema) == 1, "Invalid schema: $ref cannot have keywords.")
    require(schema.get("type") != "array" or "items" in schema, "Invalid schema: an array needs items.")
    if schema.get("type") == "object":
        require(schema.get("additionalProperties") is False, "Invalid schema: additionalProperties must be false.")
        require(set(schema.get("required", ())) == set(schema["properties"]), "Invalid schema: a key is optional.")
    parts = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", [])]
    for part in [*parts, *([schema["items"]] if "items" in schema else [])]:
        check_schema(part)


def signature(*conversation):
    """Thinking is good only after the very prompt and tools that it was made for."""
    return f"signed-{zlib.crc32(json.dumps(conversation, sort_keys=True).encode())}"


def numbered_calls(says, turns):
    return [(f"call-{len(turns)}-{n}", name, arguments) for n, (name, arguments) in enumerate(says.tools)]


def named_events(events):
    return [f"event: {kind}\ndata: {json.dumps({'type': kind} | more)}" for kind, more in events]


class ChatCompletions:
    """As strict as DeepSeek about reasoning, and as Google about a call's signature."""

    limit = "max_tokens"
    overflow = "This model's maximum context length is {context} tokens. However, you requested {asked} tokens."

    def check(self, body):
        if described := body.get("response_format"):
            check_schema(described["json_schema"]["schema"])
        answered = [each.get("tool_call_id") for each in body["messages"]]
        for message in body["messages"]:
            for call in message.get("tool_calls", []):
                require(message.get("reasoning_content"), "The reasoning_content must be passed back.")
                require(call.get("extra_content"), "Function call is missing a thought_signature.")
                require("index" not in call, "Extra inputs are not permitted.")
                require(call["id"] in answered, "Each tool call must be followed by a tool message.")

    def reply(self, body, says, used):
        calls = [
            {"index": n, "id": pk, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            | {"extra_content": {"google": {"thought_signature": "signed"}}}
            for n, (pk, name, arguments) in enumerate(numbered_calls(says, body["messages"]))
        ]
        message = {"role": "assistant", "content": says.text, "reasoning_content": says.thinking, "tool_calls": calls}
        finish = "length" if says.cut_off else "content_filter" if says.declines else "tool_calls" if calls else "stop"
        choice = {"index": 0, "message": message | {"tool_calls": calls or None}, "finish_reason": finish}
        return {"choices": [choice], "usage": {"prompt_tokens": used[0], "completion_tokens": used[1]}}

    def events(self, whole):
        (choice,) = whole["choices"]
        message = choice["message"]
        deltas = [{key: character} for key in ("reasoning_content", "content") for character in message[key]]
        for call in message["tool_calls"] or []:
            pieces = [{"index": call["index"], "function": {"arguments": c}} for c in call["function"]["arguments"]]
            opening = call | {"function": call["function"] | {"arguments": ""}}
            deltas += [{"tool_calls": [piece]} for piece in [opening, *pieces]]
        events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        events += [{"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}]
        return [*(f"data: {json.dumps(each)}" for each in [*events, whole | {"choices": []}]), "data: [DONE]"]


class Responses:
    limit = "max_output_tokens"
    overflow = "Your input exceeds the context window of this model."

    def check(self, body):
        require(body["max_output_tokens"] >= 16, "Invalid 'max_output_tokens': integer below minimum value.")
        require(all("name" in tool for tool in body.get("tools", [])), "Missing required parameter: 'tools[0].name'.")
        if described := body.get("text"):
            require("name" in described["format"], "Missing required parameter: 'text.format.name'.")
            check_schema(described["format"]["schema"])
        items = body["input"]
        answered = [item["call_id"] for item in items if item.get("type") == "function_call_output"]
        for before, item in zip([{}, *items], items, strict=False):
            if item.get("type") == "reasoning":
                require(item.get("encrypted_content"), "Items are not persisted when `store` is set to false.")
            if item.get("type") == "function_call":
                is_in_place = before.get("type") in ("reasoning", "message", "function_call")
                require(is_in_place, "A function call was provided without its required reasoning item.")
                require(item["call_id"] in answered, "No tool output found for function call.")

    def reply(self, body, says, used):
        part = {"type": "output_text", "text": says.text, "annotations": []}
        content = [{"type": "refusal", "refusal": "No."}] if says.declines else [part]
        output = [{"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "sealed"}]
        if says.text or says.declines:
            output += [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
        output += [
            {"type": "function_call", "id": f"fc-{pk}", "call_id": pk, "name": name, "arguments": json.dumps(arguments)}
            for pk, name, arguments in numbered_calls(says, body["input"])
        ]
        return {
            "status": "incomplete" if says.cut_off else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if says.cut_off else None,
            "output": output,
            "usage": {"input_tokens": used[0], "output_tokens": used[1]},
        }

    def events(self, whole):
        text = "".join(part.get("text", "") for item in whole["output"] for part in item.get("content", []))
        deltas = [("response.output_text.delta", {"delta": character}) for character in text]
        return named_events([*deltas, (f"response.{whole['status']}", {"response": whole})])


class Messages:
    limit = "max_tokens"
    overflow = "prompt is too long: {asked} tokens > {context} maximum"

    def check(self, body):
        if described := body.get("output_config"):
            check_schema(described["format"]["schema"])
        blocks = [block for message in body["messages"] for block in message["content"]]
        require(all(block.get("text") != "" for block in blocks), "text content blocks must be non-empty")
        answered = [block.get("tool_use_id") for block in blocks]
        for place, message in enumerate(body["messages"]):
            for block in message["content"]:
                if block["type"] == "tool_use":
                    signed = signature(body["system"], body.get("tools"), body["messages"][:place])
                    require(message["content"][0].get("signature") == signed, "Invalid `signature` in `thinking` block")
                    require(block["id"] in answered, "`tool_use` ids were found without `tool_result` blocks")

    def reply(self, body, says, used):
        signed = signature(body["system"], body.get("tools"), body["messages"])
        content = [{"type": "thinking", "thinking": says.thinking, "signature": signed}]
        content += [{"type": "text", "text": says.text}]
        content += [
            {"type": "tool_use", "id": pk, "name": name, "input": arguments}
            for pk, name, arguments in numbered_calls(says, body["messages"])
        ]
        ending = "refusal" if says.declines else "tool_use" if says.tools else "end_turn"
        usage = {"input_tokens": used[0], "output_tokens": used[1]}
        message = {"id": "m", "type": "message", "role": "assistant", "content": content, "usage": usage}
        return message | {"stop_reason": "max_tokens" if says.cut_off else ending}

    def events(self, whole):
        events = [("message_start", {"message": whole | {"content": [], "stop_reason": None}})]
        for index, block in enumerate(whole["content"]):
            opening = block | {key: "" for key in ("text", "signature") if key in block}
            deltas = [{"type": "text_delta", "text": character} for character in block.get("text", "")]
            deltas += [{"type": "signature_delta", "signature": block["signature"]}] if "signature" in block else []
            events += [("content_block_start", {"index": index, "content_block": opening})]
            events += [("content_block_delta", {"index": index, "delta": delta}) for delta in deltas]
            events += [("content_block_stop", {"index": index})]
        events += [("message_delta", {"delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]})]
        return named_events([*events, ("message_stop", {})])


FORMATS = {"completions": ChatCompletions(), "responses": Responses(), "messages": Messages()}
