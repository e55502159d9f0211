"""Extract the final answer from a model's reply, without its reasoning."""

import json
import re

from pydantic import BaseModel, ValidationError

from integrations.llm.wire import Nonsense

TAG = r"(?:think|thinking|thought|reasoning|analysis|scratchpad)"
CLOSING = re.compile(rf"</{TAG}>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.IGNORECASE)
OPENING = re.compile(rf"<{TAG}>|\[THINK\]|<\|channel\|>analysis", re.IGNORECASE)
UNFINISHED_TAG = re.compile(r"[<\[][\w|/>]{0,20}$")


def without_reasoning(text: str) -> str:
    """Some chat templates open the thinking themselves, so a reply may hold only its closing tag."""
    return OPENING.split(CLOSING.split(text)[-1])[0]


def safe_so_far(text: str) -> str:
    """The part of a streaming reply that can be shown. Its end is held back if it may be the start of a tag."""
    return UNFINISHED_TAG.sub("", without_reasoning(text)).lstrip()


def final_json[Shape: BaseModel](text: str, shape: type[Shape]) -> Shape:
    """The last JSON object, with any prose or fence around it set aside. An earlier one was a draft."""
    decoder = json.JSONDecoder()
    position = 0
    last = None
    while opening := re.compile(r'\{\s*["}]').search(text, position):
        try:
            last, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):  # a whole object inside a broken one is no answer either
            raise Nonsense("gave broken JSON") from None
    try:
        return shape.model_validate(last)
    except ValidationError:
        raise Nonsense("did not reply in the shape asked for") from None
