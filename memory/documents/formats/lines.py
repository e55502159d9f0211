"""Find paragraphs, lists and headings in lines that carry no markup."""

import re
from collections.abc import Sequence
from itertools import pairwise

from memory.documents.structure import MINOR_HEADING, Block, Heading, Listing, Paragraph

MARKER = r"[-*+•◦▪●○■–‣☐☑☒\x95\uf0a7\uf0b7]|\(?(?:\d{1,3}|[a-z])[.)]|Step \d{1,3}[.:]"
LIST_ITEM = re.compile(rf"(?:{MARKER})\s")
LAST_WORD = re.compile(r"(?!1\.)\w+\.")
CLOSED = re.compile(r"[.!?:。！？؟][\"'”’)\]]?$")
LABELLED = re.compile(r"[A-Z][\w ]{0,24}: ")
# Short, with no value and no full stop: "Contractors", "3.1 Travel and meals".
TITLE = re.compile(r"(?:\d+(?:\.\d+)+\.? )?[^\W\d_a-z](?:[^\W\d]|[ &/'’()-]){2,48}:?")
STATES = re.compile(r"\b(?:is|are|was|were|has|have|will|must|may|can)\b")
LONGEST_TITLE_WORDS = 6
LONGEST_BOLD_TITLE = 80
FULL_LINE = 0.7
MIN_WRAP_WIDTH = 50


def wrap_width(lines: Sequence[str]) -> int:
    lengths = sorted(len(line) for line in lines if line)
    return max(MIN_WRAP_WIDTH, lengths[len(lengths) * 4 // 5] if lengths else 0)


def is_full(line: str, width: int) -> bool:
    return len(line) >= FULL_LINE * width and not CLOSED.search(line)


def starts_item(line: str, above: Sequence[str], width: int) -> bool:
    """A sentence that wraps just before its last word, such as "30.", starts no list."""
    ends_sentence = LAST_WORD.match(line) and is_full(above[-1], width) and not LIST_ITEM.match(above[0])
    return bool(LIST_ITEM.match(line)) and not ends_sentence


def unwrapped(lines: Sequence[str], width: int = 0) -> list[str]:
    """Join the lines that were broken only because they were full."""
    lines = [" ".join(line.split()) for line in lines]
    width = width or wrap_width(lines)
    found: list[list[str]] = []
    for previous, line in pairwise(["", *lines]):
        is_wrapped = line[:1].islower() or (is_full(previous, width) and not LABELLED.match(line))
        if previous and line and is_wrapped and not starts_item(line, found[-1], width):
            found[-1].append(line)
        elif line:
            found.append([line])
    return [" ".join(each) for each in found]


def block_of(text: str, page: int = 1, *, is_bold: bool = False) -> Block:
    """A paragraph, unless it starts with a list's marker or is a short line in bold."""
    if is_bold and len(text) <= LONGEST_BOLD_TITLE and text[-1] not in ".!,;" and not LABELLED.match(text):
        return Heading(text, MINOR_HEADING, page)
    return Listing([text], page) if LIST_ITEM.match(text) else Paragraph(text, page)


def with_plain_titles(blocks: list[Block]) -> list[Block]:
    """Turn each line that looks like a title into a heading, unless only more such lines follow it."""
    like_titles = [is_title(block, following) for block, following in pairwise([*blocks, None])]
    return [
        Heading(block.text, MINOR_HEADING, block.page)
        if isinstance(block, Paragraph) and like_titles[position] and not all(like_titles[position + 1 : position + 3])
        else block
        for position, block in enumerate(blocks)
    ]


def is_title(block: Block | None, following: Block | None) -> bool:
    text = block.text if isinstance(block, Paragraph) else ""
    if text.endswith(":") and isinstance(following, Listing):  # it introduces only the list
        return False
    return bool(TITLE.fullmatch(text)) and len(text.split()) <= LONGEST_TITLE_WORDS and not STATES.search(text)
