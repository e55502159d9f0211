"""Summaries, open items and who knows: with no model, and with one that helps, invents or is down."""

import json
from datetime import date, timedelta

import pytest

from memory.access import Door
from memory.facts.remember import fact_correct
from memory.facts.selectors import commitment_list
from memory.models import Fact
from research.models import Run
from research.respond import respond
from research.summaries.lines import Section
from tests.cast import actor
from tests.console.helpers import stated
from tests.playing import Cue
from tests.scripted import Fails, Says, ScriptedModel

TODAY = date(2026, 3, 6)
WEEK = "catch me up on #pricing since Monday"


@pytest.fixture
def model(settings):
    with ScriptedModel(settings) as scripted:
        scripted.configure(model_provider="openai_compat", model_reads_private=True)
        yield scripted


@pytest.fixture
def week(cast):
    def post(person, text, day, **more):
        return cast.post(cast.pricing, person, text, f"2026-03-0{day}", **more)

    cast.post(cast.pricing, cast.member, "We decided to drop the Starter plan for schools.", "2026-02-20 10:00")
    cast.post(cast.general, cast.member, "We decided to repaint the lobby in green.", "2026-03-03 10:00")
    cast.thread = post(cast.colleague, "Which billing vendor should handle the invoice migration?", "2 10:00")
    cast.choice = post(cast.chief, "We decided to use Heron for invoices.", "2 10:05", reply_to=cast.thread)
    post(cast.chief, "That is because Egret cannot bill in yen or euros.", "2 10:06", reply_to=cast.thread)
    cast.promise = post(cast.colleague, "I'll send the vendor contract to legal.", "2 10:10", reply_to=cast.thread)
    cast.pizza = post(cast.insider, "We decided to order pizza for everyone, it is in the kitchen!", "3 12:00")
    post(cast.insider, "@Mina Park could you review the discount table for resellers?", "4 09:00")
    return cast


def ask(cast, question, person=None, **more):
    return respond(actor=actor(person or cast.member, Door.SLACK), question=question, **{"as_of": TODAY} | more)


def sections(reply):
    found = {}
    for claim in reply.details:
        found[claim.section] = f"{found.get(claim.section, '')}{claim.text}\n"
    return found


def writes(*lines):
    """Each line is its section, its text and its quotations."""

    def part(request):
        cue = Cue.of(request)
        return Says(json.dumps({"lines": [{"section": section} | cue.claim(*rest) for section, *rest in lines]}))

    return part


def test_a_period_holds_only_its_place_and_time_with_decisions_first(week):
    reply = ask(week, WEEK)
    found = sections(reply)
    assert reply.lead == "Summary of 6 messages from 3 people in #pricing from 2 to 6 March 2026"
    assert list(found)[:3] == [Section.SOUNDS_SETTLED, "Needs you", Section.PROMISED]
    assert found[Section.SOUNDS_SETTLED] == "Cyrus Vale: “We decided to use Heron for invoices.” (2 March)\n"
    assert "discount table" in found["Needs you"]
    assert not any(word in reply.text for word in ("Starter", "lobby", "pizza"))
    assert all(claim.sources for claim in reply.details)
    assert "Needs you" not in sections(ask(week, WEEK, week.colleague))


def test_talk_in_a_script_with_no_spaces_is_quoted_too(cast):
    cast.post(cast.pricing, cast.member, "価格は来月から49ドルに変更することに決めました。")
    assert "49ドル" in ask(cast, WEEK).text


def test_a_silent_period_is_named(week):
    reply = ask(week, "recap #pricing for January")
    assert (reply.status, reply.text) == ("unknown", "Nothing was said in #pricing from 1 to 31 January 2026.")


def test_a_hidden_channel_or_thread_looks_absent(cast):
    secret = cast.post(cast.exec, cast.chief, "We decided to buy Globex for cash.")
    assert "Globex" in ask(cast, "recap #exec", cast.insider).text
    for person in cast.outside_exec:
        assert ask(cast, "recap #exec", person).text == ask(cast, "recap #nowhere", person).text
        for question in (f"summarise {secret.permalink}", "what did I miss?", "who knows about cash?"):
            assert "Globex" not in json.dumps(ask(cast, question, person).as_json())


def test_a_thread_gives_its_outcome_its_reason_and_who_does_what(week):
    found = sections(ask(week, "what did we decide here?", conversation=week.thread.ref))
    assert ["Heron" in found[Section.SOUNDS_SETTLED], "yen" in found["Why"]] == [True, True]
    assert "Bo Lund: “I'll send the vendor contract" in found[Section.PROMISED]


def test_a_request_that_someone_took_on_is_an_open_item(cast):
    asked = cast.post(cast.general, cast.colleague, "Could someone rotate the staging certificates before launch?")
    cast.post(cast.general, cast.member, "Will do.", "2026-03-02 10:05", reply_to=asked)
    assert "staging certificates" in ask(cast, "what do I owe?").text
    assert ask(cast, "what is Bo on the hook for?").text == "I know of no open items for Bo Lund."


@pytest.mark.parametrize(
    ("who", "words", "is_closed"),
    [
        ("colleague", "Done!", True),
        ("colleague", "Sent the contract this morning.", True),
        ("member", "merged", True),
        ("colleague", "Not done yet, sorry.", False),
        ("member", "Is that done?", False),
        ("colleague", "The homepage banner redesign is done.", False),
    ],
)
def test_a_later_word_in_the_conversation_closes_a_commitment(week, who, words, is_closed):
    promise = week.promise
    more = {"message": promise, "said_at": promise.at, "kind": Fact.Kind.COMMITMENT, "owner": week.colleague}
    stated(week.pricing, week.colleague, promise.text, **more)
    week.post(week.pricing, getattr(week, who), words, "2026-03-03 10:00", reply_to=week.thread)
    assert ("vendor contract to legal" not in ask(week, "what are the open items?").text) == is_closed
    before = promise.at + timedelta(days=3)
    assert bool(list(commitment_list(actor=actor(week.member), before=before))) != is_closed


def test_status_people_and_a_follow_up_rest_on_the_discussions_that_show_them(cast):
    for day, person, text in [
        (1, cast.colleague, "I started the warehouse migration with the orders and customers tables."),
        (3, cast.insider, "Can anybody explain how the warehouse migration handles old rows?"),
        (5, cast.colleague, "The warehouse migration is finished for orders, and the invoices table remains."),
    ]:
        cast.post(cast.general, person, text, f"2026-03-0{day} 10:00")
    status = ask(cast, "what's the status of the warehouse migration?")
    assert "finished for orders" in status.details[0].text
    experts = ask(cast, "who knows about the warehouse migration?")
    assert [claim.text.partition(":")[0] for claim in experts.details] == ["Bo Lund spoke of it in 2 discussions"]
    assert "I started the warehouse" in ask(cast, "what has Bo been working on?").text
    ask(cast, "when did the warehouse migration start?", conversation="one")
    assert "finished for orders" in ask(cast, "is that done now?", conversation="one").details[0].text


def test_a_model_writes_the_lines_and_what_it_invents_is_left_out(week, model):
    model.will(
        writes(
            ("decision", "Invoices move to Heron, as Egret cannot bill in yen.", "use Heron", "cannot bill in yen"),
            ("decision", "Heron costs $900 a month.", "use Heron"),
            ("you", "Review the Initech discounts.", "review the discount table"),
        )
    )
    reply = ask(week, WEEK)
    assert [each.text for each in reply.details] == [
        "Invoices move to Heron, as Egret cannot bill in yen. (2 March)",
        "Ines Duarte: “@Mina Park could you review the discount table for resellers?” (4 March)",
    ]
    assert reply.citations[0]["message"] == week.choice.ref
    assert "Left out 2 lines" in reply.notices[0]
    assert not any(word in model.heard for word in ("Starter", "lobby"))


@pytest.mark.parametrize("step", [Fails(400), writes(("decision", "It costs $900.", "use Heron"))])
def test_quotations_go_out_when_the_model_fails(week, model, step):
    model.will(step)
    reply = ask(week, WEEK)
    assert ("“We decided to use Heron" in reply.text, reply.worded_by) == (True, "")
    assert "quotations" in reply.notices[0]


def test_what_the_model_may_not_read_is_quoted(week, model):
    week.pricing.slack_only = True
    week.pricing.save()
    model.will(writes(("decision", "The lobby will be green.", "lobby in green")))
    reply = ask(week, "what did I miss this week?")
    assert ["lobby will be green" in reply.text, "“We decided to use Heron" in reply.text] == [True, True]
    assert "Heron" not in model.heard


def test_a_persons_correction_outranks_the_models_line(cast, model):
    said = cast.post(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    cast.post(cast.pricing, cast.member, "The trial lasts 14 days.")
    more = {"subject": "Pro plan", "value": "$29", "value_key": "usd:29", "value_type": "money"}
    fact = stated(cast.pricing, cast.member, said.text, message=said, said_at=said.at, **more)
    fact_correct(actor=actor(cast.member), fact_id=fact.pk, value="$49 a month", reason="typo")
    model.will(writes(("decision", "Pro costs $29 a month.", "is $29"), ("topic", "Trials last 14 days.", "14 days")))
    reply = ask(cast, "recap #pricing for March 2026", as_of=None)
    assert [each.section for each in reply.details] == ["Main discussions"]


def test_a_long_period_is_read_in_stages_within_the_budget_and_says_what_was_left(cast, model):
    for day in range(1, 29):
        text = f"Notes on shelf {day}. " + "The quarterly stock report covers aisles and pallets. " * 20
        cast.post(cast.pricing, cast.member, text, f"2026-02-{day:02} 10:00")

    def part(request):
        cue = Cue.of(request)
        if "Notes on shelf" not in cue.text:
            return Says(json.dumps({"keep": [2, 1, 99]}))
        return Says(
            json.dumps(
                {"lines": [{"section": "topic"} | cue.claim(f"Stock {'again ' * len(model.requests)}", "shelf")]}
            )
        )

    model.configure(model_context=4000, run_tokens=9000)
    model.will(part)
    reply = ask(cast, "recap #pricing for February")
    assert len(model.requests) > 3
    assert len(reply.details) >= 2
    assert "did not read" in reply.notices[0]
    assert f"in {len(model.requests) - 1} stages" in reply.notices[-1]


@pytest.mark.parametrize("change", ["edit", "delete", "hide"])
def test_a_stored_summary_goes_with_anything_that_the_model_was_shown(week, model, change):
    model.will(writes(("decision", "Invoices move to Heron.", "use Heron")))
    ask(week, WEEK, week.reviewer)
    runs = Run.objects.visible_to(actor(week.reviewer))
    assert runs.exists()
    model.configure(model_provider="none")
    if change == "hide":
        week.pricing.members.remove(week.reviewer)
        type(week.pricing).objects.filter(pk=week.pricing.pk).update(is_private=True)
    else:
        week.edit(week.pizza, "Salad instead.") if change == "edit" else week.delete(week.pizza)
    assert not runs.all().exists()
