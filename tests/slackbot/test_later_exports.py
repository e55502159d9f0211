"""What one export lacks, or says differently, beside another."""

from datetime import date
from itertools import permutations

import pytest

from memory.access import Actor, Door
from memory.facts.lifecycle import fact_forget
from memory.models import Channel, Fact, Message, Person, Workspace
from memory.pipeline import catch_up
from tests.slackbot.exports import DAY, USERS, files, post, texts

pytestmark = pytest.mark.django_db

PEOPLE = [*USERS, {"id": "U6", "team_id": "T1", "name": "mo"}]
GENERAL = {"id": "C1", "name": "général", "members": ["U1", "U6"]}
DEALS = {"id": "C2", "name": "deals", "members": ["U1"]}
FIRST, GONE, LAST, NEWS = post(1, "first"), post(5, "Pro is $29 a month."), post(9, "last"), post(20, "news")


def export(*messages, channels=(GENERAL,), **more):
    content = {"users.json": PEOPLE, "channels.json": list(channels), DAY: list(messages)}
    return content | ({"deals/2026-03-02.json": [post(2, "a deal")]} if DEALS in channels else {}) | more


def actor(handle):
    return Actor.of(Person.objects.get(handle=handle), Door.CLI)


def reads(handle):
    return set(Message.objects.visible_to(actor(handle)).values_list("text", flat=True))


@pytest.mark.parametrize("order", [1, -1])
def test_a_channel_that_a_later_export_lacks_is_closed_to_its_last_members(load, order):
    first, second = [export(FIRST, LAST, channels=[GENERAL, DEALS]), export(FIRST, LAST, NEWS)][::order]
    load(first)
    assert "closed    #deals" in "\n".join(load(second).lines())
    load(first)
    assert (reads("ana") - reads("mo"), len(reads("mo"))) == ({"a deal"}, 3)
    load(export(NEWS, post(30, "open again"), channels=[GENERAL, DEALS]))
    assert "a deal" in reads("mo")


def test_a_message_that_a_later_export_lacks_stops_answering_in_any_order(load):
    exports = [export(FIRST, GONE, LAST), export(FIRST, GONE, LAST, post(10, "then")), export(FIRST, LAST, NEWS)]
    for number, order in enumerate(permutations(exports)):
        team = {"users.json": [USERS[0] | {"team_id": f"T{number}"}]}
        assert sum(load(each | team).hidden for each in [*order, *order]) == 2
        stored = Message.objects.filter(channel__workspace__slack_id=f"T{number}")
        assert set(stored.live().values_list("text", flat=True)) == {"first", "last", "news"}
        assert stored.get(ts=GONE["ts"]).text == GONE["text"]


def test_its_facts_go_and_come_back_with_it_but_a_forgotten_one_stays_forgotten(load):
    launch = post(6, "The launch is on 2 May.")
    load(export(FIRST, GONE, launch, LAST))
    catch_up(workspace := Workspace.objects.get())
    price = Fact.objects.get(message__ts=GONE["ts"])
    fact_forget(actor=actor("ana"), fact_id=Fact.objects.get(message__ts=launch["ts"]).pk)
    load(export(FIRST, LAST, NEWS))
    catch_up(workspace)
    assert not Fact.objects.visible_to(actor("ana")).exists()
    assert load(export(FIRST, GONE, launch, LAST, NEWS, post(30, "more"))).unhidden == 2
    catch_up(workspace)
    assert list(Fact.objects.visible_to(actor("ana"))) == [price]
    assert texts() == ["first", GONE["text"], "last", "news", "more"]


@pytest.mark.parametrize("forgot_at_first", [False, True])
def test_a_partial_export_takes_nothing_away(load, forgot_at_first):
    load(whole := export(FIRST, GONE, LAST, channels=[GENERAL, DEALS]))
    part = export(FIRST, NEWS, **{"users.json": USERS})
    if forgot_at_first:
        summary = load(part)
        assert (summary.closed, summary.hidden, summary.deactivated, reads("mo")) == (["deals"], 2, 1, set())
    load(part, partial=True)
    load(whole)
    assert reads("mo") == {"first", "a deal", GONE["text"], "last", "news"}


@pytest.mark.parametrize(
    ("later", "options"),
    [
        (export(LAST, NEWS), {}),
        (export(FIRST, NEWS), {"since": date(2026, 3, 3)}),
        (export(FIRST, NEWS, **{"général/2026-03-03.json": b"[{"}), {}),
        (export(FIRST, GONE | {"text": ""}, LAST, NEWS), {}),
        (
            {name: each for name, each in export().items() if name != DAY}
            | {
                "général/2026-02-01.json": [post(0, "old", ts="1769940000.000100", thread_ts="1769940000.000100")],
                "général/2026-04-02.json": [post(0, "april", ts="1775124000.000001")],
            },
            {},
        ),
    ],
    ids=["other dates", "since", "damaged", "no text", "an old parent comes along"],
)
def test_what_an_export_does_not_cover_is_not_missing_from_it(load, later, options):
    load(export(FIRST, GONE, LAST))
    assert load(later, **options).hidden == 0
    assert GONE["text"] in texts()


def test_a_damaged_list_closes_no_channel(load):
    load(files())
    assert load(files(**{"channels.json": b"[{", "exec/2026-03-02.json": [NEWS]})).closed == []
    assert not Channel.objects.get(slack_id="C1").is_private


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_exports_with_one_latest_message_the_narrower_holds(load, order):
    before = export(FIRST, LAST, channels=[GENERAL, DEALS])
    before["channels.json"] = [GENERAL, DEALS | {"members": ["U1", "U6"]}]
    people = [PEOPLE[0] | {"deleted": True}, *PEOPLE[1:5], PEOPLE[5] | {"is_restricted": True}]
    after = before | {"channels.json": [GENERAL], "groups.json": [DEALS], "users.json": people}
    for each in [before, after][::order]:
        load(each)
    assert Channel.objects.get(name="deals").is_private
    assert (reads("mo"), reads("ana"), Person.objects.get(handle="mo").is_guest) == ({"first", "last"}, set(), True)


def on_grid(slack_id, *teams):
    return {
        "id": slack_id,
        "name": slack_id,
        "team_id": "E1",
        "enterprise_user": {"enterprise_id": "E1", "teams": teams},
    }


def test_a_sibling_workspaces_user_in_an_export_is_an_outsider(load):
    load(
        export(
            FIRST,
            **{
                "users.json": [on_grid("U1", "T1"), on_grid("U2", "T1", "T2"), on_grid("U3", "T1"), on_grid("U9", "T2")]
            },
        )
    )
    assert (reads("U2"), reads("U9")) == ({"first"}, set())


def test_an_organisations_export_keeps_its_workspaces_apart(load):
    ours, theirs = [on_grid("U1", "T1"), on_grid("U2", "T1")], [on_grid("U9", "T2")]
    load(
        {"org_users.json": ours + theirs, "teams/a/users.json": ours, "teams/b/users.json": theirs}
        | {"teams/a/channels.json": [GENERAL], f"teams/a/{DAY}": [FIRST]}
        | {"teams/b/channels.json": [DEALS | {"members": []}], "teams/b/deals/2026-03-02.json": [LAST]}
    )
    assert (reads("U2"), reads("U9")) == ({"first"}, {"last"})
