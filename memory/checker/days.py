"""The days and times of day that a claim may name, given what its sources say and when they said it."""

import re
from collections.abc import Sequence
from datetime import date, time, timedelta

from memory.text.clock import times_in
from memory.text.dates import UNIT_LENGTHS, Period, periods_in
from memory.text.numbers import SMALL_COUNT, small_count

# "$49 a month" is a rate, and moves no date.
SPAN = re.compile(
    rf"(?<![\d*_] )\b(?P<count>{SMALL_COUNT})[ -](?:more )?(?P<unit>day|week|fortnight|month|year)s?\b", re.IGNORECASE
)
SAME_DAY_NEXT_WEEK = re.compile(r"\b(?:next|following) week\b", re.IGNORECASE)
SLASHED = re.compile(r"(?<![\d/.])(\d\d?)[/.](\d\d?)\b")
WEEK = timedelta(weeks=1)


class AllowedDays:
    def __init__(self, said: Sequence[tuple[str, date]]) -> None:
        """Each text comes with the day on which it was said."""
        self.text = " ".join(text for text, _ in said)
        self.periods = [
            period for text, day in said for past in (False, True) for period in periods_in(text, day, past=past)
        ]
        self.stated = {day for _, day in said} | {each for one in self.periods for each in (one.first, one.last)}
        self.days = set(self.stated)
        for period in self.periods:
            if period.is_relative and period.first == period.last and period.first not in self.near(said):
                self.days |= {period.first - WEEK, period.first + WEEK}  # "next Friday" is read both ways
        for day in (day for text, day in said if "weekend" in text.lower()):
            self.days |= {day + timedelta(days=each - day.weekday()) for each in (-2, -1, 5, 6, 12, 13)}
        spans = [
            UNIT_LENGTHS[match["unit"].lower()] * small_count(match["count"]) for match in SPAN.finditer(self.text)
        ]
        if SAME_DAY_NEXT_WEEK.search(self.text):
            spans.append(UNIT_LENGTHS["week"])
        self.days |= {day + span * sign for day in self.stated for span in spans[:20] for sign in (1, -1)}

    @staticmethod
    def near(said: Sequence[tuple[str, date]]) -> set[date]:
        """Yesterday, today and tomorrow, which have one meaning."""
        return {day + timedelta(days=step) for _, day in said for step in (-1, 0, 1)}

    @property
    def years(self) -> set[int]:
        return {day.year for day in self.days}

    def allow(self, period: Period, written: str) -> bool:
        """Whether the day, month or year that a claim names is allowed.

        A day that is found in parts is added to the set.
        """
        has_year = str(period.first.year) in written

        def holds(day: date) -> bool:
            if has_year:
                return period.first <= day <= period.last
            return day.month == period.first.month and (period.first != period.last or day.day == period.first.day)

        if any(map(holds, self.days)):
            return True
        is_near = not has_year or any(abs(day - period.first).days < 366 for day in self.stated)
        if period.first != period.last:  # "the October offsite" names a month without a year
            return is_near and period.first.month == period.last.month and f"{period.first:%B}" in self.text
        if is_near and self.has_parts_of(period.first):
            self.days.add(period.first)
        return period.first in self.days

    def has_parts_of(self, day: date) -> bool:
        """Whether the sources give the day in parts (the month in one message and "the 23rd" in another), or as bare
        numbers.
        """
        pairs = {(int(a), int(b)) for a, b in SLASHED.findall(self.text)}
        is_near = any((each.month - day.month) % 12 in (0, 1, 11) for each in self.stated)
        has_number = re.search(rf"(?<![\d.,:$€£])0?{day.day}(?![\d:%]|[.,]\d)", self.text)
        return bool({(day.day, day.month), (day.month, day.day)} & pairs or (is_near and has_number))

    def allow_time(self, at: time) -> bool:
        """Whether a source names this time of day. Sources often leave out "am" or "pm", so that is ignored."""
        if any((each.hour % 12, each.minute) == (at.hour % 12, at.minute) for each, _ in times_in(self.text)):
            return True
        minutes = rf"[:.h]?{at.minute:02}" if at.minute else r"(?:[:.h]?00)?"
        return bool(re.search(rf"(?<![\d.:])0?(?:{at.hour}|{at.hour % 12 or 12}){minutes}(?![\d:])", self.text))

    def spans(self) -> set[int]:
        """The distances between any two stated days, in days, weeks, months and years."""
        gaps = {abs(a - b).days for a in self.stated for b in self.stated}
        return {step for gap in gaps for size in (1, 7, 30.44, 365.25) for step in (int(gap / size), round(gap / size))}
