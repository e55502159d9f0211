import json
import zipfile
from datetime import date

import pytest

from memory.access import Actor, Door
from memory.errors import InvalidInput
from memory.ingest.erasure import messages_erase
from memory.models import Channel, Message, Person, Workspace
from slackbot.export import archive, importer
from slackbot.export.importer import Options, export_import
from tests.helpers import SHARED, needs_shared_data, tables_holding
from tests.slackbot.exports import DAY, encoded, files, post, texts

pytestmark = pytest.mark.django_db

CLEAN = ["café at 10", "a reply", "secret plan"]


def test_people_channels_and_links(load):
    summary = load(files(), domain="https://acme.slack.com/archives/C1")
    assert texts() == CLEAN
    assert (summary.workspace, summary.channels, summary.people, summary.messages) == ("acme", 2, 5, 3)
    assert summary.skipped == {"direct conversations": 1}
    flags = ("is_guest", "is_active", "is_bot", "is_outsider")
    people = {handle: rest for handle, *rest in Person.objects.values_list("handle", *flags)}
    assert [people["gus"][0], not people["left"][1], people["ci"][2], people["partner"][3]] == [True] * 4
    assert people["ana"] == [False, True, False, False]
    assert list(Channel.objects.filter(is_private=True).values_list("members__handle", flat=True)) == ["ana"]
    assert Message.objects.get(text="a reply").permalink == (
        "https://acme.slack.com/archives/C1/p1772445602000100?thread_ts=1772445601.000100&cid=C1"
    )


def unflagged(path, content):
    """Slack's ZIPs hold UTF-8 names without saying so."""
    with zipfile.ZipFile(path, "w") as export:
        for name, each in content.items():
            export.writestr(name.replace("é", "@@"), encoded(each))
    path.write_bytes(path.read_bytes().replace(b"@@", "é".encode()))


SAVED = {
    "wrapped": lambda f: {f"My export/{name}": each for name, each in f.items()} | {"__MACOSX/._users.json": b"\0"},
    "byte-order mark": lambda f: {name: b"\xef\xbb\xbf" + encoded(each) for name, each in f.items()},
    "UTF-16": lambda f: {name: json.dumps(each, ensure_ascii=False).encode("utf-16") for name, each in f.items()},
    "Windows-1252": lambda f: {name: json.dumps(each, ensure_ascii=False).encode("cp1252") for name, each in f.items()},
    "decomposed names": lambda f: {name.replace("é", "e\u0301"): each for name, each in f.items()},
    "backslashes": lambda f: {name.replace("/", "\\"): each for name, each in f.items()},
    "Enterprise": lambda f: {"org_users.json" if n == "users.json" else f"teams/acme/{n}": x for n, x in f.items()},
    "extras": lambda f: (
        f | {"général/canvas_in_the_conversation.json": [{"a": 1}], "lists.json": {}, "FC:F1:x/2026-03-02.json": []}
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_an_export_as_people_save_it_reads_like_a_clean_one(load, way):
    assert load(SAVED[way](files())).problems == []
    assert texts() == CLEAN


def test_a_folder_and_a_zip_with_unflagged_names(tmp_path):
    unflagged(tmp_path / "a.zip", files())
    for name, each in files().items():
        (tmp_path / "b" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "b" / name).write_bytes(encoded(each))
    for name, outcome in (("a.zip", "new"), ("b", "known")):
        assert export_import(path=tmp_path / name, options=Options(), door=Door.CLI)[1].outcomes == {outcome: 3}


def test_damage_is_reported_and_the_rest_is_imported(load):
    records = [
        post(5, "a\x00b\ud83d"),
        post(6, "x", ts="soon"),
        7,
        post(8, ["list"]),
        post(9, "fine", reactions=3, blocks=1),
    ]
    damaged = {"général/2026-03-03.json": b'[{"ts":', "général/2026-03-04.json": b"[" * 100_000}
    summary = load(files(**damaged, **{"général/2026-03-05.json": records, "unlisted/2026-03-02.json": [post(7, "?")]}))
    assert texts() == [*CLEAN, "ab", "fine"]
    assert len(summary.problems) == 6
    assert "général/2026-03-03.json is not valid JSON at line 1" in summary.problems


def test_credentials_are_never_stored(load):
    load(
        files(**{DAY: [post(1, "use <postgres://app:hunter22@db/app>", files=[{"url_private": "x?t=xoxe-hunter22"}])]})
    )
    assert tables_holding("hunter22") == []


def test_edits_deletions_and_reactions(load):
    first, second = post(1, "Pro is $29"), post(2, "oops")
    records = [
        first | {"reactions": [{"name": "tada", "count": 2}]},
        second,
        post(3, "This message was deleted.", subtype="tombstone"),
        post(
            4, "Pro is $39", subtype="message_changed", original=first | {"reactions": [{"name": "tada", "count": 2}]}
        ),
        post(5, "", subtype="message_deleted", original=second),
        post(6, "<@U1> has joined the channel"),
    ]
    load(files(**{DAY: records}))
    assert list(Message.objects.live().filter(channel__slack_id="C1").values_list("text", "reactions")) == [
        ("Pro is $39", {"tada": 2})
    ]
    assert tables_holding("oops") == []


def test_an_older_export_undoes_nothing_newer(load):
    edited = post(1, "café at 11", edited={"ts": "1772449999.000000"})
    later = {
        DAY: [edited, post(2, "a reply"), post(9, "news")],
        "groups.json": [{"id": "G1", "name": "exec", "members": ["U2"]}],
    }
    load(files(**later))
    channel = Channel.objects.get(slack_id="C1")
    messages_erase(actor=Actor.system(channel.workspace), channel=channel, stamps=[post(2, "")["ts"]])
    assert load(files()).outcomes == {"known": 2, "erased": 1}
    assert texts() == ["café at 11", "secret plan", "news"]
    assert [person.handle for person in Channel.objects.get(slack_id="G1").members.all()] == ["gus"]


def test_a_connected_workspace_takes_no_access_from_an_export(load):
    load(files(**{"groups.json": []}))
    Workspace.objects.update(is_connected=True)
    load(files(**{"channels.json": [{"id": "C1", "name": "général", "members": ["U5"]}]}))
    assert set(Channel.objects.values_list("slack_id", "members__handle")) == {
        ("C1", "ana"),
        ("C1", "gus"),
        ("G1", None),
    }


def test_an_interrupted_import_is_simply_run_again(load, monkeypatch):
    store = importer.messages_store
    with monkeypatch.context() as patch:
        patch.setattr(importer, "messages_store", lambda **given: store(**given) if not texts() else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            load(files())
    assert load(files()).outcomes == {"known": 1, "new": 2}


def test_dry_run_and_since(load):
    content = files(**{"général/2026-04-02.json": [post(1, "april", ts="1775124000.000001")]})
    assert load(content, dry_run=True).messages == 4
    assert not Workspace.objects.exists()
    assert load(content, since=date(2026, 4, 1)).skipped["messages before --since"] == 3
    assert texts() == ["april"]


def test_another_teams_export_gets_a_workspace_of_its_own(load):
    load(files())
    other = files(**{"users.json": [{"id": "U1", "team_id": "T9", "name": "zed"}]})
    with pytest.raises(InvalidInput, match="another Slack workspace"):
        load(other, workspace="acme")
    assert load(other).workspace == "acme-2"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"notes.txt": b"hi"}, "no channels.json"),
        ({"channels.json": b"{oops"}, "not valid JSON"),
        ({"a/channels.json": [], "b/channels.json": []}, "several exports"),
        ({"a/" * 12 + "channels.json": []}, "nest deeper"),
        ({"channels.json": b" " * 20_000_000}, "times its size"),
    ],
)
def test_what_is_no_export_is_refused(load, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        load(content)
    assert not Workspace.objects.exists()


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_BYTES"])
def test_limits(load, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 3)
    with pytest.raises(InvalidInput, match="limit"):
        load(files())


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("houston-datavis", 1000),
        ("viewer-sample", 140),
        ("olake", 330),
        pytest.param("haskell-jp", 15000, marks=pytest.mark.install),
    ],
)
def test_real_exports(name, least):
    _, summary = export_import(path=SHARED / "exports" / f"{name}.zip", options=Options(), door=Door.CLI)
    assert Message.objects.filter(document=None).count() == summary.messages >= least
    assert not Message.objects.filter(text__regex=r"<[@#][UC][A-Z0-9]{6,}[|>]").exists()
