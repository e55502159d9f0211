"""Give a value its type and a key, so that only like is compared with like and "$1k" equals "$1,000"."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum

from text_to_num import alpha2digit

from memory.dates import WEEKDAYS, periods_in, spelled
from memory.search.terms import query_terms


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


@dataclass(frozen=True)
class Value:
    type: ValueType
    key: str
    shown: str
    day: date | None = None


CURRENCIES = {
    "USD": r"\$|usd|dollars?|bucks",
    "EUR": r"€|eur|euros?",
    "GBP": r"£|gbp|pounds?|quid",
    "JPY": r"¥|jpy|yen",
    "INR": r"₹|inr|rupees?",
    "CHF": r"chf|francs?",
}
CURRENCY = "|".join(CURRENCIES.values())
SCALES = {"k": 10**3, "grand": 10**3, "m": 10**6, "million": 10**6, "bn": 10**9, "billion": 10**9}
NUMBER = r"(?<![\d.,])(?P<number>\d{1,12}(?:,\d{3}){0,4}(?:[.,]\d{1,6})?)(?!\d)"
SCALED = rf"{NUMBER}(?: ?(?P<scale>{'|'.join(SCALES)})\b)?"
SECONDS: dict[str, Decimal | int] = {
    "ms": Decimal("0.001"),
    "sec": 1,
    "min": 60,
    "h": 3600,
    "d": 86400,
    "w": 604800,
    "mo": 2592000,
    "y": 31104000,
}
DURATION = re.compile(
    rf"{NUMBER}[ -]?(?:(?:business|working|calendar) )?"
    r"(?P<unit>ms|sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|h|days?|d|w(?:ee)?ks?|mo(?:nth)?s?|y(?:ea)?rs?)\b"
)
MONEY = [
    re.compile(rf"(?<![a-z])(?P<currency>{CURRENCY}) ?{SCALED}"),
    re.compile(rf"{SCALED} ?(?P<currency>{CURRENCY})(?![a-z])"),
]
CENTS = re.compile(rf"{NUMBER} ?(?:cents?\b|¢)")
PERCENT = re.compile(rf"{NUMBER} ?(?:%|per ?cent)")
CLOCK = re.compile(
    r"\b(?P<hour>[012]?\d)(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])\.?m\b|\b(?P<h>[012]?\d):(?P<m>[0-5]\d)\b"
)
VERSION = re.compile(r"\bv(\d{1,6}(?:\.\d{1,6})*)\b|(?<![\d.])(\d{1,6}(?:\.\d{1,6}){2,3})(?!\.?\d)")
COUNT = re.compile(rf"(?<![\w#-]){SCALED}(?P<unit> ?[kmgt]i?b\b)?(?![a-z]{5})")
RECURRING = re.compile(rf"\b(?:every|each|weekly|monthly|daily|{'|'.join(f'{day}s' for day in WEEKDAYS)})\b")
YES_NO = {"yes": "yes", "allowed": "yes", "enabled": "yes", "on": "yes", "no": "no", "disabled": "no", "off": "no"}


def amount(match: re.Match[str]) -> Decimal:
    digits = re.sub(r",(?=\d{3}(?!\d))", "", match["number"]).replace(",", ".")
    return Decimal(digits) * SCALES.get(match.groupdict().get("scale") or "", 1)


def plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


def clock_key(match: re.Match[str]) -> str:
    hour = int(match["hour"]) % 12 + 12 * (match["half"] == "p") if match["half"] else int(match["h"])
    return f"{hour:02}:{match['minute'] or match['m'] or '00'}"


def read_value(text: str, today: date, *, is_due_date: bool = False) -> Value:
    """Type a value that was said on `today`. With `is_due_date`, a bare weekday is one day and not a routine."""
    shown = " ".join(text.split())
    words = alpha2digit(shown.lower(), "en", threshold=0).replace("noon", "12pm") if len(shown) < 300 else shown.lower()
    words = (
        re.sub(r"\ban? (?=(?:hour|day|week|month|year)\b)", "1 ", words, count=1)
        if not re.search(r"\d", words)
        else words
    )
    if match := MONEY[0].search(words) or MONEY[1].search(words):
        currency = next(code for code, names in CURRENCIES.items() if re.fullmatch(names, match["currency"]))
        return Value(ValueType.MONEY, f"{plain(amount(match))} {currency}", shown)
    if match := CENTS.search(words):
        return Value(ValueType.MONEY, plain(amount(match) / 100), shown)
    if match := PERCENT.search(words):
        return Value(ValueType.PERCENT, plain(amount(match)), shown)
    clocks = " ".join(clock_key(match) for match in CLOCK.finditer(words))
    if dated := dated_value(shown, today, clocks, is_due_date=is_due_date):
        return dated
    weekdays = " ".join(day for day in WEEKDAYS if re.search(rf"\b{day[:3]}(?:{day[3:]}s?|s|rs)?\b", words))
    if clocks or weekdays:
        return Value(ValueType.TIME, f"{weekdays} {clocks}".strip(), shown)
    if match := VERSION.search(words):
        return Value(ValueType.VERSION, match[1] or match[2], shown)
    if match := DURATION.search(words):
        unit = next(seconds for name, seconds in SECONDS.items() if match["unit"].startswith(name))
        return Value(ValueType.DURATION, plain(amount(match) * unit), shown)
    counts = list(COUNT.finditer(words))
    if counts and len(words[: counts[0].start()].split()) <= 3 and not re.match(r"[A-Z]\w+ \d", shown):
        return Value(ValueType.COUNT, " ".join(plain(amount(m)) + (m["unit"] or "").strip() for m in counts), shown)
    if words in YES_NO:
        return Value(ValueType.YES_NO, YES_NO[words], shown)
    return Value(ValueType.NAME, " ".join(sorted(query_terms(shown))) or words, shown)


def dated_value(shown: str, today: date, clocks: str, *, is_due_date: bool) -> Value | None:
    if RECURRING.search(shown.lower()):
        return None
    period = next(periods_in(shown, today), None) or next(
        periods_in(f"in {shown}", today) if shown.istitle() else iter(()), None
    )
    if period is None or (not is_due_date and shown[slice(*period.span)].lower() in WEEKDAYS):
        return None
    if period.first != period.last:
        stretch = f"{shown} (by {spelled(period.last)})" if period.is_relative else shown
        return Value(ValueType.DATE, f"{period.first}/{period.last}", stretch, period.last)
    resolved = f"{spelled(period.first)} ({shown})" if period.is_relative else shown
    if shown.lower() in WEEKDAYS:  # it may yet be a routine, so the word itself leads
        resolved = f"{shown} ({spelled(period.first)})"
    return Value(ValueType.DATE, f"{period.first} {clocks}".strip(), resolved, period.first)


# A name can stand for anything ("free", "unlimited", "the platform team"), and a bare number for any quantity.
NUMBERED = QUANTITIES | {ValueType.VERSION, ValueType.TIME, ValueType.DATE}


def comparable(a: str, b: str) -> bool:
    """Whether values of these two types could answer the same question."""
    if a == b or ValueType.NAME in (a, b) or "" in (a, b):
        return True
    return {a, b} == {ValueType.DATE, ValueType.TIME} or (ValueType.COUNT in (a, b) and {a, b} <= NUMBERED)


def same_value(a: str, b: str) -> bool:
    """Compare two keys. One may say more than the other: "49 USD" is "49", and "postgres 16" is "postgres"."""
    first, second = set(a.split()), set(b.split())
    return bool(first and second) and (first <= second or second <= first)
