"""Forwards, workflows, tables, emails, topics and canvases, from an export and from Slack."""

import zipfile
from datetime import UTC, datetime

import pytest

from memory.access import Actor, Door
from memory.citations.forwards import Forward, first_said, forward_holding
from memory.models import Document, Message, Workspace
from memory.search.results import search
from slackbot.export.importer import Options, export_import
from slackbot.markup import Names, message_text
from slackbot.records import message_from
from tests.helpers import tables_holding
from tests.slackbot.exports import DAY, USERS, encoded, files, post, texts
from tests.slackbot.fake.files import share
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import MEMBER

NAMES = Names({"U1": "Ana Ruiz", "U4": "ci"}, bots={"U4"})
CANVAS = {"mode": "quip", "mimetype": "application/vnd.slack-docs", "title": "Kick-off notes"}


def rich(text, **style):
    section = {"type": "rich_text_section", "elements": [{"type": "text", "text": text, "style": style}]}
    return {"type": "rich_text", "elements": [section]}


def forward(text, **more):
    blocks = [{"channel": "G9", "message": {"blocks": [rich(text)]}}]
    return {"is_share": True, "is_msg_unfurl": True, "from_url": "https://a.test", "message_blocks": blocks} | more


def canvas_html(text):
    return f'<div class="quip-canvas-content"><h1>Vendors</h1><p>{text}</p></div>'.encode()


@pytest.fixture
def imported(db, tmp_path):
    def run(**changes):
        with zipfile.ZipFile(path := tmp_path / "acme.zip", "w") as export:
            for name, content in files(**changes).items():
                export.writestr(name, encoded(content))
        return export_import(path=path, options=Options(), door=Door.CLI)[1]

    return run


def found(text):
    return [each["text"] for each in search(actor=Actor.system(Workspace.objects.get()), text=text)["results"]]


@pytest.mark.parametrize(
    ("record", "bot_name", "is_statement"),
    [
        ({"user": "U1", "bot_id": "B1", "bot_profile": {"name": "Zapier"}}, "", True),
        ({"user": "U4", "bot_id": "B4"}, "ci", False),
        ({"user": "U9", "bot_id": "B9", "bot_profile": {"name": "Pager"}}, "Pager", False),
        ({"subtype": "bot_message", "bot_id": "B2", "username": "Build workflow"}, "Build workflow", False),
        ({"subtype": "bot_message", "bot_id": "B3", "username": "News", "workflow_id": "Wf1"}, "News", True),
        ({"bot_id": "B3", "bot_profile": {"name": "News", "is_workflow_bot": True}}, "News", True),
    ],
)
def test_people_and_workflows_count_and_other_bots_do_not(record, bot_name, is_statement):
    incoming = message_from({"ts": "1772445601.000100", "text": "The fee is now $15."} | record, NAMES)
    assert incoming.bot_name == bot_name
    assert Message(bot_name=incoming.bot_name, subtype=incoming.subtype).is_statement == is_statement


def test_a_forward_keeps_its_first_author_and_time_but_not_its_channel():
    shared = forward("The fee is $15.", author_id="U1", ts="1772445601.000100", footer="Posted in #secret")
    text = message_text({"user": "U2", "text": "FYI", "attachments": [shared]}, NAMES)
    assert text == "FYI\n[Forwarded from Ana Ruiz, 2026-03-02 10:00:01 UTC]\nThe fee is $15."
    first, sent = datetime(2026, 3, 2, 10, 0, 1, tzinfo=UTC), datetime(2026, 5, 1, tzinfo=UTC)
    assert forward_holding(text, "fee is $15") == Forward("Ana Ruiz", first)
    assert (first_said(text, "The fee is $15.", sent), first_said(text, "FYI", sent)) == (first, sent)


def test_a_pasted_table_names_its_columns():
    rows = [
        [rich("Lizenz", bold=True), rich("10", bold=True), rich("5", bold=True)],
        [{"type": "raw_text", "text": "Pro & Co"}, None, {"type": "raw_number", "value": 90}],
    ]
    pasted = {"fallback": "[no preview available]", "blocks": [{"type": "table", "rows": rows}]}
    record = {"user": "U1", "text": "Prices", "attachments": [pasted]}
    # The header stands too, since no row carries the name of the empty column.
    assert message_text(record, NAMES) == "Prices\nLizenz, 10, 5\n| Lizenz: Pro & Co | 5: 90 |"


@pytest.mark.parametrize(
    ("record", "text"),
    [
        ({"files": [{"title": "Quote", "plain_text": "Hi,\r\n\r\nIt is $5."}]}, "[file: Quote]\n> Hi,\n> It is $5."),
        ({"bot_id": "B1", "text": "New ticket", "blocks": [rich("Printer is down")]}, "New ticket\nPrinter is down"),
        ({"bot_id": "B1", "text": "*Printer* is down", "blocks": [rich("Printer is down")]}, "Printer is down"),
        ({"bot_id": "B1", "attachments": [{"text": "Failed", "footer": "build 412"}]}, "Failed\nbuild 412"),
        (
            {
                "subtype": "file_share",
                "text": "<@U1> uploaded a file: <https://a.test|Plan> and commented: Ours",
                "file": {"title": "Plan", "initial_comment": {"comment": "Ours"}},
            },
            "Ours\n[file: Plan]",
        ),
    ],
)
def test_every_part_of_a_message_is_read(record, text):
    assert message_text({"user": "U1"} | record, NAMES) == text


def test_a_folder_in_half_width_letters_is_its_channels(imported):
    channels = [{"id": "C1", "name": "général"}, {"id": "C2", "name": "ビューア"}]
    summary = imported(**{"channels.json": channels, "ﾋﾞｭｰｱ/2026-03-02.json": [post(9, "こんにちは")]})
    assert (summary.problems, Message.objects.get(text="こんにちは").channel.slack_id) == ([], "C2")


def test_only_the_latest_topic_and_purpose_are_searchable(imported):
    channel = {"id": "C1", "name": "général", "purpose": {"value": "Questions on invoices", "last_set": 1772000000}}
    old, new = (
        post(n, "", subtype="channel_topic", topic=f"On call: {who}") for n, who in ((5, "Zebra"), (6, "<@U1>"))
    )
    for day in ([old], [old, new], [old]):
        imported(**{"channels.json": [channel], DAY: day})
    assert found("invoices")[0] == "Questions on invoices"
    assert found("on call")[0] == "On call: @Ana Ruiz"
    assert tables_holding("zebra") == []
    assert not Document.objects.files().exists()
    assert not Message.objects.filter(document__isnull=False, unread__gt=0).exists()


def test_importing_again_fills_in_what_an_earlier_lore_dropped(imported):
    day = [post(1, "See", attachments=[forward("The fee is $15.")]), post(2, "Now $20", bot_id="B1"), post(3, "Hi")]
    imported(**{DAY: [post(1, "See"), post(2, "Now $20"), post(3, "Hi")]})
    Message.objects.update(subtype="unknown", unread=0)
    Message.objects.filter(text="Now $20").update(bot_name="Zapier")
    imported(**{DAY: day})
    rows = Message.objects.filter(channel__slack_id="C1").order_by("at")
    assert list(rows.values_list("text", "bot_name", "subtype", "revisions"))[:2] == [
        ("See\n[Forwarded]\nThe fee is $15.", "", "", []),
        ("Now $20", "", "", []),
    ]
    assert rows[1].unread
    assert not Message.objects.filter(subtype="unknown").exists()


def test_a_workflow_is_known_from_the_list_of_people(imported):
    users = [*USERS, {"id": "U7", "name": "wf", "is_bot": True, "is_workflow_bot": True, "profile": {"bot_id": "B7"}}]
    imported(**{"users.json": users, DAY: [post(1, "Payroll moves", user=None, subtype="bot_message", bot_id="B7")]})
    assert Message.objects.get(text="Payroll moves").is_statement


def test_an_exports_canvas_is_read_where_its_text_is_there(imported):
    day = [post(1, "", files=[CANVAS | {"id": "F1"}]), post(2, "", files=[CANVAS | {"id": "F2"}])]
    summary = imported(**{DAY: day, "__uploads/F1/Kick-off_notes": canvas_html("We chose Salarium.")})
    assert "Vendors\nWe chose Salarium." in texts()
    assert "canvases and huddle notes whose text is not in the export: 1" in "\n".join(summary.lines())


def test_a_canvas_answers_as_it_stands(lore, team, monkeypatch):
    monkeypatch.setattr("slackbot.sync.files.TYPING_SECONDS", 0)
    content = canvas_html("The Heron plan is $29 a month.")
    message = share(team, team.general, MEMBER, "Notes", content, **CANVAS, size=1, channels=[team.general.id])
    share(team, team.general, MEMBER, "Other", canvas_html("Zebra"), **CANVAS, channels=[], groups=[team.exec.id])
    lore.settle()
    assert [shown(each) for each in team.ephemerals] == [
        "Other could not be fetched: it is not shared with this channel."
    ]
    file_id = message["files"][0]["id"]
    team.files[file_id]["content"] = content.replace(b"29", b"49")
    team.emit({"type": "file_change", "file_id": file_id})
    lore.settle()
    assert found("Heron")[0] == "Vendors\nThe Heron plan is $49 a month."
    assert tables_holding("29 a month") == tables_holding("zebra") == []
    team.delete(team.general, message)
    lore.settle()
    assert tables_holding("49 a month") == []


def test_a_channels_own_canvas_and_topic_follow_slack(unconnected, team):
    with team.unheard():
        file_id = share(team, team.general, MEMBER, "Notes", canvas_html("Zebra ships."), **CANVAS)["files"][0]["id"]
    team.general.messages.clear()
    team.general.about = {"topic": {"value": "Invoices"}, "properties": {"canvas": {"file_id": file_id}}}
    unconnected.connect().settle()
    assert (found("zebra")[0], found("invoices")[0]) == ("Vendors\nZebra ships.", "Invoices")
    team.general.about = {"topic": {"value": ""}}
    unconnected.restart()
    assert tables_holding("zebra ships") == tables_holding("invoices") == []


def test_a_deleted_email_leaves_its_message(lore, team):
    email = {"id": "F1", "mode": "email", "title": "Quote", "plain_text": "Zebra costs $5."}
    messages = [team.say(team.general, MEMBER, text, files=[email]) for text in ("", "See this")]
    lore.settle()
    assert len(found("zebra")) == 2
    with team.unheard():
        for message in messages:
            message["files"] = [{"id": "F1", "mode": "tombstone"}]
    lore.restart()
    assert (tables_holding("zebra"), texts()) == ([], ["See this"])
