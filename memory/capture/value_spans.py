"""From the words that a reader marked in a message to the whole value, with its unit, period, zone and month."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from memory.capture.passages import URL, Span, spoken
from memory.text.amounts import AMOUNT
from memory.text.clock import ZONE, times_in
from memory.text.dates import NUMBERED_DAY, moved_to, periods_in
from memory.text.values import PERIOD, QUANTITIES, TAX, WEEKDAY, Value, read_value, undated

NEAR = 40
# "100 requests per minute" and "$49 per seat per month": up to two words lie between an amount and its period.
ITS_PERIOD = re.compile(
    rf"(?:(?: per | an? | ?/ ?| )(?!(?:and|but|or|with|for|from|to|in|is)\b)[a-z]{{2,20}}){{0,2}}? ?{PERIOD.pattern}",
    re.I,
)
PER_THING = re.compile(r"(?:(?: per | ?/ ?)[A-Za-z]{2,20}| (?:a (?:night|head|person|seat|user)|each))\b")
ITS_TIME = re.compile(r" (?:until|till|through|from|starting|since|effective|as of) (?:the )?", re.IGNORECASE)
GAP = re.compile(r",? ?\(?")
MOVES = re.compile(r"\b(?:push|postpon|delay|slip|defer|mov|reschedul|bump)\w{0,4}\b.{0,60}\b(?:to|until) ", re.I)
BARE_ORDINAL = re.compile(r"(?:(?:on|to|by) )?(?:the )?(?P<day>[0-3]?\d)(?:st|nd|rd|th)\b(?! of)", re.IGNORECASE)


def whole_value(text: str, span: Span, today: date) -> Span:
    """Widen a span to all of the amount, time or date that it touches, and end it before a link."""
    start, end = span
    for link in URL.finditer(text):
        if link.start() <= start < link.end():
            return link.start(), link.start() + len(link[0].rstrip(".,;:!?"))
        if start < link.start() < end:
            end = start + len(text[start : link.start()].rstrip(" \n:(-–—<"))
    said, near = spoken(text), max(0, start - NEAR)
    end = end_before_its_time(said, start, end, today)
    window = said[near : end + NEAR]
    spans = [period.span for period in periods_in(window, today) if period.first == period.last]
    spans += [match.span() for match in NUMBERED_DAY.finditer(window)]
    for _, match in times_in(window):
        zone = ZONE.match(window, match.end())
        spans.append((match.end() - len(match[0].removeprefix("at ")), (zone or match).end()))
    if not any(near + first < end and start < near + last for first, last in spans):
        spans = [(match.start(), qualified_end(window, match.end())) for match in AMOUNT.finditer(window)]
    for first, last in spans:
        if " to " in said[near + first : start]:  # "from $29 to $49" is a change, not a range
            first = start - near
        if near + first < end and start < near + last:
            start, end = min(start, near + first), max(end, near + last)
    return start, start + len(text[start:end].rstrip(" *_"))


def end_before_its_time(text: str, start: int, end: int, today: date) -> int:
    """In "$3 until 30 June", the date says how long the amount holds, and is no part of it."""
    if (words := ITS_TIME.search(text, start + 1, end + 1)) is None:
        return end
    is_dated = any(each.span[0] < len(words[0]) for each in periods_in(text[words.start() + 1 : end + NEAR], today))
    return words.start() if is_dated and read_value(text[start : words.start()], today).type in QUANTITIES else end


def qualified_end(text: str, end: int) -> int:
    """Where an amount ends, once what it is counted by and its tax are taken in."""
    if period := ITS_PERIOD.match(text, end):
        end = period.end()
    while thing := PER_THING.match(text, end):
        end = thing.end()
    gap = GAP.match(text, end)
    if gap and (tax := TAX.match(text, gap.end())):
        return tax.end() + ("(" in gap[0] and text[tax.end() :].startswith(")"))
    return end


def moved_date(words: str, sentence: str, today: date, discussed: Sequence[date]) -> Value:
    """The value of a change. "The 20th" and "Thursday" count from the date under discussion, the latest first."""
    day = next((day for day in discussed if day > today), None)
    if (ordinal := BARE_ORDINAL.match(words)) and any(each.is_relative for each in periods_in(words, today)):
        meant = moved_to(int(ordinal["day"]), day, sentence, today) if day else None
        return read_value(words, meant, is_due_date=True) if meant else undated(words)
    if day and WEEKDAY.match(words.removeprefix("on ")) and not re.search(r"\d(?:st|nd|rd|th)| week", words):
        return read_value(words, max(today, day - timedelta(days=day.weekday() + 1)), is_due_date=True)
    return read_value(words, today, is_due_date=True)
