import pytest

from memory.facts.remember import fact_remember
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser


@pytest.fixture
def decided(cast):
    cast.post(cast.pricing, cast.member, "We decided that the Pro plan is $29 a month.")
    cast.post(
        cast.general, cast.member, "We decided to use Postgres for the orders <b>database</b>.", "2026-03-09 10:00"
    )
    cast.post(cast.general, cast.member, "We decided to order pizza for lunch.", "2026-03-10 12:00")
    cast.post(cast.pricing, cast.colleague, "We changed the Pro plan to $49 a month.", "2026-04-02 10:00")
    cast.say(cast.exec, cast.chief, "We changed the Pro plan to $79 a month.", "2026-05-04 10:00")
    return cast


def test_the_log_is_worked_out_for_its_reader(decided):
    latest, database, first = Rest(decided.member).ok("GET /decisions")["items"]
    assert (latest["day"], latest["who"], latest["status"]) == ("2026-04-02", "Bo Lund", "current")
    assert "$29" in latest["replaced"][0]["text"]
    assert (first["status"], "Postgres" in database["text"]) == ("superseded", True)
    assert [each["status"] for each in Rest(decided.insider).ok("GET /decisions?topic=pro plan")["items"]] == [
        "current",
        "superseded",
        "superseded",
    ]


def test_the_log_is_narrowed_by_channel_topic_and_period(decided):
    rest = Rest(decided.member)
    for filters in ("channel=general", "topic=postgres", "since=2026-03-05&until=2026-03-31"):
        assert [each["day"] for each in rest.ok(f"GET /decisions?{filters}")["items"]] == ["2026-03-09"]
    assert rest("GET /decisions?channel=exec").status_code == 404
    assert "ends before" in rest("GET /decisions?since=2026-03-05&until=2026-03-01").text


def test_the_page_and_its_export_show_the_same_log_as_text(decided):
    fact_remember(actor=actor(decided.member), text="Refunds take 30 days.")
    client = browser(decided.member)
    page, markdown = (client.get(f"/console/decisions/{query}").text for query in ("", "?export=markdown"))
    assert markdown == Rest(decided.member)("GET /decisions/markdown").text
    for text in (page, markdown):
        assert all(each in text for each in ("April 2026", "$49", "Refunds", "archives/CPRICING"))
        assert not any(each in text for each in ("$79", "pizza", "<b>"))
