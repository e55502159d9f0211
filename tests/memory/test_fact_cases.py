"""Faults that other memories shipped, tried through the real reader and judges."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from django.db import connection

from memory.facts.selectors import change_list, conflict_list, fact_list
from memory.facts.serializers import fact_json
from memory.ingest.messages import IncomingMessage, messages_store
from memory.models import Fact
from memory.pipeline import catch_up
from memory.search.results import search
from research.answering.ask import ask
from tests.cast import Cast, actor
from tests.helpers import tables_holding

LATER = "2026-03-24 10:00"


def facts(cast, statuses=("current", "faded")):
    return [fact_json(view) for view in fact_list(actor=actor(cast.member), statuses=statuses)]


def price(cast, **more):
    return ask(actor=actor(cast.member), question="How much is Pro?", **more)


def refs(sources):
    return [source["message"] for source in sources if "message" in source]


def test_additions_and_siblings_replace_nothing(cast):
    texts = ["Mina leads billing", "Mina also runs the on-call rota", "Pro is $29", "Team is $99"]
    for day, text in enumerate(texts, 1):
        cast.say(cast.general, (cast.colleague, cast.chief)[day % 2], text, f"2026-03-0{day} 10:00")
    assert {fact["text"] for fact in facts(cast)} == set(texts)
    assert conflict_list(actor=actor(cast.member)) == []


@pytest.mark.parametrize(
    ("first", "second", "at"),
    [
        ("Mina leads billing", "Mina also runs the on-call rota", "2026-03-03 10:00"),
        ("Mina leads billing", "Mina also runs the on-call rota", "2026-06-03 10:00"),
        ("SMS overage is $0.04", "Voice overage is $0.09", "2026-03-02 10:04"),
    ],
)
def test_one_persons_statements_about_two_things_stay_apart(cast, first, second, at):
    cast.say(cast.general, cast.member, first, "2026-03-02 10:00")
    cast.say(cast.general, cast.member, second, at)
    assert {fact["text"] for fact in facts(cast)} == {first, second}


def test_a_change_in_other_words_and_another_channel(cast):
    old = cast.say(cast.pricing, cast.member, "Pro is $29")
    new = cast.say(cast.general, cast.colleague, "From today we charge 49 dollars for Pro", LATER)
    answer = price(cast)
    assert answer.headline.startswith("49 dollars since 24 March 2026")
    assert refs(answer.citations) == [new.ref]
    results = {each["message"]: each for each in search(actor=actor(cast.member), text="Pro")["results"]}
    assert results[old.ref]["superseded_by"]["message"] == new.ref
    assert not results[new.ref]["superseded"]


def test_a_value_that_is_a_loose_phrase_is_given_in_its_sentence(cast):
    old, new = "Release notes are written by hand", "From now on release notes are generated from commits instead"
    cast.say(cast.general, cast.member, old, "2026-03-02 10:00")
    cast.say(cast.general, cast.member, new, LATER)
    now, then = (
        ask(actor=actor(cast.member), question="How are release notes made?", as_of=day).headline
        for day in (None, date(2026, 3, 10))
    )
    assert now.startswith(f"“{new}” ({cast.member.name}, 24 March 2026) It replaces what was said on 2 March 2026.")
    assert then.startswith(f"“{old}” ({cast.member.name}, 2 March 2026)")


@pytest.mark.parametrize(
    "text",
    [
        "Should Pro be $99?",
        "We will not raise Pro to $49",
        "Acme charges $19",
        "I wish Pro was $9 lol",
        "what if Pro cost $59",
        "heard a rumour that Pro is going to $79",
        "remember when Pro was $19? good times",
        "```\nplan=Pro price=$59\n```",
        "> Pro is $59",
    ],
)
def test_what_is_not_a_decision_changes_nothing(cast, text):
    cast.say(cast.pricing, cast.member, "Pro is $29")
    cast.say(cast.pricing, cast.colleague, text, LATER)
    assert price(cast).headline.startswith("$29 ")
    assert "$29" in [fact["value"] for fact in facts(cast)]


@pytest.mark.parametrize(
    "text", ["Pro is $49 now, it was $29", "changed Pro to $49 for the 3 enterprise seats", "Pro is ~$29~ $49"]
)
def test_the_new_value_is_picked_among_others(cast, text):
    cast.say(cast.pricing, cast.member, "Pro is $29")
    cast.say(cast.pricing, cast.member, text, LATER)
    assert price(cast).headline.startswith("$49 ")
    assert [fact["value"] for fact in facts(cast)] == ["$49"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("we've moved off Jenkins, builds are in Buildkite from today", "Buildkite"),
        ("Cutover is complete: we have left Acme Pay for Stripe.", "Stripe"),
        ("seats per trial account come down to 6. 8 was too generous", "6"),
    ],
)
def test_what_is_given_up_is_not_the_value(cast, text, value):
    cast.say(cast.general, cast.member, text)
    assert [fact["value"] for fact in facts(cast)] == [value]


@pytest.mark.parametrize(
    "text",
    [
        "@Mina Park @Raj Patel",
        "cc @Mina Park",
        "@Mina Park set the channel topic: Release planning",
        "今日は Designing Data-Intensive Applications の replication の章を読みます",
        "kudos to @Mina Park for running the offsite",
        "@Mina Park uploaded a file: Warehouse floor plan (https://acme.slack.com/files/mina/F1/plan.pdf)",
        "https://example.com/a Postgres 17 is the default database",
    ],
)
def test_names_and_links_that_are_only_passed_around_are_not_captured(cast, text):
    cast.say(cast.general, cast.member, text)
    cast.say(cast.pricing, cast.member, "@Mina Park owns billing", LATER)
    assert [fact["text"] for fact in facts(cast)] == ["@Mina Park owns billing"]


def test_a_value_can_return(cast):
    for month, text in enumerate(["Pro is $29", "Pro is $49", "Pro is $29 again"], 3):
        cast.say(cast.pricing, cast.member, text, f"2026-0{month}-02 10:00")
    assert [step.first.value for step in price(cast).chain.steps] == ["$29", "$49", "$29"]
    assert len(facts(cast, None)) == 3


def test_a_restatement_adds_a_source(cast):
    first = cast.say(cast.general, cast.member, "The travel budget is $1,000")
    second = cast.say(cast.pricing, cast.colleague, "The travel budget is $1k", LATER)
    assert [fact["sources"] for fact in facts(cast, None)] == [[first.ref, second.ref]]


def test_an_old_message_that_arrives_late_displaces_nothing(cast):
    cast.say(cast.pricing, cast.member, "Pro is $49", "2026-06-02 10:00")
    cast.say(cast.pricing, cast.member, "Pro is $29", "2026-03-02 10:00")
    assert price(cast).headline.startswith("$49 ")
    assert price(cast, as_of=date(2026, 4, 1)).headline.startswith("$29 ")


def test_stamps_are_ordered_as_numbers(cast):
    for ts, text in (("1000.0", "Pro is $49"), ("999.0", "Pro is $29")):
        messages_store(channel=cast.pricing, messages=[IncomingMessage(ts, text, cast.member.slack_id)])
        cast.settle()
    assert price(cast).headline.startswith("$49 ")


def test_tomorrow_is_the_authors_tomorrow(cast):
    cast.member.time_zone = "America/Los_Angeles"
    cast.member.save()
    message = cast.say(cast.general, cast.member, "I'll ship it tomorrow", "2024-03-07 07:30")
    assert message.facts.get().due_on == date(2024, 3, 7)


@pytest.mark.django_db(transaction=True)
def test_two_workers_make_one_fact_with_two_sources():
    cast = Cast()

    def work(channel, person):
        try:
            cast.post(channel, person, "We chose Postgres")
            catch_up(cast.workspace)
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as workers:
        list(workers.map(work, [cast.general, cast.pricing], [cast.member, cast.colleague]))
    assert [len(fact["sources"]) for fact in facts(cast, None)] == [2]


def test_lores_own_answer_and_the_thanks_add_nothing(cast):
    cast.say(cast.pricing, cast.member, "Pro is $29")
    before = facts(cast, None)
    answer = cast.say(cast.general, cast.colleague, "Pro is $29", LATER, bot_name="Lore")
    cast.say(cast.general, cast.chief, "thanks!", "2026-03-24 10:01", reply_to=answer)
    assert facts(cast, None) == before


def test_a_yes_to_a_request_is_the_repliers_commitment(cast):
    request = cast.say(cast.general, cast.member, "Bo, can you send the deck?")
    cast.say(cast.general, cast.colleague, "Yes, I'll do it Friday", "2026-03-02 10:05", reply_to=request)
    (fact,) = facts(cast, None)
    assert (fact["kind"], fact["owner"], fact["due"]) == ("commitment", "Bo Lund", "2026-03-06")
    assert "deck" in fact["subject"]


def test_a_proposal_counts_once_it_is_approved(cast):
    proposal = cast.say(cast.pricing, cast.member, "Proposal: we raise Pro to $49. Any objections?")
    assert facts(cast, None) == []
    approval = cast.say(cast.pricing, cast.chief, "Approved, go ahead", "2026-03-02 11:00", reply_to=proposal)
    answer = price(cast)
    assert answer.headline.startswith("$49 ")
    assert refs(answer.citations) == [approval.ref, proposal.ref]


def test_a_reply_changes_the_value_without_naming_the_subject(cast):
    plan = cast.say(cast.general, cast.member, "The website launch is on 6 October")
    cast.say(cast.general, cast.member, "sorry, make that the 20th", "2026-03-02 10:05", reply_to=plan)
    assert ask(actor=actor(cast.member), question="When is the website launch?").headline.startswith("20 October 2026")
    assert [fact["due"] for fact in facts(cast)] == ["2026-10-20"]


@pytest.mark.parametrize(
    ("reply", "is_own", "values"),
    [
        ("point taken. 30", True, ["20", "30"]),
        ("point taken. 30", False, ["20"]),
        ("we had 30 last year and it was chaos", True, ["20"]),
        ("fine, I'll think about it", True, ["20"]),
    ],
)
def test_its_author_can_change_a_value_with_a_terse_reply(cast, reply, is_own, values):
    plan = cast.say(cast.general, cast.member, "The workshop is capped at 20 attendees")
    cast.say(cast.general, cast.colleague, "the waiting list is already long", "2026-03-02 10:05", reply_to=plan)
    cast.say(cast.general, cast.member if is_own else cast.chief, reply, "2026-03-02 10:09", reply_to=plan)
    (view,) = fact_list(actor=actor(cast.member))
    assert [step.first.value.split()[0] for step in view.chain.replaced + view.chain.standing] == values


def test_a_plan_can_be_called_off(cast):
    cast.say(cast.general, cast.member, "The summer party is on 12 July")
    off = cast.say(cast.general, cast.member, "The summer party is cancelled", LATER)
    answer = ask(actor=actor(cast.member), question="When is the summer party?")
    assert (answer.headline[:10], refs(answer.citations)) == ("Called off", [off.ref])


def test_an_edit_supersedes_the_earlier_wording_and_removing_the_claim_withdraws_it(cast):
    message = cast.say(cast.pricing, cast.member, "Pro is $29")
    cast.edit(message, "Pro is $39")
    assert {fact["value"]: fact["status"] != "superseded" for fact in facts(cast, None)} == {"$29": False, "$39": True}
    assert price(cast).history == []
    assert [view.fact.value for view in change_list(actor=actor(cast.member), since=message.at)] == ["$39"]
    cast.edit(message, "oops, wrong channel", 10)
    assert facts(cast, None) == []


def test_deleting_the_change_brings_back_the_old_value(cast):
    cast.say(cast.pricing, cast.member, "Pro is $29")
    cast.delete(cast.say(cast.pricing, cast.member, "Pro is $49", LATER))
    assert price(cast).headline.startswith("$29 ")
    assert price(cast).history == []


def test_links_are_kept_as_sources(cast):
    cast.say(cast.pricing, cast.member, "Pro is $29, see https://github.com/acme/site/pull/12.")
    assert price(cast).citations[1]["url"] == "https://github.com/acme/site/pull/12"


def test_a_private_change_does_not_show_through(cast):
    old = cast.say(cast.pricing, cast.member, "Pro is $29")
    before = price(cast).as_json(), facts(cast, None), search(actor=actor(cast.member), text="Pro")
    cast.say(cast.exec, cast.insider, "Pro goes up to $49", LATER)
    assert (price(cast).as_json(), facts(cast, None), search(actor=actor(cast.member), text="Pro")) == before
    assert refs(ask(actor=actor(cast.insider), question="How much is Pro?").history) == [old.ref]


def test_a_deleted_codename_is_in_no_table(cast):
    message = cast.say(cast.general, cast.member, "Codename is Heron")
    cast.say(cast.general, cast.colleague, "sorry, make that Osprey", "2026-03-02 10:05", reply_to=message)
    ask(actor=actor(cast.member), question="What is the codename?")
    assert "memory_fact" in tables_holding("heron")
    cast.delete(message)
    assert tables_holding("heron") == []


def test_a_fact_with_a_second_live_source_stays(cast):
    first = cast.say(cast.general, cast.member, "Codename is Heron")
    second = cast.say(cast.pricing, cast.colleague, "The codename is Heron", LATER)
    cast.delete(first)
    assert [fact["sources"] for fact in facts(cast)] == [[second.ref]]


def test_nothing_is_captured_where_capture_is_off_or_in_a_script_that_the_reader_lacks(cast):
    cast.pricing.captures = False
    cast.pricing.save()
    cast.say(cast.pricing, cast.member, "Pro is $29")
    cast.say(cast.general, cast.member, "Proプランは月額29ドルに決定しました")
    assert not Fact.objects.exists()
    assert price(cast).headline.startswith("“Pro is $29”")  # answering reads the evidence itself


@pytest.mark.parametrize(
    "text",
    [
        "chore: bump the upload limit to 50 MB by @Bo Lund in #112",
        "The 2.4 changelog needs a review: https://git.example/pull/7",
        "The export limit is maybe 500 rows, not sure",
    ],
)
def test_changelogs_review_requests_and_guesses_are_not_captured(cast, text):
    cast.say(cast.general, cast.member, text)
    assert facts(cast, None) == []


def test_another_persons_promise_replaces_nothing(cast):
    cast.say(cast.general, cast.member, "I'll send the launch plan by Friday")
    cast.say(cast.general, cast.colleague, "I'll send the launch plan by Tuesday", LATER)
    assert len(facts(cast)) == 2


def test_a_value_given_in_passing_is_found(cast):
    cast.say(cast.general, cast.member, "Refunds are possible for 14 days after purchase.")
    notes = (
        "Notes for the new starters: the office opens at 8am, lunch costs $6, the wifi is slow on Mondays. "
        "Customers get a refund for 30 days after they buy. Parking is free."
    )
    later = cast.say(cast.pricing, cast.member, notes, "2026-06-02 10:00")
    answer = ask(actor=actor(cast.member), question="How long are refunds possible?")
    assert "refund for 30 days" in answer.text
    assert refs(answer.citations) in ([later.ref], [])  # never the older value, given as the answer
