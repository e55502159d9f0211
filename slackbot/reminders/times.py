"""Read when a reminder is for. Where the words allow two readings, Lore asks."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from memory.errors import InvalidInput
from memory.text.clock import CLOCK, ZONE, time_of
from memory.text.dates import ENGLISH_LETTERS, periods_in
from memory.text.numbers import SMALL_COUNT, small_count
from slackbot.models.outreach import MORNING
from slackbot.reminders.repeats import REPEATS, next_day, repeat_words

COUNT = rf"(?P<count>{SMALL_COUNT}|the)"
SOON = re.compile(rf"\bin {COUNT} ?(?P<unit>h(?:ou)?rs?|h|min(?:ute)?s?)\b", re.IGNORECASE)
BEFORE = re.compile(rf"\b{COUNT} (?P<unit>day|week)s? before\b", re.IGNORECASE)
BARE_HOUR = re.compile(r"\bat (\d\d?)\b(?![:.%]\d|\w)", re.IGNORECASE)
EITHER_ORDER = re.compile(r"\b\d\d?[/.]\d\d?\b(?:[/.]\d{2,4})?")
PART_OF_DAY = re.compile(r"\b(?:this )?(afternoon|evening|tonight)\b", re.IGNORECASE)
HOURS = {"afternoon": 14, "evening": 18, "tonight": 18}
BEFORE_DATE = re.compile(r"\s*+(?:on|by|for)?\s*+(?:the)?\s*", re.IGNORECASE)
# In these, a NUL stands for each character of a date or a time.
SAYS_WHEN = r"(?:(?:\b(?:on|at|by|for|in|the|this|from|starting|until|till|morning|afternoon|evening)\b|[\s,])*+\0++)++"
LEADING = re.compile(rf"{SAYS_WHEN}(?: (?:in the )?(?:morning|afternoon|evening))?[\s,:]*", re.IGNORECASE)
TRAILING = re.compile(
    rf"(?<=[^\s\0,]){SAYS_WHEN}(?: (?:in the )?(?:morning|afternoon|evening))?[\s.!]*$", re.IGNORECASE
)
LINKING = re.compile(r"^(?:to|that|about|of)\b\s*", re.IGNORECASE)
UNTIL = re.compile(r"\b(?:until|till)\b", re.IGNORECASE)
TOO_OFTEN = re.compile(r"^(?:every|each|hourly|yearly)\b", re.IGNORECASE)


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
    repeats: str = ""
    last_day: date | None = None


def split_when(text: str, today: date) -> tuple[str, str]:
    """The words at its start or its end that say when, and what to be reminded of."""
    masked = text
    for pattern in (REPEATS, SOON, CLOCK, BARE_HOUR):
        masked = pattern.sub(lambda match: "\0" * len(match[0]), masked)
    for start, end in [each.span for each in periods_in(masked, today)]:
        masked = masked[:start] + "\0" * (end - start) + masked[end:]
    if leading := LEADING.match(masked):
        return text[: leading.end()], LINKING.sub("", text[leading.end() :])
    # In "that the launch is on Friday" the date is part of what is said.
    if re.match(r"to\b|about\b", text, re.IGNORECASE) and (trailing := TRAILING.search(masked)):
        return text[trailing.start() :], LINKING.sub("", text[: trailing.start()])
    return "", LINKING.sub("", text)


def read_repeating(words: str, repeats: re.Match[str], now: datetime) -> When:
    words, *ending = UNTIL.split(words.replace(repeats[0], "evening" if "evening" in repeats[0] else ""), maxsplit=1)
    at, words = time_in(words)
    if ending and not at:
        at, ending[0] = time_in(ending[0])
    start = day_in(words, now.date())[0]
    last_day = day_in(ending[0], now.date())[0] if ending else None
    standard = repeat_words(repeats, start or now.date())
    start = start or now.date() + timedelta(days=now.time() >= (at or MORNING))
    day = next_day(standard, start, is_first=True)
    if last_day and last_day < day:
        raise Unclear("It would end before it began. When should it be?")
    return When(day, at, 0, "", repeats=standard, last_day=last_day)


def read_when(text: str, now: datetime) -> When:
    """`now` is in the person's zone. Raises `Unclear`."""
    words = split_when(text, now.date())[0]
    if repeats := REPEATS.search(words):
        return read_repeating(words, repeats, now)
    if TOO_OFTEN.match(text):
        raise Unclear("I can repeat every day, weekday, week or month. When should it be?")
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
    first = periods[0]
    days = [each for each in periods if each.first == each.last]
    # In "on Friday that the launch is June 24", the date that comes first is the reminder's.
    is_reminders_date = BEFORE_DATE.fullmatch(text[: first.span[0]]) and re.match(
        r"\s*(?:to|that|about|of)\b", text[first.span[1] :]
    )
    chosen = [first] if is_reminders_date or not days else days
    words = [text[slice(*each.span)] for each in chosen]
    if chosen[0].first != chosen[0].last:
        raise Unclear(f"“{words[0]}” is more than one day. Which day?")
    if len({each.first for each in chosen}) > 1:
        raise Unclear(f"Which day: “{words[0]}” or “{words[1]}”?")
    return chosen[0].first, text[: chosen[0].span[0]] + text[chosen[0].span[1] :]
