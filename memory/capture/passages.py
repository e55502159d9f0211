"""The texts that the learned parts read. Training builds its examples with these same functions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from memory.neural.words import Word, words_of

Span = tuple[int, int]

CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
QUOTE = re.compile(r"^(?:>.*|\[(?:file: |Forwarded).*\]|\| .* \||First row of the table: .*)$", re.MULTILINE)
STRUCK = re.compile(r"(?<![\w~])~(?=\S)[^~\n]{1,400}(?<=\S)~(?![\w~])")
URL = re.compile(r"https?://[^\s<>|`\"()]+")
EMPHASIS = re.compile(r"[*`]|(?<!\w)_|_(?!\w)")
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z][a-z]{2}\.)(?<!\b[a-z]\.[a-z]\.)\s+|\n+")

WINDOW_WORDS = 110
MAX_WINDOWS = 4
READER_CONTEXT_WORDS = 22
PASSAGE_CONTEXT_WORDS = 32
PASSAGE_WORDS = 90


class Stance(StrEnum):
    DECISION = "decision"
    FACT = "fact"
    OWNER = "owner"
    DEADLINE = "deadline"
    COMMITMENT = "commitment"
    PROPOSAL = "proposal"
    APPROVAL = "approval"
    REJECTION = "rejection"
    NOT_OURS = "not_ours"
    QUESTION = "question"
    CHATTER = "chatter"


# The reader's outputs for each token, in this order: stances, signals, tags.
STANCES = list(Stance)
SETTLED = STANCES[:5]
SIGNALS = ["plain", "change", "addition", "cancellation"]
TAGS = ["outside", "value_start", "value", "subject"]
OUTSIDE, VALUE_START, VALUE, SUBJECT = range(len(TAGS))
STANCE_COLUMNS = slice(0, len(STANCES))
SIGNAL_COLUMNS = slice(len(STANCES), len(STANCES) + len(SIGNALS))
TAG_COLUMNS = slice(-len(TAGS), None)


@dataclass(frozen=True)
class Turn:
    """A message as the learned parts see it."""

    author: str
    text: str
    is_parent: bool = False


def spoken(text: str) -> str:
    """Blank out what the author does not assert: code, quotes, tables and struck text. Every offset stays the same."""
    text = CODE_BLOCK.sub(lambda match: "code".ljust(len(match[0]))[: len(match[0])], text)
    text = URL.sub(lambda match: link_words(match[0]).ljust(len(match[0])), text)
    for pattern in (QUOTE, STRUCK, EMPHASIS):
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    return text


def link_words(url: str) -> str:
    """A link's last number often names a pull request or a ticket; the rest costs tokens and says little."""
    number = re.search(r"/((?:[A-Z]{2,10}-)?\d{1,6})/?$", url)
    return f"link {number[1]}" if number else "link"


def collapse_spaces(text: str) -> str:
    return " ".join(text.split())


def clipped(text: str, most: int) -> str:
    """Keep both ends of a long message: the topic opens it and the question closes it."""
    words = words_of(text)
    if len(words) <= most:
        return collapse_spaces(text)
    return collapse_spaces(f"{text[: words[most * 2 // 3].start]} … {text[words[-(most // 3)].start :]}")


def sentences(text: str) -> list[Span]:
    starts = [0, *(match.end() for match in SENTENCE_END.finditer(text))]
    return [(a, b) for a, b in zip(starts, [*starts[1:], len(text)], strict=True) if text[a:b].strip()]


def windows(text: str, size: int = WINDOW_WORDS) -> list[list[Word]]:
    """The words of a message in runs that a model can read, cut between sentences where possible."""
    words, starts = words_of(text), {start for start, _ in sentences(text)}
    runs: list[list[Word]] = []
    while words and len(runs) < MAX_WINDOWS:
        cut = size
        if len(words) > size:
            cut = next((i for i in range(size, size // 2, -1) if words[i].start in starts), size)
        runs.append(words[:cut])
        words = words[cut:]
    return runs


def nearest_turns(context: Sequence[Turn], count: int) -> list[Turn]:
    return [turn for turn in context if turn.is_parent] + [turn for turn in context if not turn.is_parent][-count:]


def reader_context(author: str, context: Sequence[Turn]) -> str:
    return " ".join(
        f"{'thread ' if turn.is_parent else ''}{'me' if turn.author == author else 'them'}: "
        + clipped(spoken(turn.text), READER_CONTEXT_WORDS)
        for turn in nearest_turns(context, 1)
    )


def needed_context(context: Sequence[Turn], *, names_subject: bool) -> list[Turn]:
    """A statement that names its subject needs only its thread's parent, or the question that it answers."""
    if not names_subject:
        return nearest_turns(context, 2)
    return [turn for turn in context if turn.is_parent or (turn is context[-1] and "?" in turn.text)]


def focus(text: str, value: Span | None, *, among_others: bool) -> str:
    """The part of a message that holds one statement. Where there are several, brackets say which is meant."""
    if value is None:
        return clipped(text, PASSAGE_WORDS)
    start, end = value
    if among_others:
        first, last = text.rfind("\n", 0, start) + 1, (text + "\n").find("\n", end)
        heading = clipped(text.split("\n", 1)[0], 12) if first else ""
        before, after = clipped(text[first:start], PASSAGE_WORDS // 2), clipped(text[end:last], PASSAGE_WORDS // 3)
        return collapse_spaces(f"{heading if heading.endswith(':') else ''} {before} [[{text[start:end]}]] {after}")
    words = words_of(text)
    at = sum(word.end <= start for word in words)
    first = max(0, min(at - PASSAGE_WORDS * 2 // 3, len(words) - PASSAGE_WORDS))
    shown = words[first : first + PASSAGE_WORDS]
    return collapse_spaces(text[shown[0].start : shown[-1].end]) if shown else ""


def passage(channel: str, author: str, body: str, context: Sequence[Turn]) -> str:
    """A statement with just enough around it to stand alone."""
    earlier = " / ".join(clipped(spoken(turn.text), PASSAGE_CONTEXT_WORDS) for turn in context)
    return collapse_spaces(f"{author.split(' ')[0]}: {body} #{channel} {f'(after: {earlier})' if earlier else ''}")
