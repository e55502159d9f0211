import json

import pytest

from memory.access import Door
from memory.facts.remember import fact_dispute
from memory.models import Fact, Job
from memory.work.jobs import run_due_jobs
from research.deep.search import search_deeply
from research.models import Run
from research.questions.plan import plan_for
from research.reports.report import Report
from research.respond import respond
from tests.cast import actor
from tests.helpers import tables_holding

PRICE = "How much is the Pro plan?"


def lines(reply, section):
    return [line.text for line in reply.report.sections.get(section, [])]


def found(person, text, limit=10):
    return [hit.message for hit in search_deeply(actor=actor(person), text=text, limit=limit).hits]


def filler(cast, channel):
    topics = ["lunch order", "office plants", "parking permits", "holiday party", "printer toner", "bike racks"]
    for day, topic in enumerate(topics * 2, 1):
        cast.post(channel, cast.colleague, f"Any thoughts on the {topic}?", f"2026-01-{day:02} 09:00")


def test_a_report_has_the_answer_its_timeline_and_a_link_for_each_line(cast):
    old = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    new = cast.say(cast.pricing, cast.member, "We changed the Pro plan to $49 a month.", "2026-03-24 10:00")
    heard = []
    reply = respond(actor=actor(cast.colleague), question=PRICE, deep=True, listener=heard.append)
    assert [phase.name for phase in heard] == ["Plan", "Glossary", "Search", "Graph", "Report", "Learn"]
    assert (reply.route, reply.status, reply.citations[0]["message"]) == ("research", "answered", new.ref)
    assert lines(reply, "Answer")[0].startswith("$49")
    first, second = reply.report.sections["Decision timeline"]
    assert "$29" in first.text
    assert "replaced by $49" in first.text
    assert [reply.report.link(line.cites[0]) for line in (first, second)] == [old.permalink, new.permalink]
    assert {"decided", "changed", "supersedes"} <= {edge.kind for edge in reply.report.graph.edges}
    assert Run.objects.get().answer["report"] == json.loads(json.dumps(reply.report.as_json()))


def test_a_disagreement_is_reported_as_one(cast):
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    fact_dispute(actor=actor(cast.colleague), fact_id=Fact.objects.get().pk, value="$39")
    reply = respond(actor=actor(cast.member), question=PRICE, deep=True)
    assert reply.status == "disputed"
    assert "Bo Lund says $39" in lines(reply, "Disagreements")[0]


def test_each_part_of_a_question_is_answered_or_named_as_not_found(cast):
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    cast.say(cast.general, cast.member, "The launch date is 9 May.", "2026-03-05 10:00")
    question = "How much is the Pro plan, and when is the launch, and who is our Zurich landlord?"
    reply = respond(actor=actor(cast.member), question=question)
    assert reply.route == "research"
    assert "$29" in reply.headline
    assert "9 May" in reply.headline
    assert lines(reply, "Not found") == [
        "No statement settles “who is our Zurich landlord?”",
        "None of the closest discussions mentions Zurich.",
    ]


def test_an_empty_workspace_gets_a_report_that_says_so(cast):
    reply = respond(actor=actor(cast.member), question=PRICE, deep=True)
    assert (reply.status, list(reply.report.sections)) == ("unknown", ["Not found"])


def test_research_shows_nothing_that_its_audience_may_not_see(cast):
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    cast.post(cast.exec, cast.chief, "Pro stands for Heron internally.", "2026-03-20 10:00")
    cast.say(cast.exec, cast.chief, "We changed the Pro plan to $777 a month.", "2026-03-24 10:00")
    in_public = actor(cast.insider, Door.SLACK).speaking_in(cast.general)
    for reader in [in_public, *map(actor, (cast.member, cast.guest, cast.superuser, cast.stranger))]:
        shown = json.dumps(respond(actor=reader, question=PRICE, deep=True).as_json())
        assert not [word for word in ("$777", "Heron", "CEXEC", "replaced") if word in shown]
    shown = json.dumps(respond(actor=actor(cast.insider), question=PRICE, deep=True).as_json())
    assert "$777" in shown
    assert "Heron" in shown


def test_erasing_any_message_that_a_report_drew_on_removes_the_run(cast):
    parent = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    aside = cast.say(cast.pricing, cast.colleague, "See https://wiki.example/heron", "2026-03-02 10:05", parent)
    assert "heron" in respond(actor=actor(cast.member), question=PRICE, deep=True).report.markdown()
    cast.delete(aside)
    assert tables_holding("heron") == []


def test_search_follows_a_renaming_into_the_channels_of_the_old_name(cast):
    old = cast.channel("dev-kestrel", cast.staff)
    other = cast.channel("dev-otter", cast.staff)
    cast.post(cast.general, cast.member, "We renamed Kestrel to SkyDesk.")
    wanted = cast.post(old, cast.member, "The export job times out on big accounts.")
    decoy = cast.post(other, cast.member, "The export job times out on big accounts.", "2026-03-03 10:00")
    cast.settle()
    ranked = found(cast.member, "Why does the export job time out in SkyDesk?")
    assert ranked.index(wanted) < ranked.index(decoy)


def test_search_follows_a_ticket_into_a_discussion_that_shares_no_other_word(cast):
    filler(cast, cast.general)
    cast.post(cast.pricing, cast.member, "Invoices are rounded wrongly in Japan, filed as PAY-1042.")
    follow_up = cast.post(cast.general, cast.colleague, "PAY-1042 is done.", "2026-04-09 10:00")
    cast.settle()
    assert follow_up in found(cast.member, "What came of the wrongly rounded invoices?", 2)


def test_search_keeps_its_filters_through_every_hop(cast):
    cast.post(cast.pricing, cast.member, "Invoices are rounded wrongly, filed as PAY-1042.")
    cast.post(cast.general, cast.colleague, "PAY-1042 is done, invoices are fine.", "2026-04-09 10:00")
    cast.settle()
    for narrowed in ("in:#pricing", "from:@mina", "before:2026-04-01"):
        assert {each.channel for each in found(cast.member, f"rounded invoices {narrowed}")} == {cast.pricing}


def test_what_capture_missed_is_learnt_once_and_only_from_the_message(cast):
    message = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    Fact.objects.all().delete()
    for _ in range(2):
        respond(actor=actor(cast.member), question=PRICE, deep=True)
    assert (Job.objects.filter(kind="research.learn").count(), Fact.objects.count()) == (1, 0)
    run_due_jobs()
    assert [(fact.message, fact.text) for fact in Fact.objects.all()] == [(message, message.text)]


def test_nothing_is_learnt_where_capture_is_switched_off(cast):
    cast.pricing.captures = False
    cast.pricing.save()
    cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    assert "$29" in respond(actor=actor(cast.member), question=PRICE, deep=True).headline
    run_due_jobs()
    assert not Fact.objects.exists()


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        ("Who owns billing and when is it due?", ["Who owns billing?", "when is billing due?"]),
        ("Compare the Pro price and the Team price", ["What is the Pro price?", "What is the Team price?"]),
        ("Why did billing move, and who decided?", ["Why did billing move?", "who decided billing move?"]),
        ("What are the terms and conditions?", []),
    ],
)
def test_a_plan_splits_a_question_into_parts_that_stand_alone(question, parts):
    assert plan_for(question).parts == parts


def test_peoples_words_cannot_become_markup():
    report = Report("title")
    report.add(
        "What was said",
        "![](@U1) <b> [here](https://evil.example)\n# Heading",
        [{"permalink": "https://a.example/x (y)"}],
    )
    assert report.markdown() == (
        "## What was said\n\n- \\!\\[\\](@U1) \\<b\\> \\[here\\](https://evil.example) # Heading"
        " [\\[1\\]](https://a.example/x%20%28y%29)"
    )
