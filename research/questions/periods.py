"""The stretch of days that a request for a summary names, and how a reply names it."""

import re
from datetime import date, timedelta

from memory.text.dates import MONTHS, Period, periods_in, spelled
from memory.text.numbers import SMALL_COUNT

EARLIEST = date(1970, 1, 1)
UNIT = r"(?:day|week|month)"
AWAY = r"(?:out|off|away|gone|sick|offline|vacation|holiday|leave|pto)"
MONTH = "|".join(name for name in MONTHS if name != "may") + "|jan|feb|apr|aug|sept?|oct|nov|dec"
# Ways to name a past stretch, each rewritten as one that `periods_in` reads.
REWORDINGS = [
    (r"\b(?:last|past) (?:24|twenty[- ]four) ?h(?:ou)?r?s?\b|\bovernight\b|\blast night\b", "since yesterday"),
    (r"\b(?:last|past) 48 ?h(?:ou)?r?s?\b", "last 2 days"),
    (r"\bthis (?:morning|afternoon|evening)\b|\bearlier today\b", "today"),
    (r"\b(?:over |during )?(?:the|this|last) weekend\b", "since last saturday"),
    (r"\b(?:a )?couple(?: of)? (?=day|week|month)", "2 "),
    (r"\b(?:a )?few (?=day|week|month)", "4 "),
    (r"\b(?:last|past) fortnight\b", "last 2 weeks"),
    (rf"\b(?:the last|(?:the |this )?past) ({UNIT}|year)\b", r"last 1 \1"),
    (rf"\b{AWAY} (?:for )?(?:about |like )?((?:{SMALL_COUNT}) {UNIT}s?)\b", r"away last \1"),
    (rf"\b(?:after|from) ((?:{SMALL_COUNT}) {UNIT}s?)\b(?! ago)", r"last \1"),
    (r"\ball (week|month)\b", r"this \1"),
    (r"\b(?:for|of|recap|summari[sz]e|over|between|and|through) (?=may\b|q[1-4]\b|20\d\d\b(?!-))", r"\g<0>in "),
    (rf"(?<!\d )(?<!\d(?:st|nd|rd|th) )(?<!\bof )\b(?:in )?({MONTH})\b(?!\.? (?:the )?\d\d?(?!\d))", r"in \1"),
    (r"['’]s\b(?<=day..)|['’]s\b(?<=week..)|['’]s\b(?<=month..)", ""),
]
SINCE = re.compile(r"\b(?:since|after|starting)\b(?: [a-z'’]+){0,5}\W*$|^since\b")
WEEK_OF = re.compile(r"\bweek (?:of|starting|commencing) (?:the )?$")


def period_in(text: str, today: date) -> tuple[Period | None, str]:
    """All the days that a lower-case text names as one stretch, and the text without them."""
    for words, plainer in REWORDINGS:
        text = re.sub(words, plainer, text)
    named = sorted(periods_in(text, today, past=True), key=lambda each: each.span)
    if not named:
        return None, text
    first = min(each.first for each in named)
    last = max(each.last for each in named)
    before = text[: named[0].span[0]]
    words = text[slice(*named[0].span)]
    if WEEK_OF.search(before):
        last = first + timedelta(days=6)
    elif not named[1:] and (SINCE.search(before) or SINCE.search(words) or re.search(rf"\b{AWAY}\b", before)):
        last = today
    for each in reversed(named):
        text = f"{text[: each.span[0]]} {text[each.span[1] :]}"
    return Period(first, max(first, min(last, today))), text


def period_words(period: Period) -> str:
    first, last = period.first, period.last
    if first == last:
        return f"on {spelled(last)}"
    if first == EARLIEST:
        return f"until {spelled(last)}"
    start = str(first.day) if first.replace(day=1) == last.replace(day=1) else day_words(first, last)
    return f"from {start} to {spelled(last)}"


def day_words(day: date, today: date) -> str:
    return f"{day.day} {day:%B}" if day.year == today.year else spelled(day)
