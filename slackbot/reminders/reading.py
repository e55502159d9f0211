"""Read when a reminder is for. Where the words allow two readings, Lore asks."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from memory.clock import CLOCK, ZONE, time_of
from memory.dates import ENGLISH_LETTERS, periods_in
from memory.errors import InvalidInput
from memory.numbers import SMALL_COUNT, small_count

COUNT = rf"(?P<count>{SMALL_COUNT}|the)"
SOON = re.compile(rf"\bin {COUNT} ?(?P<unit>h(?:ou)?rs?|h|min(?:ute)?s?)\b", re.IGNORECASE)
BEFORE = re.compile(rf"\b{COUNT} (?P<unit>day|week)s? before\b", re.IGNORECASE)
REPEATING = re.compile(r"^(?:every|each|daily|weekly|monthly)\b|\b(?:every|each) (?:\w*day|week|month|morning)\b", re.I)
BARE_HOUR = re.compile(r"\bat (\d\d?)\b(?![:.%]\d|\w)", re.IGNORECASE)
EITHER_ORDER = re.compile(r"\b\d\d?[/.]\d\d?\b(?:[/.]\d{2,4})?")
PART_OF_DAY = re.compile(r"\b(?:this )?(afternoon|evening|tonight)\b", re.IGNORECASE)
HOURS = {"afternoon": 14, "evening": 18, "tonight": 18}
LEAD_IN = re.compile(r"\s*+(?:on|by|for)?\s*+(?:the)?\s*", re.IGNORECASE)


class Unclear(InvalidInput):
    """Its message is the question to ask."""


@dataclass(frozen=True)
class When:
    day: date | None
    time: time | None
    days_before: int
    topic: str
    """The words that do not say when."""
    instant: datetime | None = None


def read_when(text: str, now: datetime) -> When:
    """`now` is in the person's zone. Raises `Unclear`."""
    if REPEATING.search(text):
        raise Unclear("I can only remind once. On which day?")
    if soon := SOON.search(text):  # elapsed time, whatever the clocks do meanwhile
        minutes = small_count(soon["count"]) * (60 if soon["unit"].lower().startswith("h") else 1)
        return When(None, None, 0, SOON.sub("", text), now.astimezone(UTC) + timedelta(minutes=minutes))
    before = BEFORE.search(text)
    days_before = small_count(before["count"]) * (7 if before["unit"].lower() == "week" else 1) if before else 0
    at, text = time_in(BEFORE.sub("", text))
    day, topic = day_in(text, now.date())
    return When(day, at, days_before, topic)


def time_in(text: str) -> tuple[time | None, str]:
    if clock := CLOCK.search(text):
        if ZONE.match(text, clock.end()):
            raise Unclear("I go by the time zone in your Slack profile. When is that for you?")
        return time_of(clock), text[: clock.start()] + text[clock.end() :]
    if bare := BARE_HOUR.search(text):
        raise Unclear(f"Is “{bare[0]}” in the morning or the afternoon?")
    part = PART_OF_DAY.search(text.translate(ENGLISH_LETTERS))
    return time(HOURS[part[1].lower()]) if part else None, text


def day_in(text: str, today: date) -> tuple[date | None, str]:
    periods = sorted(periods_in(text, today), key=lambda period: period.span)
    if not periods:
        if unordered := EITHER_ORDER.search(text):
            raise Unclear(f"I can't tell which day “{unordered[0]}” is. Which is it, with the month by name?")
        return None, text
    first, days = periods[0], [each for each in periods if each.first == each.last]
    # In "on Friday that the launch is June 24", the date that comes first is the reminder's.
    leads = LEAD_IN.fullmatch(text[: first.span[0]]) and re.match(r"\s*(?:to|that|about|of)\b", text[first.span[1] :])
    chosen = [first] if leads or not days else days
    words = [text[slice(*each.span)] for each in chosen]
    if chosen[0].first != chosen[0].last:
        raise Unclear(f"“{words[0]}” is more than one day. Which day?")
    if len({each.first for each in chosen}) > 1:
        raise Unclear(f"Which day: “{words[0]}” or “{words[1]}”?")
    return chosen[0].first, text[: chosen[0].span[0]] + text[chosen[0].span[1] :]
