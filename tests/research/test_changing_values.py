"""Changes of unit, period and date, from the message to the answer."""

from datetime import date

import pytest

from memory.facts.remember import fact_correct
from memory.facts.selectors import fact_list
from research.answering.ask import ask
from tests.cast import actor

MAY = "2026-05-12 10:00"


def headline(cast, question, as_of=None):
    return ask(actor=actor(cast.colleague), question=question, as_of=as_of).headline


@pytest.mark.parametrize(
    ("subject", "old", "new"),
    [
        ("Pro plan", "$49 per month", "$49 per year"),
        ("API rate limit", "100 requests per minute", "100 requests per second"),
        ("hotel budget", "$400-$500", "$400-$650"),
        ("baggage limit", "20 kg", "20 lb"),
        ("standup", "9am PT", "9am ET"),
        ("laptop allowance", "US$900", "C$900"),
        ("storage temperature", "-18°C", "18°C"),
        ("refund window", "5 business days", "5 calendar days"),
        ("day rate", "£400 plus VAT", "£400 including VAT"),
        ("office rent", "€2 500", "€2 900"),
        ("training budget", "CHF 1'200", "CHF 1'800"),
        ("signing limit", "₹5 lakh", "₹5 crore"),
    ],
)
def test_a_change_of_one_part_is_a_change(cast, subject, old, new):
    cast.post(cast.general, cast.member, f"The {subject} is {old}.")
    cast.say(cast.general, cast.member, f"The {subject} is now {new}.", MAY)
    (view,) = fact_list(actor=actor(cast.colleague))
    assert [step.first.value for step in view.chain.steps] == [old, new]
    assert headline(cast, f"What is the {subject}?").startswith(new)


def test_a_value_that_is_to_come_is_mentioned_and_then_holds(cast):
    cast.post(cast.general, cast.member, "The meal allowance is $40.")
    cast.say(cast.general, cast.member, "From 1 September the meal allowance will be $60.", MAY)
    question = "What is the meal allowance?"
    in_june = headline(cast, question, date(2026, 6, 15))
    assert in_june.startswith("$40 for ")
    assert ". From 1 September 2026 it will be $60." in in_june
    assert headline(cast, question, date(2026, 9, 1)).startswith("$60 since 1 September 2026, was $40")


def test_a_value_that_is_dated_back_holds_from_then(cast):
    cast.post(cast.general, cast.member, "The meal allowance is $40.", "2026-01-05 10:00")
    cast.say(cast.general, cast.member, "The meal allowance went up to $60 back on 1 March.", MAY)
    for day, start in ((date(2026, 2, 15), "$40"), (date(2026, 4, 15), "$60 since 1 March 2026, was $40")):
        assert headline(cast, "What is the meal allowance?", day).startswith(start)


def test_a_value_for_a_time_ends(cast):
    cast.say(cast.general, cast.member, "The delivery fee is $3 until 30 June.", MAY)
    question, june, july = "What is the delivery fee?", date(2026, 6, 30), date(2026, 7, 1)
    assert headline(cast, question, june).startswith("$3 for the delivery fee until 30 June 2026.")
    assert headline(cast, question, july).startswith("Ended: it was $3")
    cast.say(cast.general, cast.member, "The delivery fee is $5.")
    assert headline(cast, question, july).startswith("$5 since 1 July 2026")


def test_a_moved_date_stays_in_its_month(cast):
    cast.post(cast.general, cast.member, "The website launch is feb 9", "2026-01-12 10:00")
    cast.say(cast.general, cast.member, "pushing it to the 23rd", "2026-01-12 15:00")
    assert headline(cast, "When is the website launch?").startswith("23 February 2026")


def test_a_correction_of_a_fact_that_has_changed_before_is_the_answer(cast):
    cast.post(cast.general, cast.member, "Our CRM is Pipedrive.")
    fact = cast.say(cast.general, cast.member, "We switched our CRM to HubSpot.", MAY).facts.get()
    fact_correct(actor=actor(cast.member), fact_id=fact.pk, value="Salesforce", reason="It changed again")
    assert headline(cast, "Which CRM do we use?").startswith("Salesforce")


def test_each_meeting_of_a_series_stands(cast):
    cast.post(cast.general, cast.member, "The next TSC meeting is on 13 July.", "2023-07-05 10:00")
    cast.say(cast.general, cast.member, "The next TSC meeting is on 17 June.", "2026-06-02 10:00")
    assert [view.fact.value for view in fact_list(actor=actor(cast.colleague))] == ["17 June", "13 July"]
