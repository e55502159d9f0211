"""The JSON Schema of a structured reply: once for the model to read, and once for its server to enforce."""

from typing import Any

from pydantic import BaseModel

# What OpenAI's strict mode and Anthropic both accept. Pydantic checks the rest when the reply arrives.
ENFORCED = frozenset({"type", "enum", "const", "$ref", "properties", "items", "anyOf", "$defs"})
DESCRIBED = ENFORCED | {"description", "format", "pattern", "minimum", "maximum", "maxLength", "minItems", "maxItems"}


class Shape(BaseModel, extra="forbid"):
    """The base of a structured reply. Providers enforce no tuple, no dict of free keys and no recursion."""


def described_schema(shape: type[Shape]) -> dict[str, Any]:
    return pruned(shape.model_json_schema(), is_strict=False)


def strict_schema(shape: type[Shape]) -> dict[str, Any]:
    return pruned(shape.model_json_schema(), is_strict=True)


def pruned(schema: dict[str, Any], *, is_strict: bool) -> dict[str, Any]:
    kept = {key: value for key, value in schema.items() if key in (ENFORCED if is_strict else DESCRIBED)}
    for key in kept.keys() & {"properties", "$defs"}:
        kept[key] = {name: pruned(part, is_strict=is_strict) for name, part in kept[key].items()}
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        kept["anyOf"] = [pruned(choice, is_strict=is_strict) for choice in choices]
    if "items" in kept:
        kept["items"] = pruned(kept["items"], is_strict=is_strict)
    if is_strict and "properties" in kept:
        kept |= {"required": list(kept["properties"]), "additionalProperties": False}
    return kept
