"""Capture and linking by a language model."""

import json
import re
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from memory.capture.recapture import coverage
from memory.facts.lifecycle import fact_confirm, fact_forget, fact_restore
from memory.facts.remember import fact_correct
from memory.facts.selectors import fact_get, fact_list
from memory.facts.serializers import fact_json
from memory.models import Fact, Job, Link
from memory.pipeline import catch_up, schedule_catch_up
from memory.work.jobs import run_due_jobs
from tests.cast import actor
from tests.helpers import tables_holding
from tests.playing import Cue
from tests.scripted import Fails, Says, ScriptedModel

BLANK = dict.fromkeys(("subject", "value", "owner", "reason", "due", "holds_from", "holds_until"), "")


class Colleague:
    """Plays the model: it writes the entries that it was told to, whenever it is shown their quotations."""

    def __init__(self):
        self.entries, self.relation = {}, "supersedes"

    def notes(self, quote, text, **more):
        self.entries[quote] = {"text": text} | more

    def __call__(self, request):
        cue = Cue.of(request)
        if "\nCompare:" in cue.text:
            pairs = re.findall(r"^(\d+) with (.*)", cue.text, re.MULTILINE)
            links = [{"later": int(a), "earlier": int(b)} for a, others in pairs for b in others.split(", ")]
            return Says(json.dumps({"links": [each | {"relation": self.relation} for each in links if self.relation]}))
        return Says(json.dumps({"entries": [self.entry(cue, quote) for quote in self.entries if quote in cue.text]}))

    def entry(self, cue, quote):
        own = dict(self.entries[quote])
        accepted = own.pop("accepts", "")
        source = {"source": {"number": cue.number_of(quote), "quote": quote}, "context": []}
        source["context"] += [cue.number_of(accepted)] if accepted else []
        return BLANK | source | {"kind": "decision", "signal": "plain"} | own


@pytest.fixture
def model(settings):
    with ScriptedModel(settings) as scripted:
        scripted.configure(model_provider="openai_compat")
        scripted.colleague = Colleague()
        scripted.notes = scripted.colleague.notes
        scripted.will(scripted.colleague)
        yield scripted


@pytest.fixture
def post(cast):
    return lambda *arguments, **more: cast.post(*arguments, by_model=True, **more)


def listed(person):
    return [view.fact.text for view in fact_list(actor=actor(person))]


def recapture(*arguments):
    call_command("recapture", "--workspace", "acme", "--json", *arguments, stdout=(printed := StringIO()))
    return json.loads(printed.getvalue())


def test_a_commitment_made_in_a_reply_is_a_whole_sentence_and_what_is_invented_is_left_out(cast, post, model):
    asked = post(cast.general, cast.member, "Bo, can you take the pentest follow-ups by Friday? the audit needs them")
    reply = post(cast.general, cast.colleague, "yep on it", "2026-03-02 10:05", reply_to=asked)
    post(cast.general, cast.chief, "lunch is here", "2026-03-02 15:00")
    text = "Bo Lund will do the pentest follow-ups by 6 March 2026."
    details = {"owner": "Bo Lund", "due": "2026-03-06", "reason": "The audit needs them.", "value": "$900"}
    model.notes("yep on it", text, kind="commitment", accepts="can you take", **details)
    model.notes("lunch is here", "Lunch comes from Deliveroo.")
    cast.settle()
    shown = fact_json(fact_get(actor=actor(cast.member), fact_id=Fact.objects.get().pk))
    assert [shown[key] for key in ("text", "quote", "owner", "due", "reason", "value", "sources", "context")] == [
        *(text, "yep on it", "Bo Lund", "2026-03-06", "The audit needs them.", ""),
        [reply.ref],
        [asked.ref],
    ]
    assert len(model.requests) == 1


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_model_links_across_channels_in_any_order_of_arrival(cast, post, model, order):
    said = [
        (cast.general, "ok sqs it is for the queue", "2026-03-02"),
        (cast.pricing, "queue: use postgres", "2026-03-03"),
    ]
    model.notes("sqs it is", "The job queue runs on SQS.")
    model.notes("use postgres", "The job queue runs on Postgres.")
    for channel, text, day in (said[each] for each in order):
        post(channel, cast.member, text, day)
        cast.settle()
    assert listed(cast.member) == ["The job queue runs on Postgres."]
    assert Link.objects.get().reader == "model"


def test_a_private_fact_is_in_no_call_that_links_public_ones(cast, post, model):
    model.configure(model_reads_private=True)
    for channel, price, day in ((cast.general, 29, "03"), (cast.exec, 79, "04"), (cast.pricing, 49, "05")):
        post(channel, cast.chief, f"Pro is ${price}", f"2026-{day}-01")
        model.notes(f"${price}", f"The Pro plan costs ${price}.", value=f"${price}")
    cast.settle()
    calls = [cue.text for cue in map(Cue.of, model.requests) if "Compare:" in cue.text]
    assert sorted(("$79" in each, each.partition("Compare:\n")[2]) for each in calls) == [
        (False, "2 with 1"),
        (True, "2 with 1\n3 with 2"),
    ]
    assert listed(cast.member) == listed(cast.chief) == ["The Pro plan costs $49."]


def test_erasing_anything_that_the_model_was_shown_withdraws_its_words_until_it_reads_again(cast, post, model):
    aside = post(cast.general, cast.chief, "the codename is Heron")
    post(cast.general, cast.member, "we go with postgres", "2026-03-02 10:01")
    model.notes("with postgres", "The axolotl team chose Postgres.", subject="the axolotl database")
    cast.settle()
    fact = Fact.objects.get()
    fact_confirm(actor=actor(cast.colleague), fact_id=fact.pk)
    model.will(Fails(400))
    cast.erase(aside)
    assert tables_holding("axolotl") == tables_holding("Heron") == []
    model.notes("with postgres", "The team chose Postgres.")
    model.will(model.colleague)
    cast.settle()
    assert Fact.objects.in_force().values_list("pk", "text").get() == (fact.pk, "The team chose Postgres.")
    assert "Heron" not in json.dumps(model.requests[-1])


def test_a_forgotten_fact_does_not_come_back_and_an_edit_is_read_again(cast, post, model):
    first, second = post(cast.general, cast.member, "Pro is $29"), post(cast.pricing, cast.member, "Team is $99")
    for plan, price in (("Pro", "$29"), ("Team", "$99"), ("Team", "$95")):
        model.notes(price, f"The {plan} plan costs {price}.", value=price)
    model.colleague.relation = None
    cast.settle()
    fact_forget(actor=actor(cast.member), fact_id=first.facts.get().pk)
    cast.edit(second, "Team is $95", by_model=True)
    assert listed(cast.member) == ["The Team plan costs $95."]


def test_what_the_model_may_not_read_or_pay_for_is_read_locally_and_by_the_model_later(cast, post, model):
    post(cast.exec, cast.chief, "The Pro plan is $79 a month.")
    post(cast.general, cast.member, "The Team plan is $99 a month.")
    model.notes("$79", "Pro costs $79 a month.", value="$79 a month")
    model.colleague.relation = None
    model.configure(workspace_daily_tokens=10)
    assert "daily budget" in catch_up(cast.workspace)[0]
    ids = set(Fact.objects.values_list("pk", flat=True))
    assert (len(ids), model.requests, coverage(cast.workspace)["until_model"]) == (2, [], 2)
    model.configure(workspace_daily_tokens=10**6)
    cast.settle()
    assert "$79" not in model.heard
    model.configure(model_reads_private=True)
    cast.settle()
    assert listed(cast.chief) == ["Pro costs $79 a month."]
    assert set(Fact.objects.values_list("pk", flat=True)) == ids
    assert coverage(cast.workspace) == {"by_model": 2, "locally": 0, "until_model": 0, "unread": 0}


def test_live_talk_is_read_once_when_it_pauses_and_a_joke_can_be_taken_back(cast, post, model, time_machine):
    def say(text, seconds):
        time_machine.shift(timedelta(seconds=seconds))
        post(cast.general, cast.member, text, f"{timezone.now():%Y-%m-%d %H:%M:%S}")
        schedule_catch_up(cast.workspace)
        run_due_jobs()

    time_machine.move_to("2026-06-01 10:00 +0000")
    model.notes("$5 million", "The budget is $5 million.")
    for text in ("about the budget", "The budget is now $5 million.", "really"):
        say(text, 20)
    assert (model.requests, listed(cast.member)) == ([], [])
    time_machine.shift(timedelta(seconds=90))
    run_due_jobs()
    assert (len(model.requests), listed(cast.member)) == (1, ["The budget is $5 million."])
    model.colleague.entries.clear()
    say("jk", 5)
    time_machine.shift(timedelta(seconds=90))
    run_due_jobs()
    assert listed(cast.member) == []
    assert not Job.objects.filter(status="pending").exists()


def test_a_long_conversation_is_read_newest_first_with_each_message_once(cast, post, model):
    opening = post(cast.general, cast.member, "What shall we do?")
    for number in range(150):
        post(cast.general, cast.chief, f"note{number}x {'and so on ' * 12}", reply_to=opening)
    cast.settle()
    prompts = [Cue.of(each).text for each in model.requests]
    read = [number for each in prompts for number in re.findall(r"Vale: note(\d+)x", each)]
    assert sorted(map(int, read)) == list(range(150))
    assert "note149x" in prompts[0]
    assert all("What shall we do?" in each for each in prompts)


def test_nonsense_leaves_a_conversation_to_the_local_reader(cast, post, model):
    post(cast.general, cast.member, "The Pro plan is $29 a month.")
    model.will("<think>Nothing to remember")
    cast.settle()
    assert listed(cast.member) == ["The Pro plan is $29 a month."]


def test_recapture_keeps_what_people_touched_and_an_old_id_still_resolves(cast, model):
    model.configure(model_provider="none")
    texts = ("The Pro plan is $29 a month.", "The launch date is 9 May.", "The refund window is 14 days.")
    said = [cast.say(cast.general, cast.member, text, f"2026-03-0{day}") for day, text in enumerate(texts, 2)]
    reworded, confirmed, dropped = (each.facts.get() for each in said)
    fact_confirm(actor=actor(cast.colleague), fact_id=confirmed.pk)
    model.configure(model_provider="openai_compat", model_input_price=1000)
    model.notes("$29", "Pro costs $29 a month.", value="$29 a month")
    cast.settle()
    estimate = recapture("--dry-run")
    assert (estimate["messages"], estimate["tokens"] > 500, estimate["dollars"] > 0, model.requests) == (
        3,
        True,
        True,
        [],
    )
    model.configure(model_input_price=0)
    assert recapture("--channel", "#general", "--since", "2026-03-01")["facts"] == 2
    assert dict(Fact.objects.in_force().values_list("pk", "text")) == {
        reworded.pk: "Pro costs $29 a month.",
        confirmed.pk: texts[1],
    }
    assert fact_get(actor=actor(cast.member), fact_id=dropped.pk).status == "retired"
    fact_confirm(actor=actor(cast.member), fact_id=dropped.pk)
    assert texts[2] in listed(cast.member)


def test_what_people_did_outlasts_a_typo_a_neighbours_erasure_and_a_second_fact(cast, post, model):
    aside = post(cast.general, cast.chief, "morning")
    said = post(cast.general, cast.member, "we use hubspot. and the offsite is in oslo, teh end", "2026-03-02 10:01")
    model.colleague.relation = None
    model.notes("use hubspot", "The team uses HubSpot.", subject="the sales tool", value="HubSpot")
    cast.settle()
    fact = Fact.objects.get()
    corrected = fact_correct(actor=actor(cast.member), fact_id=fact.pk, value="Salesforce", reason="Moved").fact
    entries = model.colleague.entries
    model.colleague.entries = {"in oslo": {"text": "The offsite is in Oslo."}} | entries
    cast.delete(aside)
    assert Fact.objects.get(pk=fact.pk).text == "The team uses HubSpot."
    assert Fact.objects.get(pk=corrected.pk).subject == "the sales tool"
    model.colleague.entries = {}
    cast.edit(said, said.text.replace("teh", "the"), by_model=True)
    assert Fact.objects.in_force().get(pk=corrected.pk).amends_id == fact.pk


def test_a_restored_fact_is_written_again(cast, post, model):
    post(cast.general, cast.member, "ok sqs it is")
    model.notes("sqs it is", "The queue runs on SQS.")
    cast.settle()
    (fact,) = fact_forget(actor=actor(cast.member), fact_id=Fact.objects.get().pk)
    cast.settle()
    fact_restore(actor=actor(cast.reviewer), fact_id=fact.pk)
    cast.settle()
    assert listed(cast.member) == ["The queue runs on SQS."]


def test_a_refused_window_or_link_is_not_paid_for_again_and_holds_nothing_up(cast, post, model):
    def reply(request):
        text = Cue.of(request).text
        return Fails(400) if "axolotl" in text else Says("no") if "Compare:" in text else model.colleague(request)

    for price, day in ((29, "03"), (49, "04")):
        post(cast.pricing, cast.member, f"Pro is ${price}", f"2026-{day}-01")
        model.notes(f"${price}", f"The Pro plan costs ${price}.", value=f"${price}")
    post(cast.general, cast.member, "axolotl", "2026-05-01")
    model.will(reply)
    assert "HTTP 400" in catch_up(cast.workspace)[0]
    cast.settle()
    asked = len(model.requests)
    cast.settle()
    assert (len(model.requests), Fact.objects.exclude(reading=None).count()) == (asked, 2)
