"""Give a value its type and a key, so that "$1k" equals "$1,000" and "$49 a month" never equals "$49 a year".

A key has the value's numbers, then each part that was understood as `name=what`, then the words that were not:
`49 currency=USD per=2629800 seat`.
"""

import re
from dataclasses import dataclass
from datetime import date
from enum import Enum, StrEnum, auto
from functools import lru_cache

from memory.text.amounts import AMOUNT, TIME_UNIT, amount_of, seconds_in
from memory.text.clock import ZONE, times_in, zone_key
from memory.text.dates import ENGLISH_LETTERS, NUMBERED_DAY, WEEKDAYS, Period, periods_in, spelled
from memory.text.numbers import in_digits, plain
from memory.text.terms import fold, stem


class ValueType(StrEnum):
    MONEY = "money"
    PERCENT = "percent"
    COUNT = "count"
    DURATION = "duration"
    DATE = "date"
    TIME = "time"
    VERSION = "version"
    PERSON = "person"
    YES_NO = "yes_no"
    NAME = "name"


NAMES = {ValueType.NAME, ValueType.PERSON}
QUANTITIES = {ValueType.MONEY, ValueType.PERCENT, ValueType.COUNT, ValueType.DURATION}
# A name can stand for anything ("free", "unlimited", "the platform team"), and a bare number for any quantity.
NUMBERED = QUANTITIES | {ValueType.VERSION, ValueType.TIME, ValueType.DATE}


@dataclass(frozen=True)
class Value:
    type: ValueType
    key: str
    shown: str
    day: date | None = None


ADVERBS = {"hourly": "hour", "daily": "day", "weekly": "week", "fortnightly": "fortnight", "monthly": "month"}
ADVERBS |= {"quarterly": "quarter", "yearly": "year", "annually": "year", "pcm": "month", "p.a.": "year"}
PERIOD = re.compile(
    rf"(?:(?:\b(?:per|an?|each|every) |/ ?)(?:(?P<times>\d{{1,3}}|other) )?(?P<unit>{TIME_UNIT})"
    rf"|\b(?P<adverb>{'|'.join(map(re.escape, ADVERBS))})(?!\w))",
    re.IGNORECASE,
)
TAX = re.compile(
    r"(?:(?:\+ ?|\b(?:plus|ex|excl?|excluding|exclusive of|before|without|net of)[. -] ?|\bpre-)"
    r"|\b(?P<included>incl?|including|inclusive of|with|after)[. -] ?)(?:vat|gst|(?:sales )?tax(?:es)?)\b"
    r"|\b(?:vat|gst|tax) (?:(?P<within>inclu(?:ded|sive))|exclu(?:ded|sive))\b",
    re.IGNORECASE,
)
BOUND = re.compile(
    r"\b(?:(?P<most>at most|no more than|max(?:imum)?(?: of)?|under|below|less than|or less|or fewer)"
    r"|at least|no less than|min(?:imum)(?: of)?|above|more than|or more)\b",
    re.IGNORECASE,
)
VERSION = re.compile(r"\b[vV](\d{1,6}(?:\.\d{1,6})*)\b|(?<![\d.])(\d{1,6}(?:\.\d{1,6}){2,3})(?!\.?\d)")
WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:(?:s|nes|rs|ur)?days?|s|rs?)?\b", re.IGNORECASE)
RECURRING = re.compile(rf"\b(?:every|each|weekly|monthly|daily|{'|'.join(f'{day}s' for day in WEEKDAYS)})\b", re.I)
ONE_UNIT = re.compile(r"\b(?P<half>half )?an? (?=(?:minute|hour|day|week|fortnight|month|year)\b)", re.IGNORECASE)
BETWEEN = re.compile(r"\bbetween (\S{1,20}) and ", re.IGNORECASE)
WORD = re.compile(r"\d{1,15}(?:\.\d{1,15}){1,4}|(?:[^\W_]|[\u0900-\u0dff])+[+#]{0,2}")
POSSESSIVE = re.compile(r"'s\b")
FILLERS = frozenset("a an the our of on at in by for to per each every is be".split())
NEGATIONS = frozenset({"no", "not", "never", "without", "non"})
YES_NO = {"yes": "yes", "allowed": "yes", "enabled": "yes", "on": "yes", "no": "no", "disabled": "no", "off": "no"}
LONGEST_TYPED = 300


class Parts:
    """A value's text, from which each part is taken as it is understood."""

    def __init__(self, text: str) -> None:
        self.rest = text
        self.named: dict[str, list[str]] = {}

    def take(self, span: tuple[int, int], name: str = "", what: str = "") -> None:
        self.rest = self.rest[: span[0]] + " " * (span[1] - span[0]) + self.rest[span[1] :]
        if what:
            self.named.setdefault(name, []).append(what)

    def take_times(self) -> None:
        for at, match in list(times_in(self.rest)):
            self.take(match.span(), "at", f"{at:%H:%M}")
            if zone := ZONE.match(match.string, match.end()):
                self.take(zone.span(), "zone", zone_key(zone["zone"]))

    def take_qualifiers(self) -> None:
        for match in PERIOD.finditer(self.rest):
            times = 2 if (match["times"] or "").isalpha() else int(match["times"] or 1)
            self.take(match.span(), "per", plain(times * seconds_in(match["unit"] or ADVERBS[match["adverb"].lower()])))
        for match in TAX.finditer(self.rest):
            self.take(match.span(), "tax", "included" if match["included"] or match["within"] else "excluded")
        for match in BOUND.finditer(self.rest):
            self.take(match.span(), "bound", "most" if match["most"] else "least")

    def key(self, number: str = "") -> str:
        named = [f"{name}={','.join(what)}" for name, what in sorted(self.named.items())]
        return " ".join(filter(None, [number, *named, *(word for word in words_in(self.rest) if word not in FILLERS)]))


def words_in(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(POSSESSIVE.sub("", fold(text)).casefold())]


def name_key(name: str) -> str:
    """Its words in order. The last is kept even as a filler, for "Plan A"."""
    words = words_in(name)
    return " ".join([*(word for word in words[:-1] if word not in FILLERS), *words[-1:]]) or name.replace("=", "-")


def read_value(text: str, today: date, *, is_due_date: bool = False) -> Value:
    """Type a value that was said on `today`. With `is_due_date`, a bare weekday is one day and not a routine."""
    shown = " ".join(text.split())
    if len(shown) > LONGEST_TYPED or "://" in shown:
        return Value(ValueType.NAME, name_key(shown), shown)
    words = BETWEEN.sub(r"\1 to ", in_digits(shown.translate(ENGLISH_LETTERS)))
    if not re.search(r"\d", words):
        words = ONE_UNIT.sub(lambda match: "0.5 " if match["half"] else "1 ", words, count=1)
    amounts = list(AMOUNT.finditer(words))
    if money := next((each for each in amounts if each["currency"] or each["code"] or each["cents"]), None):
        return amount_value(ValueType.MONEY, money, shown)
    if share := next((each for each in amounts if each["percent"]), None):
        return amount_value(ValueType.PERCENT, share, shown)
    if timed := dated_value(shown, today, is_due_date=is_due_date) or routine_value(words, shown):
        return timed
    if version := VERSION.search(words):
        parts = Parts(words)
        parts.take(version.span())
        return Value(ValueType.VERSION, parts.key(version[1] or version[2]), shown)
    if amounts and amounts[0]["time"]:
        return amount_value(ValueType.DURATION, amounts[0], shown)
    is_named = re.match(r"[A-Z]\w+ \d", shown) and not BOUND.match(shown)  # "Postgres 16"
    if amounts and len(words[: amounts[0].start()].split()) <= 3 and not is_named:
        return amount_value(ValueType.COUNT, amounts[0], shown)
    if shown.lower() in YES_NO:
        return Value(ValueType.YES_NO, YES_NO[shown.lower()], shown)
    return Value(ValueType.NAME, name_key(words), shown)


def amount_value(kind: ValueType, match: re.Match[str], shown: str) -> Value:
    amount = amount_of(match)
    parts = Parts(match.string)
    parts.take(match.span(), "currency", amount.currency)
    parts.take(match.span(), "unit", amount.unit)
    parts.take_qualifiers()
    return Value(kind, parts.key(amount.size), shown)


def routine_value(words: str, shown: str) -> Value | None:
    """Times of day and weekdays."""
    parts = Parts(words)
    parts.take_times()
    for match in WEEKDAY.finditer(parts.rest):
        if match[0] not in ("sat", "sun", "Sun") or parts.named:
            parts.take(match.span(), "day", match[1].lower())
    if not parts.named:
        return None
    parts.take_qualifiers()
    return Value(ValueType.TIME, parts.key(), shown)


def dated_value(shown: str, today: date, *, is_due_date: bool) -> Value | None:
    if RECURRING.search(shown):
        return None
    periods = list(periods_in(shown, today))
    if not periods and NUMBERED_DAY.fullmatch(shown):
        return undated(shown)
    if not periods and re.fullmatch(r"[A-Z][a-z]{2,8}|Q[1-4]", shown):
        periods = [Period(each.first, each.last, (0, len(shown))) for each in periods_in(f"in {shown}", today)]
    if not periods or (not is_due_date and WEEKDAY.fullmatch(shown[slice(*periods[0].span)])):
        return None
    period = periods[0]
    parts = Parts(shown)
    parts.take_times()
    for each in periods:
        # A weekday beside its date says nothing more. A second date does.
        is_another = each is not period and not WEEKDAY.fullmatch(shown[slice(*each.span)])
        parts.take(each.span, "and", str(each.first) if is_another else "")
    parts.rest = re.sub(r"\b[TZ]\b", " ", parts.rest)
    if period.first != period.last:
        stretch = f"{shown} (by {spelled(period.last)})" if period.is_relative else shown
        return Value(ValueType.DATE, parts.key(f"{period.first}/{period.last}"), stretch, period.last)
    resolved = f"{spelled(period.first)} ({shown})" if period.is_relative else shown
    if shown.lower() in WEEKDAYS:  # it may yet be a routine, so the word itself leads
        resolved = f"{shown} ({spelled(period.first)})"
    return Value(ValueType.DATE, parts.key(str(period.first)), resolved, period.first)


def undated(words: str) -> Value:
    """A date that could be either of two days keeps its words."""
    return Value(ValueType.DATE, "-".join(["date", *words_in(words)]), words)


def day_in_key(key: str) -> date | None:
    """The day that the key of a date names, or the last day of its stretch."""
    match = re.match(r"(?:\d{4}-\d\d-\d\d/)?(\d{4}-\d\d-\d\d)", key)
    return date.fromisoformat(match[1]) if match else None


def comparable(a: str, b: str) -> bool:
    """Whether values of these two types could answer the same question."""
    if a == b or ValueType.NAME in (a, b) or "" in (a, b):
        return True
    return {a, b} == {ValueType.DATE, ValueType.TIME} or (ValueType.COUNT in (a, b) and {a, b} <= NUMBERED)


class Likeness(Enum):
    SAME = auto()
    DIFFERENT = auto()
    UNSURE = auto()
    """They agree as far as they were understood, but one says what the other does not."""


@lru_cache(maxsize=4096)
def parts_of(key: str) -> tuple[dict[str, str], tuple[str, ...]]:
    """The parts of a key that were understood, its numbers among them, and its other words."""
    named: dict[str, str] = {}
    words = []
    for token in key.split():
        if "=" in token:
            name, _, what = token.partition("=")
            named[name] = what
        elif re.fullmatch(r"-?\d[\d./-]*", token):
            named["more" if "number" in named else "number"] = f"{named.get('more', '')} {token}"
        else:
            words.append(token)
    return named, tuple(words)


def compare_values(earlier: str, later: str) -> Likeness:
    """Compare two keys. A later value may leave out what was understood: "$49" repeats "$49 a month"."""
    if not earlier or not later:
        return Likeness.UNSURE
    (named, words) = parts_of(earlier)
    (later_named, later_words) = parts_of(later)
    shared = named.keys() & later_named.keys()
    if any(named[name] != later_named[name] for name in shared):
        return Likeness.DIFFERENT
    if NEGATIONS.isdisjoint(words) != NEGATIONS.isdisjoint(later_words):
        return Likeness.DIFFERENT
    drops_its_noun = "number" in shared and len(words) == 1 and not later_words  # "12" after "12 seats"
    if (
        shared == later_named.keys()
        and "more" not in named.keys() - shared
        and (words == later_words or drops_its_noun)
    ):
        return Likeness.SAME
    is_within = words and later_words and (set(words) <= set(later_words) or set(later_words) <= set(words))
    return Likeness.UNSURE if shared or is_within else Likeness.DIFFERENT


def same_value(earlier: str, later: str) -> bool:
    """Whether it is certain that the later key repeats the earlier."""
    return compare_values(earlier, later) is Likeness.SAME
