"""Whole sentences out of messages, cleaned of what does not read well in a summary."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from memory.capture.passages import CODE_BLOCK, QUOTE, STRUCK
from memory.models import Message
from memory.text.terms import query_terms
from research.answering.answer import shortened
from research.summaries import cues

LONGEST_QUOTE = 280
LONGEST_READ = 6000
MIN_TERMS = 4
ENOUGH_TERMS = 14
CONTEXT_REACH = 6
DECORATION = re.compile(r"`|@(?:channel|here)\b")
EMPHASIS = re.compile(r"(?<![\w*])([*_])(?=\w)([^*_\n]{1,200})(?<=\S)\1(?![\w*])")
# A log line, a path or a stack trace.
PASTED = re.compile(r"[^\s\[\]]{45}|</?\w+[ >]|\b(?:WARN|ERROR|INFO|DEBUG)\b|\wException\b")
ATTRIBUTION = re.compile(r"^.{1,80} (?:said|wrote):\s*\n(?=>)", re.MULTILINE)
LABELLED_LINK = re.compile(r" \(https?://\S+\)")
LINK = re.compile(r"https?://(?:www\.)?(?P<host>[^\s/]+)(?P<path>[^\s?#]*?)/?(?:[?#]\S*?)?(?=[.,;:!?)]*(?:\s|$))")
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[a-z]\.[a-z]\.)(?<!\betc\.)(?<!\bvs\.)(?<!\.\.)\s+|(?<=[。？！])|(?<!:)\n+")


def short_link(match: re.Match[str]) -> str:
    """Its end is what names a ticket or a pull request."""
    parts = match["path"].split("/")
    return f"[{'/'.join(parts[-2:]) if parts[-1].isdigit() else match['host']}]"


def sentences_of(message: Message) -> list[str]:
    return sentences_in(message.text[:LONGEST_READ])


@lru_cache(maxsize=4096)
def sentences_in(text: str) -> list[str]:
    text = CODE_BLOCK.sub(" [code] ", text)
    for unspoken in (ATTRIBUTION, QUOTE, STRUCK, LABELLED_LINK):
        text = unspoken.sub("", text)
    text = DECORATION.sub("", EMPHASIS.sub(r"\2", LINK.sub(short_link, text)))
    pieces = (" ".join(each.split()).lstrip("•◦-–* ") for each in SENTENCE_END.split(text))
    return [each for each in pieces if re.search(r"\w", each)]


def terms_in(text: str) -> set[str]:
    return {
        term
        for term in query_terms(re.sub(r"@\w+(?: [A-Z]\w+)?|:[\w+-]{1,40}:|\[[^\]]{1,60}\]", "", text))
        if len(term) > 2 or not term.isascii()
    }


def has_substance(message: Message) -> bool:
    text = " ".join(each for each in sentences_of(message) if not (cues.GREETS.match(each) and len(each) < 70))
    return len(terms_in(text)) >= MIN_TERMS and not (cues.SOCIAL.search(text) or cues.ABOUT_THE_MEETING.search(text))


def clarity(message: Message) -> float:
    """About 1 for a message that makes its point to someone who has read no other."""
    text = words_of(message)
    factors = [
        min(len(terms_in(text)) / ENOUGH_TERMS, 1),
        0.5 if cues.CONTINUES.match(text) or text.startswith("(") else 1,
        0.3 if PASTED.search(text) else 1,
        0.7 if cues.HEDGES.search(text) else 1,
        0.6 if "[code]" in text or text.endswith(":") else 1,
        1.5 if cues.PROGRESS.search(text) or cues.SETTLES.search(text) else 1,
    ]
    return math.prod(factors)


def words_of(message: Message, around: str = "", most: int = LONGEST_QUOTE) -> str:
    """As many whole sentences as fit: the one given, or else the first, with those next to it."""
    sentences = sentences_of(message)
    sentences = [
        each for each in sentences if each == around or not (cues.GREETS.match(each) and len(each) < 25)
    ] or sentences
    if not sentences:
        return ""
    first = last = sentences.index(around) if around in sentences else 0
    while True:
        room = most - len(" ".join(sentences[first : last + 1]))
        if first and len(sentences[first - 1]) < room:
            first -= 1
        elif sentences[last + 1 :] and len(sentences[last + 1]) < room:
            last += 1
        else:
            break
    *opening, end = sentences[first : last + 1]
    joined = " ".join([*(each if re.search(r"[^\w)\]]$", each) else f"{each} /" for each in opening), end])
    return shortened(joined, 2 * most)


def quoted(message: Message, around: str = "", most: int = LONGEST_QUOTE) -> str:
    return f"{message.author_name}: “{words_of(message, around, most)}”"


def best_sentence(message: Message, terms: Iterable[str]) -> str:
    wanted = set(terms)
    return max(sentences_of(message), key=lambda each: len(wanted & set(query_terms(each))), default="")


def needs_context(message: Message, sentence: str) -> bool:
    """ "I can do it" says nothing without what it answers."""
    count = len(terms_in(words_of(message, sentence)))
    return count < MIN_TERMS or (count < 2 * MIN_TERMS and bool(cues.POINTS_BACK.search(sentence)))


def answered_by(talk: Sequence[Message], message: Message) -> Message | None:
    """The earlier message that it most likely takes up: a near and clear one, and best of all another's request."""
    index = talk.index(message)
    earlier = talk[max(0, index - CONTEXT_REACH) : index][::-1]

    def likelihood(each: Message) -> float:
        is_request = each.author_id != message.author_id and cues.REQUESTS.search(each.text)
        return clarity(each) * (2 if is_request else 1) * 0.7 ** earlier.index(each)

    return max(filter(has_substance, earlier), key=likelihood, default=None)
