"""What an AI tool reads for itself."""

from urllib.parse import urlencode

import pytest

from memory.documents.services import document_add
from memory.facts.remember import fact_correct
from tests.api.helpers import QUESTION, Rest
from tests.cast import actor


@pytest.fixture
def get(cast):
    rest = Rest(cast.member, "read")
    return lambda path, **query: rest.ok(f"GET {path}?{urlencode(query)}")


def texts(page):
    return [[each["text"] for each in talk["messages"]] for talk in page["conversations"]]


def test_an_answer_comes_with_its_evidence_and_what_people_decided(cast, prices):
    cast.post(cast.general, cast.chief, f"Pro plan thoughts. {'Margins matter. ' * 200}", "2026-03-24 10:01")
    fact_correct(actor=actor(cast.colleague), fact_id=prices[1].pk, value="$55", reason="A typo")
    evidence = Rest(cast.member).ok("POST /ask", {"question": QUESTION})["evidence"]
    shown = [(each["ref"], each["notes"], each["is_cut"]) for talk in evidence for each in talk["messages"]]
    assert shown[1] == (prices[1].message.ref, ["a person overruled this"], False)
    assert [each[1:] for each in shown[2:]] == [([], True), (["a person's correction, which holds"], False)]
    (talk,) = Rest(cast.member).ok(f"GET /conversation?ref={prices[1].message.ref}")["conversations"]
    assert talk["messages"][0]["notes"] == ["a person overruled this, and what holds is: $55"]


def test_a_run_of_talk_ends_at_a_pause_and_a_thread_is_read_by_any_of_its_names(cast, get):
    said = [cast.post(cast.general, cast.member, at, f"2026-03-02 {at}") for at in ("08:00", "10:00", "10:30", "11:00")]
    reply = cast.post(cast.general, cast.guest, "reply", "2026-03-09 10:00", reply_to=said[2])
    run = get("/conversation", ref=said[3].permalink)
    assert texts(run) == [["10:00", "10:30", "11:00"]]
    assert run["conversations"][0]["messages"][1]["notes"] == ["replies: 1"]
    for ref in (said[2].ref, reply.ref, reply.permalink):
        assert texts(get("/conversation", ref=ref)) == [["10:30", "reply"]]


def test_pages_of_a_long_thread_hold_each_message_once(cast, get):
    opening = cast.post(cast.general, cast.member, "0")
    replies = [cast.post(cast.general, cast.member, str(n), reply_to=opening) for n in range(1, 220)]
    first = get("/conversation", ref=replies[110].ref)
    (read,) = texts(first)
    for way in ("earlier_cursor", "next_cursor"):
        page = first
        while page[way]:
            page = get("/conversation", ref=replies[110].ref, cursor=page[way])
            read = read + texts(page)[0] if way == "next_cursor" else texts(page)[0] + read
    assert read == list(map(str, range(220)))
    assert Rest(cast.member)(f"GET /conversation?ref={opening.ref}&cursor=later:0").status_code == 400


def test_a_passage_is_read_in_its_document(cast, get):
    content = b"# Travel\n\nTaxis are paid up to $30.\n\n# Meals\n\nLunch is paid up to $15.\n"
    document_add(actor=actor(cast.member), channel=cast.general, name="rules.md", content=content)
    (found,) = get("/search", q="lunch", limit=1)["results"]
    for ref in (found["passage_id"], found["permalink"]):
        assert all(word in str(texts(get("/conversation", ref=ref))) for word in ("$30", "$15"))


def test_history_lists_the_readable_channels_and_a_periods_conversations(cast, get):
    opening = cast.post(cast.general, cast.member, "old", "2026-02-01 10:00")
    cast.post(cast.general, cast.member, "late reply", "2026-03-03 10:00", reply_to=opening)
    for day in ("02-27", "03-02", "04-01"):
        cast.post(cast.general, cast.member, day, f"2026-{day} 10:00")
    assert [each["name"] for each in get("/history")["channels"]] == ["general", "partners", "pricing"]
    march = get("/history", channel="#general", after="2026-03-01", before="2026-04-01")
    assert texts(march) == [["old", "late reply"], ["03-02"]]
    assert texts(get("/history", channel="general"))[-1] == ["04-01"]


def test_search_pages_and_takes_a_full_name(cast, get):
    for number in range(5):
        cast.post(cast.general, cast.member if number else cast.colleague, f"budget note {number}")
    first = get("/search", q="from:@Mina Park budget", limit=3)
    rest = get("/search", q="from:@Mina Park budget", limit=3, cursor=first["next_cursor"])
    assert sorted(each["text"][-1] for each in first["results"] + rest["results"]) == list("1234")
    assert rest["next_cursor"] is None
    assert get("/search", q="from:@Zed budget")["notices"] == ["Nobody is called Zed."]
