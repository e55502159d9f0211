"""Read a list: a question is about one of its items, or about all of them."""

import re

from memory.documents.formats.lines import LIST_ITEM
from research.answering.files.coverage import Question

# How to do something takes every step. A question with a limit is not answered by the item that only mentions it.
ABOUT_ALL = re.compile(
    r"\bhow (?:do|does|can|should|to)\b|\b(?:steps|procedure|process|than|over|above|under|below)\b", re.IGNORECASE
)
KIND_WEIGHT = 0.15
MIN_LEAD = 0.08


def items_in(body: str) -> list[str]:
    return [line.strip() for line in body.split("\n") if LIST_ITEM.match(line.lstrip())]


def lead_in_of(body: str) -> str:
    return "" if LIST_ITEM.match(first := body.split("\n")[0]) else first.rstrip(":")


def item_asked_for(body: str, section: str, question: Question) -> str:
    """Empty where no one item stands out."""
    if len(items := items_in(body)) < 2 or ABOUT_ALL.search(question.text):
        return ""
    above = f"{section} {lead_in_of(body)}"
    scores = {
        item.removeprefix("- "): question.share(question.credits(f"{item} {above}"))
        + KIND_WEIGHT * question.fit_of_kind(LIST_ITEM.sub("", item, count=1))
        for item in items
    }
    first, *others = sorted(scores, key=lambda item: -scores[item])
    return first if all(scores[first] - scores[other] >= MIN_LEAD for other in others) else ""
