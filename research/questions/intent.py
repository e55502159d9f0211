"""What kind of answer a question wants: today's value, or a past one."""

import re
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from memory.text.dates import Period, periods_in
from research.patterns import pattern


class Wants(StrEnum):
    VALUE = "value"
    PREVIOUS_VALUE = "previous_value"
    FIRST_VALUE = "first_value"


@dataclass(frozen=True)
class Intent:
    wants: Wants
    topic: str
    """The question without the words that only say when."""
    period: Period | None = None


SAYS_WHEN = r"as of|back|in|on|during|around|at|by|of|the|end|start|beginning|middle|early|mid|late"

PAST_TENSE = pattern(r"\b(?:was|were|did|had|could|used to|as of|back in)\b")
WHEN_WORDS = pattern(rf"(?:\b(?:{SAYS_WHEN})\b[ -]*){{1,6}}$")
UPPER_BOUND = pattern(r"\b(?:before|until)\W*$|^(?:before|until)")
PREVIOUS = pattern(r"\b(?:used? to\b|previous(?:ly)?\b|former(?:ly)?\b|old\b(?<=the old)|(?:before|prior to)\b.*)")
FIRST = pattern(
    r"\b(?:original(?:ly)?|initial(?:ly)?|at first|to begin with|at the start|very first|earliest"
    r"|first(?=.{0,60}\b(?:set|announced?|planned|agreed?|chosen?|picked|quoted|scheduled)\b))\b"
)


def intent_of(question: str, today: date) -> Intent:
    if not PAST_TENSE.search(question):
        return Intent(Wants.VALUE, question)
    period = next(periods_in(question, today, past=True), None)
    start, end = period.span if period else (0, 0)
    opening = WHEN_WORDS.sub("", question[:start])
    period_text = question[start:end]
    has_when_word = opening != question[:start] or WHEN_WORDS.match(period_text.split(" ")[0])
    is_upper_bound = UPPER_BOUND.search(opening + period_text)
    if period and (has_when_word or period.is_relative) and period.first <= today and not is_upper_bound:
        return Intent(Wants.VALUE, without(question, len(opening), end), period)
    if period and (before := re.search(r"\b(?:before|until) ", question[:end], re.IGNORECASE)):
        eve = date.fromordinal(period.first.toordinal() - 1)
        return Intent(Wants.VALUE, without(question, before.start(), end), Period(eve, eve))
    if match := FIRST.search(question):
        return Intent(Wants.FIRST_VALUE, without(question, *match.span()))
    if match := PREVIOUS.search(question):
        return Intent(Wants.PREVIOUS_VALUE, without(question, *match.span()))
    return Intent(Wants.VALUE, question)


def without(question: str, start: int, end: int) -> str:
    rest = " ".join(f"{question[:start]} {question[end:]}".split()).replace(" ?", "?").strip(" ,")
    return rest if re.search(r"\w", rest) else question
