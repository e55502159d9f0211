from datetime import date

import pytest

from research.questions.periods import period_in
from research.questions.summary_request import summary_request_for
from tests.cast import actor

WEDNESDAY = date(2026, 4, 15)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("since monday", "04-13", "04-15"),
        ("for march", "03-01", "03-31"),
        ("march recap", "03-01", "03-31"),
        ("last week", "04-06", "04-12"),
        ("in the last week", "04-08", "04-15"),
        ("i was out last week", "04-06", "04-15"),
        ("back from two weeks of holiday", "04-01", "04-15"),
        ("between 2 march and 9 march", "03-02", "03-09"),
        ("the week of march 2", "03-02", "03-08"),
        ("this month", "04-01", "04-15"),
        ("yesterday's meeting", "04-14", "04-14"),
    ],
)
def test_a_period_is_read(words, first, last):
    period, _ = period_in(words, WEDNESDAY)
    assert (f"{period.first:%m-%d}", f"{period.last:%m-%d}") == (first, last)


def read(cast, text, **more):
    found = summary_request_for(actor(cast.member), text, WEDNESDAY, **more)
    named = found and [*(f"#{each.name}" for each in found.channels), *map(str, found.people), found.topic]
    return found and " ".join([found.kind, *filter(None, named)])


def test_a_request_is_read(cast):
    wanted = {
        "catch me up on #pricing since Monday": "period #pricing",
        "Been ill, sorry. What did I miss in pricing?": "period #pricing",
        "anything happen in #general or #pricing last week?": "period #general #pricing",
        "catch me up on pricing": "period #pricing",
        "what did we decide in pricing?": "changes #pricing",
        "what did I miss?": "period #general",
        "what changed this week?": "changes",
        "what did we decide here?": "changes #general",
        "what are the open items?": "open #general",
        "what is Bo on the hook for?": "open Bo Lund",
        "what do I owe?": "open Mina Park",
        "What has Ines committed to?": "open Ines Duarte",
        "action items for the launch": "open #general the launch",
        "what is overdue?": "overdue",
        "what's the status of the migration?": "status the migration",
        "catch me up on the migration": "status the migration",
        "who knows about billing?": "experts billing",
        "what has Bo Lund been working on?": "activity Bo Lund",
        "decision log for #pricing on the Pro plan": "log #pricing the Pro plan",
    }
    assert {text: read(cast, text, here=cast.general) for text in wanted} == wanted


def test_an_ordinary_question_goes_to_the_reader_even_in_a_thread(cast):
    thread = cast.post(cast.general, cast.member, "Which vendor should we take?")
    questions = [
        "who is running the 1.48 release",
        "what did we decide about pricing tiers?",
        "What did we decide about pricing?",
        "what have we agreed on the pricing?",
        "What changed in the billing API?",
        "what does the status page show?",
        "when was that decided?",
        "who knows when the offsite is?",
        "is the office open on Friday?",
        "what does Globex owe us?",
        "what is the log level in production?",
        "what has the backup job been doing?",
    ]
    for conversation in ("", thread.ref):
        assert [each for each in questions if read(cast, each, conversation=conversation)] == []


def test_a_thread_is_the_one_where_it_was_asked_or_the_one_that_is_linked(cast):
    thread = cast.post(cast.general, cast.member, "Which vendor should we take?")
    for text in ("summarise this thread", "what did we decide here?", "tl;dr please"):
        assert summary_request_for(actor(cast.member), text, conversation=thread.ref).thread == thread
    assert summary_request_for(actor(cast.member), f"summarise {thread.permalink}").thread == thread
    assert "which thread" in summary_request_for(actor(cast.member), "summarise this thread").obstacle
