from datetime import date, timedelta

import pytest
from django.utils import timezone

from memory.errors import ModelUnavailable
from memory.facts.remember import fact_remember
from memory.text.values import ValueType
from research.answering.ask import ask
from research.questions.intent import Wants, intent_of
from research.questions.value_types import expected_types, wants_value
from research.respond import respond
from tests.cast import actor
from tests.harness.office import FACTS


def answer(cast, question, **more):
    return ask(actor=actor(cast.member), question=question, **more)


@pytest.fixture
def prices(cast):
    for month, text in ((2, "The Pro plan is $29"), (4, "Pro plan goes up to $49"), (6, "Pro plan goes up to $59")):
        cast.say(cast.pricing, cast.colleague, text, f"2025-0{month}-10 10:00")


@pytest.mark.parametrize(
    ("question", "start"),
    [
        ("How much is the Pro plan?", "$59 since 10 June 2025, was $49."),
        ("What did we decide about the Pro plan price?", "$59 "),
        ("What did the Pro plan cost in March 2025?", "$29 for "),
        ("How much was the Pro plan on 1 May 2025?", "$49 "),
        ("What was the Pro plan price before?", "$49 from 10 April 2025 until 10 June 2025, then $59."),
        ("What did the Pro plan cost before it went to $49?", "$29 "),
        ("What was the Pro plan price originally?", "$29 "),
        ("What did the Pro plan cost in January 2025?", "I don't know"),
    ],
)
def test_now_and_then(cast, prices, question, start):
    assert answer(cast, question).headline.startswith(start)


def test_as_of_shows_nothing_from_later(cast, prices):
    assert "59" not in answer(cast, "How much is the Pro plan?", as_of=date(2025, 4, 10)).text


def test_later_talk_does_not_crowd_out_what_held_at_the_time_asked_about(cast):
    cast.say(cast.general, cast.colleague, "Decision: the refund window is 14 days.", "2025-02-10 10:00")
    for day in range(1, 11):
        text = f"Reminder {day}: how long is the refund window? The refund window is 30 days."
        cast.post(cast.general, cast.chief, text, f"2025-09-{day:02} 10:00")
    cast.settle()
    assert answer(cast, "How long was the refund window in May 2025?").headline.startswith("14 days")


def test_each_of_many_remembered_facts_answers_its_question(cast):
    for text, _, _ in FACTS:
        fact_remember(actor=actor(cast.member), text=text)
    assert [question for _, question, value in FACTS if not answer(cast, question).headline.startswith(value)] == []


def test_unknown_offers_the_nearest_and_cites_nothing(cast, prices):
    reply = answer(cast, "How many customers are on the Pro plan?")
    assert (reply.status, reply.citations) == ("unknown", [])
    assert reply.nearest


def test_a_dispute_shows_both_sides(cast):
    cast.say(cast.general, cast.colleague, "The refund window is 14 days")
    cast.say(cast.pricing, cast.chief, "The refund window is 30 days", "2026-03-03 10:00")
    reply = answer(cast, "How long is the refund window?")
    assert (reply.status, len(reply.citations)) == ("disputed", 2)
    assert "30 days (Cyrus Vale" in reply.headline
    assert "14 days (Bo Lund" in reply.headline


def test_an_addition_leaves_both_standing(cast):
    cast.say(cast.general, cast.chief, "Mina approves expenses")
    cast.say(cast.general, cast.chief, "Remy can also approve expenses", "2026-05-03 10:00")
    assert answer(cast, "Who approves expenses?").headline.startswith("Remy Stone and Mina Park")


def test_an_everyday_value_that_changes_without_notice(cast):
    cast.say(cast.general, cast.member, "Any tips for a new kitten? I live in Leeds and have 2 cats already.")
    cast.say(cast.general, cast.member, "Looking for a big litter box for my 3 cats.", "2026-06-03 10:00")
    assert answer(cast, "How many cats do I have?").headline.startswith("3")


def test_a_count_is_the_kind_of_value_that_how_many_asks_for():
    assert ValueType.COUNT in expected_types("How many seats did we buy?")
    assert ValueType.COUNT not in expected_types("When do the seats renew?")


def test_lists(cast):
    def ago(days):
        return f"{timezone.now() - timedelta(days=days):%Y-%m-%d %H:%M}"

    cast.say(cast.pricing, cast.colleague, "The Pro plan is $29", ago(60))
    cast.say(cast.general, cast.member, "I'll send the investor deck tomorrow", ago(20))
    cast.say(cast.partners, cast.insider, "I'll write the onboarding guide in 6 weeks", ago(19))
    cast.say(cast.exec, cast.insider, "I'll finish the merger memo tomorrow", ago(18))
    cast.say(cast.pricing, cast.colleague, "Pro plan goes up to $49", ago(0))

    def answer(cast, question):
        return respond(actor=actor(cast.member), question=question)

    changed = answer(cast, "what changed this week?")
    assert "“Pro plan goes up to $49” It was $29." in changed.text
    assert len(changed.citations) == len(changed.history) == 1
    for question, word in (
        ("What has Ines committed to?", "guide"),
        ("what is overdue?", "deck"),
        ("my commitments", "deck"),
    ):
        assert [word in source["text"] for source in answer(cast, question).citations] == [True], question
    assert answer(cast, "What has Bo committed to?").status == "unknown"


@pytest.mark.parametrize(
    "question",
    ["What changed in the billing API?", "How many must agree before a release?", "When is the March offsite?"],
)
def test_these_want_a_plain_value(question):
    intent = intent_of(question, date(2026, 6, 1))
    assert (intent.wants, intent.period) == (Wants.VALUE, None)


def test_without_its_models_ask_gives_the_passage_and_says_so(cast, monkeypatch):
    def unavailable(name):
        raise ModelUnavailable("No model.")

    message = cast.post(cast.pricing, cast.member, "The Pro plan is $29")
    monkeypatch.setattr("research.answering.local.candidates.encoder", unavailable)
    reply = answer(cast, "What is the Pro plan?")
    assert reply.citations[0]["message"] == message.ref
    assert "cannot tell" in reply.notices[0]
    assert answer(cast, "Where is the office?").status == "unknown"


def test_a_reply_is_quoted_and_never_given_as_a_bare_value(cast):
    asking = cast.say(cast.general, cast.colleague, "dark mode in v1 or later?")
    reply = cast.say(cast.general, cast.chief, "no dark mode in v1. cut it", "2026-03-02 10:05", reply_to=asking)
    given = answer(cast, "is dark mode in v1")
    assert given.headline == "“no dark mode in v1. cut it” (Cyrus Vale, 2 March 2026)"
    assert [each["message"] for each in given.citations] == [reply.ref]


def test_a_reply_that_does_not_name_its_subject_is_shown_with_its_question(cast):
    asking = cast.say(cast.general, cast.colleague, "Which port does the staging proxy listen on?")
    reply = cast.say(cast.general, cast.chief, "it's 8443", "2026-03-02 10:05", reply_to=asking)
    given = answer(cast, "What port does the staging proxy listen on?")
    assert reply.text in given.text
    assert asking.text in given.text


@pytest.mark.parametrize(
    ("later", "is_added"), [("It starts at 10. Who brings the whistle?", True), ("12 March, the Thursday?", False)]
)
def test_a_later_line_is_added_to_a_quotation_unless_it_only_asks(cast, later, is_added):
    cast.general.captures = False
    cast.general.save()
    said = cast.say(cast.general, cast.colleague, "The fire drill is on Tuesday at 10am")
    cast.say(cast.general, cast.chief, later, "2026-03-02 10:05", reply_to=said)
    headline = answer(cast, "When is the fire drill?").headline
    assert (headline.startswith(f"“{said.text}”"), later in headline) == (True, is_added)


def test_a_message_that_capture_passed_over_answers_with_its_date_resolved(cast):
    cast.general.captures = False
    cast.general.save()
    message = cast.say(cast.general, cast.colleague, "The fire drill is tomorrow")
    given = answer(cast, "When is the fire drill?")
    assert given.headline.startswith("“The fire drill is tomorrow [3 March 2026]” (Bo Lund, 2 March 2026)")
    assert (given.citations[0]["message"], given.history) == (message.ref, [])


def test_when_unsure_it_opens_with_the_closest_discussion_and_for_nonsense_shows_nothing(cast):
    asking = cast.say(cast.general, cast.colleague, "Has anyone picked a venue for the winter offsite?")
    cast.say(cast.general, cast.chief, "no idea, sorry", "2026-03-02 10:05", reply_to=asking)
    given = answer(cast, "Which venue did we pick for the winter offsite?")
    assert (given.status, given.citations) == ("unknown", [])
    assert given.headline.startswith("The closest discussion")
    assert asking.text in given.text
    assert "know" not in given.text
    assert answer(cast, "xqzv blorf wubwub").nearest == []


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("does it work with Power BI", False),
        ("For the launch, are we on Postgres?", False),
        ("why did we pick Postgres?", False),
        ("how do I get a refund", False),
        ("how long is the refund window", True),
        ("pro price", True),
    ],
)
def test_a_yes_a_reason_or_a_method_is_not_a_value(question, wanted):
    assert wants_value(question) == wanted
