"""Answers from documents, tables and Slack's richer messages, with no language model."""

from datetime import UTC, date, datetime

import pytest

from memory.facts.remember import fact_correct
from memory.facts.selectors import change_list
from memory.ingest.messages import messages_store
from memory.models import Fact
from memory.timeline.selectors import chains_of
from research.answering.ask import ask
from slackbot.markup import Names
from slackbot.records import message_from
from tests.cast import actor
from tests.memory.documents.reading import add

TAXIS = "# Travel\n## Contractors\nThe taxi limit is $30.\n## Employees\nThe taxi limit is $70."
FEE = "What is the delivery fee?"
MARCH_2ND, DAY = 1772445600, 86400


def answer(cast, question):
    return ask(actor=actor(cast.member), question=question)


def test_sections_of_a_file_stand_side_by_side(cast):
    add(cast, TAXIS, "travel.md", day=date(2026, 3, 2))
    own = answer(cast, "What is the taxi limit for contractors?")
    assert own.headline == "“The taxi limit is $30.” (travel.md, Travel › Contractors)"
    assert (own.citations[0]["section"], own.history) == ("Travel › Contractors", [])
    both = answer(cast, "What is the taxi limit?")
    assert all(words in both.headline for words in ("$30", "Contractors", "$70", "Employees"))
    assert answer(cast, "What is the taxi limit for interns?").status == "unknown"
    chains = chains_of(actor(cast.member), Fact.objects.values_list("pk", flat=True))
    assert sorted([fact.text for fact in chain.facts] for chain in chains) == [
        ["The taxi limit is $30."],
        ["The taxi limit is $70."],
    ]


def test_a_file_with_no_date_is_no_news(cast):
    add(cast, TAXIS, "travel.md")
    assert Fact.objects.exists()
    assert list(change_list(actor=actor(cast.member), since=datetime(2020, 1, 1, tzinfo=UTC))) == []


def test_a_procedure_answers_whole(cast):
    steps = ["1. Freeze deploys.", "2. Drain the queue.", "3. Roll back the payments service.", "4. Tell support."]
    add(cast, "# Rolling back payments\n" + "\n".join(steps), "runbook.md")
    found = answer(cast, "How do I roll back payments?")
    assert (" ".join(steps) in found.headline, found.history) == (True, [])


def test_a_cell_answers_with_its_row(cast):
    add(cast, "SKU,Plan,Price,Seats\nA-100,Pro,$29,5\nA-200,Team,$99,20", "plans.csv")
    add(cast, "Licence,10,50,100\nViewer,120,500,900\nPlanner,450,1900,3400", "licences.csv")
    assert answer(cast, "How much does the Team plan cost?").headline == (
        "$99 (Price), from the row “SKU: A-200; Plan: Team; Price: $99; Seats: 20” (plans.csv)"
    )
    assert answer(cast, "Which plan is A-100?").headline.startswith("Pro ")
    assert answer(cast, "How much is the Planner licence for 50?").headline.startswith("1900 ")
    for near_miss in ("How much does the Gold plan cost?", "What is the price of A-300?", "Who supports the Pro plan?"):
        assert answer(cast, near_miss).status == "unknown", near_miss


@pytest.mark.parametrize(
    ("top", "leading", "is_history"),
    [("", "$15", False), ("Updated 6 May 2024\n\n", "$15", True), ("Updated 6 May 2026\n\n", "$10", True)],
)
def test_a_file_replaces_chat_only_if_it_is_dated_later(cast, top, leading, is_history):
    cast.say(cast.pricing, cast.member, "The delivery fee is now $15.")
    add(cast, f"{top}The delivery fee is $10.", "handbook.txt")
    found = answer(cast, FEE)
    assert leading in found.headline.split("was")[0]
    assert ("$10" in found.text, "$15" in found.text, bool(found.history)) == (True, True, is_history)
    assert "#library" not in found.text
    (chain,) = chains_of(actor(cast.member), Fact.objects.filter(message__document=None).values_list("pk", flat=True))
    assert leading in chain.standing[0].first.text


def test_a_correction_outranks_the_file(cast):
    add(cast, "The delivery fee is $10.", "handbook.txt")
    fact_correct(actor=actor(cast.reviewer), fact_id=answer(cast, FEE).fact_id, value="$12", reason="It went up")
    assert answer(cast, FEE).headline.startswith("$12")


def hear(cast, person, day, **record):
    names = Names({each.slack_id: each.name for each in (cast.member, cast.colleague, cast.guest)})
    record |= {"ts": f"{MARCH_2ND + day * DAY}.000100", "user": person and person.slack_id}
    messages_store(channel=cast.partners, messages=[message_from(record, names)])
    cast.settle()


def forward(cast, text, day):
    shared = {"is_share": True, "is_msg_unfurl": True, "author_id": cast.colleague.slack_id}
    return [shared | {"text": text, "ts": f"{MARCH_2ND + day * DAY}.000100"}]


@pytest.mark.parametrize("how", ["app", "workflow", "forward"])
def test_a_change_counts_however_it_is_posted(cast, how):
    change = "The delivery fee is now $15."
    hear(cast, cast.member, 0, text="The delivery fee is $10.")
    person, record = {
        "app": (cast.member, {"text": change, "bot_id": "B1"}),
        "workflow": (None, {"text": change, "bot_id": "B1", "subtype": "bot_message", "workflow_id": "Wf1"}),
        "forward": (cast.member, {"text": "", "attachments": forward(cast, change, 9)}),
    }[how]
    hear(cast, person, 10, **record)
    found = answer(cast, FEE)
    assert found.headline.startswith("$15")
    if how == "forward":
        source = found.citations[0]
        assert (source["author"], source["at"][:10]) == ("Bo Lund, forwarded by Mina Park", "2026-03-11")


@pytest.mark.parametrize("how", ["old", "by a guest", "alert"])
def test_an_old_forward_a_guests_and_an_alert_replace_nothing(cast, how):
    change = "The delivery fee is now $15."
    hear(cast, cast.member, 0, text="The delivery fee is $10.")
    person, record = {
        "old": (cast.member, {"text": "", "attachments": forward(cast, change, -30)}),
        "by a guest": (cast.guest, {"text": "", "attachments": forward(cast, change, 9)}),
        "alert": (None, {"text": change, "bot_id": "B1", "subtype": "bot_message", "username": "Pager"}),
    }[how]
    hear(cast, person, 10, **record)
    assert answer(cast, FEE).headline.removeprefix("Disputed: ").startswith("$10")


def test_a_pasted_table_answers_by_row_and_gives_no_facts(cast):
    rows = [["Vendor", "City", "Price"], ["Acme", "Oslo", "$5"], ["Brio", "Rome", "$6"]]
    table = {"type": "table", "rows": [[{"type": "raw_text", "text": cell} for cell in row] for row in rows]}
    hear(cast, cast.member, 0, text="", attachments=[{"blocks": [table]}])
    found = answer(cast, "What does Brio charge?")
    assert found.headline.startswith("$6 (Price), from the row “Vendor: Brio; City: Rome; Price: $6” (Mina Park in #")
    assert ("message" in found.citations[0], Fact.objects.exists()) == (True, False)
