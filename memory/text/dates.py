"""Dates as people write them in chat, resolved from the day on which they were said.

dateutil does the calendar arithmetic. General date parsers find a date in nearly any sentence ("may", "sat", "49"),
so the phrases that count are spelled out here.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta, weekday

from memory.errors import InvalidInput
from memory.text.numbers import SMALL_COUNT, small_count

MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
YEARS = range(1970, 2200)
# These match English letters in a pattern that ignores case, but `lower()` does not turn them into English letters.
ENGLISH_LETTERS = str.maketrans("İıſ", "Iis")
# A link's path often holds a date. Slack's italics would hide the edge of a word. A fiscal year may start in any month.
IGNORED = re.compile(r"https?://\S+|(?<![^\W_])_|_(?![^\W_])|\b(?i:Q[1-4],? (?:of )?(?:FY|fiscal))")

MONTH = rf"(?P<month>{'|'.join(MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
# "Sat" and "sun" are also words, so they count only where a day is expected.
WEEKEND = (
    rf"(?:{'|'.join(f'(?<={word} )' for word in 'on by next this last until till from'.split())})(?:sat|sun)"
    r"|^(?:sat|sun)(?=\.?$)|(?<!the )(?-i:Sat|Sun)(?=[.,!)]|$| \d| (?:the \d|at \d|morning|afternoon|evening|night))"
)
WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)}|mon|tues?|weds?|thu(?:rs?)?|fri|{WEEKEND})"
DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?![:.,]?\d|\s?%|\s?[ap]m\b)"
YEAR = r"(?:,? (?P<year>(?:19|20|21)\d\d))?"
COUNT = rf"(?P<count>{SMALL_COUNT})"
UNIT = r"(?P<unit>(?:business |working )?day|week|fortnight|month|year)s?"
UNIT_LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    span: tuple[int, int] = (0, 0)
    is_relative: bool = False


Days = date | tuple[date, date]
Rule = Callable[[re.Match[str], date, bool], Days]
"""From a match, the day on which it was said and whether the text looks back, to a day or a first and last day."""


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].lower()) + 1


def weekday_number(name: str) -> int:
    return [day[:3] for day in WEEKDAYS].index(name[:3].lower())


def likeliest_day(options: list[date], today: date, past: bool) -> date:
    """A question looks back. A statement mostly looks ahead, so a past day must be much nearer to be meant."""
    if past and (earlier := [day for day in options if day <= today]):
        return max(earlier)
    return min(options, key=lambda day: (day - today).days if day >= today else 3 * (today - day).days)


def in_some_year(match: re.Match[str], today: date, past: bool, month: int, day: int) -> date:
    if year := match["year"]:
        return date(int(year) + 2000 * (len(year) == 2), month, day)
    years = [year for year in range(today.year - 1, today.year + 2) if (month, day) != (2, 29) or year % 4 == 0]
    return likeliest_day([date(year, month, day) for year in years], today, past)


def iso_day(match: re.Match[str], today: date, past: bool) -> Days:
    return date(int(match["year"]), int(match["month"]), int(match["day"]))


def named_day(match: re.Match[str], today: date, past: bool) -> Days:
    return in_some_year(match, today, past, month_number(match["month"]), int(match["day"]))


def numbered_day(match: re.Match[str], today: date, past: bool) -> Days:
    """Read only where the order is beyond doubt: 3/4 is March in one country and April in the next."""
    low, high = sorted((int(match["a"]), int(match["b"])))
    if low < high <= 12 or match[0] == "24/7" or (low == high and not match["year"]):
        raise ValueError("ambiguous")
    return in_some_year(match, today, past, low, high)


def named_month(match: re.Match[str], today: date, past: bool) -> Days:
    first = in_some_year(match, today.replace(day=1), past, month_number(match["month"]), 1)
    last = first + relativedelta(day=31)
    return last if match.groupdict().get("end") else (first, last)


def named_quarter(match: re.Match[str], today: date, past: bool) -> Days:
    this_quarter = today.replace(day=1, month=today.month - (today.month - 1) % 3)
    first = in_some_year(match, this_quarter, past, 3 * int(match["quarter"]) - 2, 1)
    last = first + relativedelta(months=3, days=-1)
    groups = match.groupdict()
    if groups.get("end"):
        return last
    return first if groups.get("start") else (first, last)


def named_year(match: re.Match[str], today: date, past: bool) -> Days:
    return date(int(match["year"]), 1, 1), date(int(match["year"]), 12, 31)


def day_of_month(match: re.Match[str], today: date, past: bool) -> Days:
    options = [today + relativedelta(months=step, day=int(match["day"])) for step in (-1, 0, 1)]
    options = [day for day in options if day.day == int(match["day"])]
    if name := match["weekday"]:
        options = [day for day in options if day.weekday() == weekday_number(name)] or options
    return likeliest_day([day for day in options if past or day >= today] or options, today, past)


def named_weekday(match: re.Match[str], today: date, past: bool) -> Days:
    which = (match["which"] or match["week"] or "").lower()
    number = weekday_number(match["weekday"])
    in_this_week = today + timedelta(days=number - today.weekday())
    if which == "next":
        return in_this_week + timedelta(weeks=1)
    if which in ("last", "past") or (past and not which):
        return today + relativedelta(days=-1, weekday=weekday(number)(-1))
    return today + relativedelta(days=0 if which == "this" else 1, weekday=weekday(number))


def near_day(match: re.Match[str], today: date, past: bool) -> Days:
    offsets = {"two": 2, "one": 1, "back": -1}
    return today + timedelta(days=next((days for group, days in offsets.items() if match[group]), 0))


def counted_offset(match: re.Match[str], today: date, past: bool) -> Days:
    """Phrases such as "in 3 days", "two weeks ago", "the last 6 months" and "a week from Friday"."""
    groups = match.groupdict()
    count = small_count(match["count"])
    unit = match["unit"].lower()
    sign = -1 if groups.get("back") or groups.get("recent") else 1
    if unit in ("business day", "working day"):
        ahead = (today + timedelta(days=sign * step) for step in range(1, 2 * count + 4))
        return [today, *(day for day in ahead if day.weekday() < 5)][count]
    day = today + UNIT_LENGTHS[unit] * (sign * count)
    if groups.get("later"):  # counted from tomorrow
        day += timedelta(days=1)
    if groups.get("origin"):
        return day + relativedelta(weekday=weekday(weekday_number(match["origin"])))
    return (day, today) if groups.get("recent") else day


def calendar_unit(match: re.Match[str], today: date, past: bool) -> Days:
    """Phrases such as "next week", "end of the month" and "EOQ"."""
    groups = {name: (word or "").lower() for name, word in match.groupdict().items()}
    unit = groups.get("unit") or {"w": "week", "m": "month", "q": "quarter", "y": "year"}[groups["short"]]
    step = {"next": 1, "last": -1, "past": -1}.get(groups.get("which", ""), 0)
    if unit == "week":
        first = today + timedelta(weeks=step, days=-today.weekday())
        last = first + timedelta(days=6)
        friday = first + timedelta(days=4)
        end = max(friday, today) if step == 0 else friday
    else:
        months = {"month": 1, "quarter": 3, "year": 12}[unit]
        current = today.replace(day=1, month=today.month - (today.month - 1) % months)
        first = current + relativedelta(months=months * step)
        last = end = first + relativedelta(months=months, days=-1)
    if groups.get("start"):
        return first
    if groups.get("end") or groups.get("short"):
        return end
    return first, today if groups.get("which") == "past" else last


WHICH = r"(?P<which>next|last|this|past)"
PERIOD = r"(?P<unit>week|month|quarter|year)"
FULL_YEAR = r"(?P<year>(?:19|20|21)\d\d)"
ANY_YEAR = r"(?P<year>(?:19|20|21)?\d\d)"
QUARTER = r"Q(?P<quarter>[1-4])"
# With points and a short year, only 25.03.26 is a date: 25.3.26 is as likely a version.
NUMBERED_DAY = re.compile(
    r"(?<![\w/.-])(?!\d\.\d\d?\.\d\d\b|\d\d\.\d\.\d\d\b)"
    rf"(?P<a>[0-3]?\d)(?P<mark>[-/.])(?P<b>[0-3]?\d)(?P=mark){ANY_YEAR}(?![-/.]?\d)"
)
ORDINAL = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)(?! (?:floor|of e(?:ach|very)|time))"
WEEK_AFTER = r"(?: (?:of )?(?P<week>next|last|this) week)?"
NEAR = r"(?P<two>day after tomorrow)|(?P<one>tomorrow|tmrw?)|(?P<back>yesterday)|today|tonight|eod|end of (?:the )?day"

# More exact phrases come first. The last column is whether the phrase depends on the day on which it was said.
RULES: list[tuple[str, Rule, bool]] = [
    (r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)", iso_day, False),
    (r"(?<!\.)(?P<year>20\d\d)\.(?P<month>\d\d)\.(?P<day>\d\d)(?!\.\d)", iso_day, False),
    (rf"(?P<day>[0-3]?\d)[-/]?{MONTH}(?:[-/]?{ANY_YEAR})?", named_day, False),
    (rf"{MONTH}[-/](?P<day>[0-3]?\d)[-/]{ANY_YEAR}", named_day, False),
    (rf"(?<![$€£.,:]){DAY}(?: of)? {MONTH}(?! \d\d?\b(?![:.]\d|\s?[ap]m)){YEAR}", named_day, False),
    (rf"{MONTH} (?:the )?{DAY}{YEAR}", named_day, False),
    (NUMBERED_DAY.pattern, numbered_day, False),
    (r"(?<!/)(?P<a>\d\d?)/(?P<b>\d\d?)(?P<year>)(?!/)", numbered_day, False),
    (rf"(?:{WEEKDAY},? (?:the )?|the |^(?=\w+$)){ORDINAL}", day_of_month, True),
    (rf"(?P<end>end of ){MONTH}{YEAR}", named_month, True),
    (rf"(?:(?P<end>end)|(?P<start>start|beginning)) of {QUARTER}(?: {FULL_YEAR})?", named_quarter, True),
    (rf"{COUNT} {UNIT} (?:from|on) (?P<origin>{'|'.join(WEEKDAYS)})", counted_offset, True),
    (rf"{COUNT} {UNIT} (?:from now|(?:from )?(?:today|(?P<later>tomorrow))|(?P<back>ago))", counted_offset, True),
    (rf"(?:in|(?P<recent>(?:last|past))) {COUNT} {UNIT}", counted_offset, True),
    (rf"(?<!every )(?<!each )(?:{WHICH}(?: week(?:'s| on)?)? )?{WEEKDAY}{WEEK_AFTER}", named_weekday, True),
    (NEAR, near_day, True),
    (
        rf"(?:(?P<end>end|last day)|(?P<start>start|beginning|first)) of (?:the )?(?:{WHICH} )?{PERIOD}",
        calendar_unit,
        True,
    ),
    (rf"{PERIOD}[ -](?P<end>end)|eo(?P<short>[wmqy])", calendar_unit, True),
    (rf"{WHICH} {PERIOD}", calendar_unit, True),
    (rf"{MONTH},? {FULL_YEAR}", named_month, False),
    (rf"(?:in|of|during|since|until|by|from|before|after|early|mid|late|last|to)[ -]{MONTH}{YEAR}", named_month, False),
    (rf"{QUARTER},? (?:of )?{FULL_YEAR}", named_quarter, False),
    (rf"(?:in|during|by|until|from) {QUARTER}(?P<year>)", named_quarter, True),
    (rf"(?:in|during|of) {FULL_YEAR}(?![-/.]\d)", named_year, False),
]
WORD_END = r"(?:(?!\w)|(?=T\d\d:))"  # or the time of an ISO stamp
PATTERNS = [(re.compile(rf"\b(?:{pattern}){WORD_END}", re.I), rule, relative) for pattern, rule, relative in RULES]


def periods_in(text: str, today: date, *, past: bool = False) -> Iterator[Period]:
    """The days and stretches of days that a text names, the most exact first."""
    text = IGNORED.sub(lambda match: " " * len(match[0]), text.translate(ENGLISH_LETTERS))
    taken = bytearray(len(text))
    for pattern, rule, is_relative in PATTERNS:
        for match in pattern.finditer(text):
            if any(taken[match.start() : match.end()]):
                continue
            try:
                days = rule(match, today, past)
            except (ValueError, OverflowError):  # such as 31 June
                continue
            first, last = days if isinstance(days, tuple) else (days, days)
            if first.year in YEARS and last.year in YEARS:
                taken[match.start() : match.end()] = b"\1" * len(match[0])
                yield Period(first, last, match.span(), is_relative)


LATER = re.compile(r"\b(?:push|postpon|delay|slip|defer|extend|later)", re.IGNORECASE)
EARLIER = re.compile(r"\b(?:forward|earlier|sooner|pull(?:ed|ing|s)?|mov(?:e|ed|ing) (?:\w+ )?up)\b", re.IGNORECASE)
# "The 2nd", said of 30 March, is in April.
FURTHEST_BACK = timedelta(days=20)


def moved_to(day_of_the_month: int, discussed: date, sentence: str, today: date) -> date | None:
    """The day that "the 23rd" means in a sentence that moves the date under discussion."""
    options = [discussed + relativedelta(months=step, day=day_of_the_month) for step in (-1, 0, 1)]
    options = [day for day in options if day.day == day_of_the_month and day >= today]
    if EARLIER.search(sentence):
        return max((day for day in options if day < discussed), default=None)
    first = discussed if LATER.search(sentence) else max(discussed.replace(day=1), discussed - FURTHEST_BACK)
    return min((day for day in options if day >= first), default=None)


def period_named(question: str, today: date) -> Period | None:
    return next(periods_in(question, today, past=True), None)


def parse_day(text: str, option: str) -> date:
    """A day given to an option or a filter."""
    period = period_named(text.strip(), date.today())  # noqa: DTZ011
    if period is None or period.first != period.last or period.span != (0, len(text.strip())):
        raise InvalidInput(f"{option} needs a date such as 2026-03-24, not {text[:40]!r}.")
    return period.first


def spelled(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
