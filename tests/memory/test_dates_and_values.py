from datetime import date

import pytest

from harness.suites.grades import contains_value
from memory.capture.validity import validity_in
from memory.capture.value_spans import moved_date, whole_value
from memory.text.dates import period_named, periods_in
from memory.text.numbers import numbers_in
from memory.text.values import Likeness, comparable, compare_values, read_value, same_value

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
        ("25.03.2026", "2026-03-25"),
        ("25-Mar-2026", "2026-03-25"),
        ("25-Mar-26", "2026-03-25"),
        ("Mar-25-2026", "2026-03-25"),
        ("25/03/26", "2026-03-25"),
        ("03/25/26", "2026-03-25"),
        ("25-03-2026", "2026-03-25"),
        ("2026-03-25T17:00Z", "2026-03-25"),
        ("2026-03-25T17:00:00+01:00", "2026-03-25"),
        ("*March 19th.*", "2026-03-19"),
        ("_March 19th_", "2026-03-19"),
        ("end of Q2", "2026-06-30"),
        ("end of Q1", "2026-03-31"),
        ("start of Q1 2027", "2027-01-01"),
        ("Sat", "2026-03-07"),
        ("due by sun", "2026-03-08"),
        ("in forty-five days", "2026-04-18"),
    ],
)
def test_a_day_counts_from_when_it_was_said(text, day):
    period = next(periods_in(text, WEDNESDAY))
    assert period.first == period.last == read_value(text, WEDNESDAY, is_due_date=True).day == date.fromisoformat(day)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "we may ship 49 seats",
            "every Friday",
            "open 24/7",
            "3/4",
            "31 June",
            "the 3rd floor",
            "03/04/2026",
            "3.4.2026",
        ),
        *("Sat down with Bo", "in the sun", "1.2.26", "10.13.26.4", "https://example.com/2026/03/25/notes"),
        *("by Q3 FY28", "end of Q1 of fiscal 2028"),
    ],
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
        ("the Berlin office", "Berlin office", "name"),
        ("$49 per month", "$49/mo", "money"),
        ("$49 a month", "49 dollars", "money"),
        ("€2 500", "2.500,00 EUR", "money"),
        ("€2.500", "€2,500", "money"),
        ("CHF 1'200", "1200 francs", "money"),
        ("₹5 lakh", "₹5,00,000", "money"),
        ("$1.5 million", "$1.5m", "money"),
        ("$40-50k", "between $40,000 and $50,000", "money"),
        ("£90 + VAT", "£90 excluding VAT", "money"),
        ("SEK 900", "900 SEK", "money"),
        ("1 kg", "1000 grams", "count"),
        ("10mb", "10 MB", "count"),
        ("-18°C", "minus 18 degrees Celsius", "count"),
        ("100 requests per second", "100 requests/s", "count"),
        ("half an hour", "30 minutes", "duration"),
        ("5 working days", "five business days", "duration"),
        ("9am PT", "09:00 Pacific time", "time"),
        ("2026-03-25T17:00Z", "25 March 2026 at 5pm UTC", "date"),
        ("Friday 6 March", "March 6th", "date"),
    ],
)
def test_one_value_in_two_spellings(a, b, kind):
    first, second = read_value(a, WEDNESDAY), read_value(b, WEDNESDAY)
    assert first.type == second.type == kind
    assert same_value(first.key, second.key)


CHANGES = [
    ("$49", "€49"),
    ("$29", "$2.90"),
    ("10 MB", "10 GB"),
    ("Postgres 15", "Postgres 16"),
    ("9am", "9pm"),
    ("$49 per month", "$49 per year"),
    ("$49/seat/month", "$49/seat/year"),
    ("100 requests per minute", "100 requests per second"),
    ("$400-$500", "$400-$650"),
    ("$400-$500", "$400"),
    ("20 kg", "20 lb"),
    ("9am PT", "9am ET"),
    ("9:00-17:00", "9:00-18:00"),
    ("5-8pm ET", "5-8pm PT"),
    ("5-8pm ET", "6-8pm ET"),
    ("US$900", "C$900"),
    ("900 SEK", "900 NOK"),
    ("-18°C", "18°C"),
    ("18°C", "18°F"),
    ("5 business days", "5 calendar days"),
    ("£90 plus VAT", "£90 including VAT"),
    ("€2 500", "€2 900"),
    ("CHF 1'200", "CHF 1'800"),
    ("₹5 lakh", "₹5 crore"),
    ("at least 3", "at most 3"),
    ("$5 every other week", "$5 every week"),
    ("C++", "C#"),
    ("allowed in", "not allowed in"),
    ("9 to 12 March", "9 to 13 March"),
]


def likeness(a, b):
    return compare_values(read_value(a, WEDNESDAY).key, read_value(b, WEDNESDAY).key)


@pytest.mark.parametrize(("a", "b"), CHANGES)
def test_two_values(a, b):
    assert likeness(a, b) == likeness(b, a) == Likeness.DIFFERENT


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("$49", "$49 per year"),
        ("$5 per seat", "$5 per team"),
        ("14 days from purchase", "14 days from delivery"),
        ("12 pallets", "12 crates"),
        ("React Native", "React"),
        ("Mina", "Mina and Bo"),
        ("Mina then Bo", "Bo then Mina"),
        ("every other Monday", "every Monday"),
        ("2 of 3", "2"),
    ],
)
def test_what_is_not_understood_is_not_taken_for_the_same(a, b):
    assert likeness(a, b) == Likeness.UNSURE


@pytest.mark.parametrize(
    ("marked", "whole"),
    [
        ("Pro is [$49] per seat per month from now on", "$49 per seat per month"),
        ("the limit is [100] requests per minute", "100 requests per minute"),
        ("budget: [$400]-$650 a night, tops", "$400-$650 a night"),
        ("standup is at [9am] ET, sorry", "9am ET"),
        ("keep it at -[18]°C", "-18°C"),
        ("rent is [€2] 500 (incl. VAT) now", "€2 500 (incl. VAT)"),
        ("the cap is [₹5] lakh", "₹5 lakh"),
        ("it goes from $29 to [$49] today", "$49"),
        ("the talk is on *March [19th].*", "March 19th"),
        ("see you [Feb 25th http]s://example.com/a", "Feb 25th"),
        ("delivery is [$3 until 30 June]", "$3"),
        ("it is due [two weeks from today]", "two weeks from today"),
        ("all-hands is on [Tuesdays at 10am].", "Tuesdays at 10am"),
        ("we have [12] seats and a day to fill them", "12"),
    ],
)
def test_a_marked_value_is_made_whole(marked, whole):
    text = marked.replace("[", "").replace("]", "")
    assert text[slice(*whole_value(text, (marked.index("["), marked.index("]") - 1), WEDNESDAY))] == whole


@pytest.mark.parametrize(
    ("sentence", "discussed", "day"),
    [
        ("pushing it to the 23rd", date(2026, 5, 9), date(2026, 5, 23)),
        ("pushing it to the 2nd", date(2026, 5, 9), date(2026, 6, 2)),
        ("bringing it forward to the 28th", date(2026, 5, 9), date(2026, 4, 28)),
        ("make that the 28th", date(2026, 5, 9), date(2026, 5, 28)),
        ("make that the 2nd", date(2026, 5, 30), date(2026, 6, 2)),
        ("pushing it to the 23rd", None, None),
    ],
)
def test_a_moved_date_counts_from_the_one_under_discussion(sentence, discussed, day):
    words = " ".join(sentence.split()[-2:])
    value = moved_date(words, sentence, WEDNESDAY, [discussed] if discussed else [])
    assert (value.day, words in value.shown) == (day, True)


def test_an_ambiguous_date_keeps_its_words():
    value = read_value("03/04/2026", WEDNESDAY, is_due_date=True)
    assert (value.type, value.shown, value.day) == ("date", "03/04/2026", None)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("From 1 September the allowance will be $60", "2026-09-01", None),
        ("The allowance goes up to $60 on 1 June", "2026-06-01", None),
        ("The allowance is $60 starting next month", "2026-06-01", None),
        ("From July the allowance is $60", "2026-07-01", None),
        ("The allowance is $60. Effective 1 June.", "2026-06-01", None),
        ("The allowance went up to $60 back on 1 March", "2026-03-01", None),
        ("The allowance has been $60 since October", "2025-10-01", None),
        ("Delivery is $60 until 30 June", None, "2026-06-30"),
        ("Delivery is $60 from 1 June to 31 August", "2026-06-01", "2026-08-31"),
        ("Delivery is $60 until 30 June, then $70 from 1 July", None, "2026-06-30"),
        ("Delivery is $50 until 30 June, then $60 from 1 July", "2026-07-01", None),
        ("Parking is $60 from Monday to Friday", None, None),
        ("Notes from Tuesday: the allowance is $60", None, None),
        ("Going by the numbers from March, the allowance is $60", None, None),
        ("The allowance is $60, and we review it on 1 June", None, None),
        ("On 1 June we will be explaining the $60 allowance", None, None),
        ("The allowance is $60 until at least June", None, None),
        ("The $60 allowance is not reviewed until 1 June", None, None),
    ],
)
def test_the_days_on_which_a_value_holds(text, first, last):
    assert [day and str(day) for day in validity_in(text, date(2026, 5, 12), "$60")] == [first, last]


def test_numbers_in_any_spelling():
    text = "two teams, $1.5 million, 2 500 or 1'200 or 1.200,5 of them, -18 and 5 lakh in PAY-7 per second"
    assert list(numbers_in(text)) == [2, 1_500_000, 2500, 1200, 1200.5, -18, 500_000, 7]


@pytest.mark.parametrize(
    ("headline", "value", "is_held"),
    [
        ("$49 per month since May", "$49", True),
        ("14 days since May", "14", True),
        ("$49 per year since May", "$49 per month", False),
        ("-18°C since May", "18°C", False),
        ("C$900 since May", "$900", False),
        ("$400-$650 since May", "$400", False),
        ("₹5 crore since May", "₹5", False),
        ("€2 500 since May", "500", False),
    ],
)
def test_the_grader_compares_whole_values(headline, value, is_held):
    assert contains_value(headline, value) == is_held


def test_only_like_is_compared_with_like():
    assert comparable("money", "count")
    assert not comparable("money", "date")
    assert not comparable("person", "count")
    assert comparable("count", "version")
