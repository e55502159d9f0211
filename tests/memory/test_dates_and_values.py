from datetime import date

import pytest

from memory.capture.values import comparable, read_value, same_value
from memory.dates import period_named, periods_in

WEDNESDAY = date(2026, 3, 4)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("tomorrow", "2026-03-05"),
        ("the day after tomorrow", "2026-03-06"),
        ("by Friday", "2026-03-06"),
        ("on Monday", "2026-03-09"),
        ("next Friday", "2026-03-13"),
        ("Tuesday next week", "2026-03-10"),
        ("a week from Friday", "2026-03-13"),
        ("in two weeks", "2026-03-18"),
        ("in 3 business days", "2026-03-09"),
        ("end of the month", "2026-03-31"),
        ("end of next month", "2026-04-30"),
        ("EOW", "2026-03-06"),
        ("end of June", "2026-06-30"),
        ("the 20th", "2026-03-20"),
        ("the 2nd", "2026-04-02"),
        ("9 May", "2026-05-09"),
        ("Jan. 31st, 2027", "2027-01-31"),
        ("Feb 27", "2026-02-27"),
        ("Oct 6 at 10am", "2026-10-06"),
        ("3/25", "2026-03-25"),
    ],
)
def test_a_day_counts_from_when_it_was_said(text, day):
    period = next(periods_in(text, WEDNESDAY))
    assert period.first == period.last == date.fromisoformat(day)


@pytest.mark.parametrize(
    "text", ["we may ship 49 seats", "every Friday", "open 24/7", "3/4", "31 June", "the 3rd floor"]
)
def test_these_are_not_dates(text):
    assert list(periods_in(text, WEDNESDAY)) == []


def test_a_question_looks_back():
    period = period_named("what was it in June?", WEDNESDAY)
    assert (period.first, period.last) == (date(2025, 6, 1), date(2025, 6, 30))


@pytest.mark.parametrize(
    ("a", "b", "kind"),
    [
        ("$1,000", "$1k", "money"),
        ("$49", "forty-nine dollars", "money"),
        ("15%", "15 percent", "percent"),
        ("14 days", "two weeks", "duration"),
        ("a year", "12 months", "duration"),
        ("2pm", "14:00", "time"),
        ("March 6", "2026-03-06", "date"),
        ("v2.3.1", "2.3.1", "version"),
        ("twelve seats", "12", "count"),
        ("Postgres", "postgres", "name"),
    ],
)
def test_one_value_in_two_spellings(a, b, kind):
    first, second = read_value(a, WEDNESDAY), read_value(b, WEDNESDAY)
    assert first.type == second.type == kind
    assert same_value(first.key, second.key)


@pytest.mark.parametrize(
    ("a", "b"), [("$49", "€49"), ("$29", "$2.90"), ("10 MB", "10 GB"), ("Postgres 15", "Postgres 16"), ("9am", "9pm")]
)
def test_two_values(a, b):
    assert not same_value(read_value(a, WEDNESDAY).key, read_value(b, WEDNESDAY).key)


def test_only_like_is_compared_with_like():
    assert comparable("money", "count")
    assert not comparable("money", "date")
    assert not comparable("person", "count")
    assert comparable("count", "version")
