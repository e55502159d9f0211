"""What a correction stores, and dismissing what was read wrongly."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory.capture.protected import is_ruled_out
from memory.errors import InvalidInput, NotAllowed
from memory.facts.dismissal import dismissal_undo, fact_dismiss
from memory.facts.remember import fact_correct, fact_remember, message_remember
from memory.facts.selectors import fact_get, fact_list
from memory.facts.serializers import fact_json
from memory.models import Fact, Message
from memory.search.results import search
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser, stated
from tests.helpers import tables_holding

FACTS = "/console/memory/fact/"


def corrected(cast, fact, words):
    return fact_correct(actor=actor(cast.reviewer), fact_id=fact.pk, value=words, reason="It changed")


def listed(cast):
    return [view.fact.value for view in fact_list(actor=actor(cast.member))]


@pytest.mark.parametrize(
    ("words", "value", "is_in_slack"),
    [
        ("Bo took this over from Ines", "Bo Lund", True),
        ("Ines handed it to Bo Lund last week", "Bo Lund", True),
        ("not Ines, Bo", "Bo Lund", True),
        ("@bo", "Bo Lund", True),
        ("Mateo took this over from Ines Duarte", "Mateo", False),
    ],
)
def test_a_handover_stores_the_new_owner(cast, words, value, is_in_slack):
    fact = cast.say(cast.general, cast.member, "@Ines Duarte owns the Norvik account").facts.get()
    assert fact.owner == cast.insider
    new = corrected(cast, fact, words).fact
    assert (new.value, new.owner) == (value, cast.colleague if is_in_slack else None)


@pytest.mark.parametrize("words", ["$39", "$39, not $29", "It is $39 now instead of $29, since the review"])
def test_a_correction_stores_the_new_value_and_is_listed_with_its_subject(cast, words):
    view = corrected(cast, cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month").facts.get(), words)
    assert view.fact.value == "$39"
    assert "Pro plan" in fact_json(view)["text"]
    assert "Pro plan" in browser(cast.member).get(FACTS).text


def test_a_correction_of_a_fact_with_no_subject_is_known_by_its_sentence(cast):
    fact = stated(cast.general, cast.member, "Deals go into HubSpot", value="HubSpot", value_key="hubspot")
    assert corrected(cast, fact, "Salesforce").sentence == "Deals go into …: Salesforce"


def test_a_corrected_promise_keeps_its_owner_unless_it_is_handed_over(cast):
    fact = cast.say(cast.general, cast.colleague, "I'll send the investor deck by 5 June 2099.").facts.get()
    later = corrected(cast, fact, "the 20th").fact
    assert (later.owner, str(later.due_on)) == (cast.colleague, "2099-06-20")
    handed = corrected(cast, later, "Cyrus took this over from Bo").fact
    assert (handed.owner, handed.due_on) == (cast.chief, later.due_on)


def test_correcting_what_is_to_come_leaves_what_holds(cast):
    day = timezone.localdate() + timedelta(days=90)
    cast.say(cast.general, cast.member, "The meal allowance is $40")
    text = f"From {day:%d %B %Y} the meal allowance will be $60"
    view = corrected(cast, cast.say(cast.general, cast.member, text, "2026-05-12 10:00").facts.get(), "$65")
    assert (view.status, view.step.starts_on) == ("upcoming", day)
    assert [step.first.value for step in view.chain.standing] == ["$40"]


@pytest.fixture
def misread(cast):
    cast.say(cast.pricing, cast.member, "The Kestrel plan is $29")
    return cast.say(cast.pricing, cast.colleague, "The Kestrel plan goes up to $49", "2026-03-24 10:00").facts.get()


def test_a_dismissed_fact_stays_away_while_its_message_is_found(cast, misread):
    with pytest.raises(NotAllowed):
        fact_dismiss(actor=actor(cast.chief), fact_id=misread.pk)
    for _ in range(2):
        assert fact_dismiss(actor=actor(cast.colleague), fact_id=misread.pk) == [misread]
    Message.objects.update(unread=1)
    cast.settle()
    assert listed(cast) == ["$29"]
    results = search(actor=actor(cast.member), text="Kestrel plan")["results"]
    assert {each["message"]: each["superseded"] for each in results} == {m.ref: False for m in Message.objects.all()}
    with pytest.raises(NotAllowed):
        dismissal_undo(actor=actor(cast.chief), fact_id=misread.pk)
    assert dismissal_undo(actor=actor(cast.colleague), fact_id=misread.pk).replaces
    assert listed(cast) == ["$49"]


def test_another_readers_wording_stays_dismissed_and_another_statement_does_not():
    message = Message(pk=1, text="ok sqs it is. Also, Mina runs the rota from now on")
    dismissed = Fact(message=message, text="ok sqs it is.")
    assert is_ruled_out(Fact(message=message, text="The team chose SQS as its queue."), [dismissed])
    assert not is_ruled_out(Fact(message=message, text="Mina runs the on-call rota."), [dismissed])


def test_an_edit_or_a_person_can_state_it_anew_and_erasure_reaches_it(cast, misread):
    fact_dismiss(actor=actor(cast.colleague), fact_id=misread.pk)
    again = message_remember(actor=actor(cast.colleague), message_id=misread.message_id).fact
    Message.objects.update(unread=1)
    cast.settle()
    assert listed(cast) == ["$49"]
    fact_dismiss(actor=actor(cast.colleague), fact_id=again.pk)
    cast.edit(misread.message, "The Kestrel plan goes up to $59")
    assert listed(cast) == ["$59"]
    cast.delete(misread.message)
    assert tables_holding("goes up") == []


def test_what_a_person_told_lore_is_not_a_reading(cast):
    view = fact_remember(actor=actor(cast.member), text="Lunch is at noon")
    with pytest.raises(InvalidInput):
        fact_dismiss(actor=actor(cast.member), fact_id=view.fact.pk)


def test_one_click_dismisses_in_the_console_and_over_rest(cast, misread):
    client, page = browser(cast.colleague), f"{FACTS}{misread.pk}/change/"
    assert f'action="{page}"' in client.get(FACTS).text
    assert client.post(page, {"action": "dismiss", "next": f"{FACTS}?q=plan"}).url == f"{FACTS}?q=plan"
    assert listed(cast) == ["$29"]
    assert "goes up to $49" in client.get(FACTS, {"status": "dismissed"}).text
    assert "Bring back" in client.get(page).text
    assert client.post(page, {"action": "undismiss", "next": "https://example.com/"}).url == page
    rest = Rest(cast.colleague)
    assert rest.ok(f"POST /facts/{misread.pk}/dismiss") == {"ids": [str(misread.pk)]}
    assert rest.ok(f"DELETE /facts/{misread.pk}/dismiss")["was"] == ["$29"]
    assert fact_get(actor=actor(cast.member), fact_id=misread.pk).status == "current"
