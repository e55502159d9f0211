"""Reminders that repeat: the words that say how often, and the days that they give."""

import re
from datetime import date, datetime, time

from dateutil import rrule

from memory.text.dates import WEEKDAYS, weekday_number
from memory.text.numbers import SMALL_COUNT, small_count

DAY_NAME = rf"(?:{'|'.join(WEEKDAYS)}|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)s?\b"
DAY_NAMES = rf"{DAY_NAME}(?:(?:,? and |, ?| & |/){DAY_NAME})*"
REPEATS = re.compile(
    rf"\b(?:(?:every|each) (?:(?P<count>other|second|{SMALL_COUNT}) )?"
    rf"(?:(?P<unit>(?:week|work|working |business )day|day|morning|evening|week|fortnight|month)s?\b|(?={DAY_NAME}))"
    r"|(?P<adverb>daily|weekly|fortnightly|monthly|weekdays)\b(?! (?!(?:to|at|on|that|about|from|starting|"
    rf"until)\b)[a-z])|(?=(?:{'|'.join(WEEKDAYS)})s\b))"
    rf"(?: on )?(?P<days>{DAY_NAMES})?(?:the (?P<nth>[0-3]?\d)(?:st|nd|rd|th))?(?<! on )",
    re.IGNORECASE,
)
FREQUENCIES = {"day": rrule.DAILY, "weekday": rrule.WEEKLY, "week": rrule.WEEKLY, "month": rrule.MONTHLY}
UNITS = {"daily": "day", "morning": "day", "evening": "day", "weekly": "week", "monthly": "month"}


def parts_of(match: re.Match[str]) -> tuple[str, int, list[int]]:
    word = (match["unit"] or match["adverb"] or "week").lower()
    count = (match["count"] or "one").lower()
    interval = 2 if count in ("other", "second") else max(small_count(count), 1)
    if word.startswith("fortnight"):
        word, interval = "week", 2
    unit = UNITS.get(word) or (word if word in FREQUENCIES else "weekday")
    days = sorted({weekday_number(name) for name in re.findall(DAY_NAME, match["days"] or "", re.IGNORECASE)})
    return unit, interval, days


def repeat_words(match: re.Match[str], first: date) -> str:
    """In one standard form, which `next_day` reads and people are shown. `first` fills in what was left unsaid."""
    unit, interval, days = parts_of(match)
    every = f"every {interval} {unit}s" if interval > 1 and unit != "weekday" else f"every {unit}"
    if unit == "month":
        nth = min(max(int(match["nth"] or first.day), 1), 31)
        return f"{every} on the {nth}{'th' if 10 < nth < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(nth % 10, 'th')}"
    if unit == "week":
        return f"{every} on {' and '.join(WEEKDAYS[each].title() for each in days or [first.weekday()])}"
    return every


def next_day(words: str, start: date, *, is_first: bool = False) -> date:
    """The day after `start` on which it repeats. The first may be `start` itself, and waits for no interval."""
    match = REPEATS.match(words)
    assert match is not None
    unit, interval, days = parts_of(match)
    midnight = datetime.combine(start, time.min)
    rule = rrule.rrule(
        FREQUENCIES[unit],  # type: ignore[arg-type]
        dtstart=midnight,
        interval=1 if is_first else interval,
        byweekday=range(5) if unit == "weekday" else days or None,
        bymonthday=[int(match["nth"]), -1] if unit == "month" else None,  # a short month has its last day
        bysetpos=1 if unit == "month" else None,
    )
    return next(rule.xafter(midnight, inc=is_first)).date()
