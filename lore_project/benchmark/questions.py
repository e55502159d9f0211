"""Questions to time, taken from the workspace's own talk."""

import random

from memory.errors import InvalidInput
from memory.models import Message, Workspace
from memory.search.query import FILTER

MIN_WORDS, MAX_WORDS = 5, 25
SAMPLED = 30_000


def questions_from(workspace: Workspace, count: int, seed: int) -> list[str]:
    """What people really asked. Where they asked too little, their statements make up the number."""
    said = Message.objects.live().filter(channel__workspace=workspace, document=None, bot_name="").order_by("pk")
    texts = sorted({text for text in said.values_list("text", flat=True)[:SAMPLED] if is_one_sentence(text)})
    if not texts:
        raise InvalidInput(f"These exports have no message of {MIN_WORDS} to {MAX_WORDS} words to ask.")
    random.Random(seed).shuffle(texts)
    texts.sort(key=lambda text: not text.endswith("?"))
    return [texts[number % len(texts)] for number in range(count)]


def is_one_sentence(text: str) -> bool:
    is_plain = "\n" not in text and "://" not in text and not FILTER.search(text)
    return is_plain and text[:1].isalpha() and MIN_WORDS <= len(text.split()) <= MAX_WORDS
