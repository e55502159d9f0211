import csv
import io
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from memory.audit import audit_entries
from memory.citations.sources import fact_url
from memory.facts.lifecycle import fact_forget
from memory.facts.remember import fact_correct, fact_dispute, fact_remember
from memory.facts.selectors import conflict_list, fact_get
from memory.models import Fact
from memory.models.scoped import Scope
from tests.cast import actor
from tests.console.helpers import browser, stated
from tests.helpers import tables_holding

FACTS = "/console/memory/fact/"
PRICE = "The Pro plan is $29 a month."


def listed(client, **filters):
    return [view.fact.text for view in client.get(FACTS, filters).context["rows"]]


@pytest.fixture
def price(cast):
    return fact_remember(actor=actor(cast.member), text=PRICE, scope=Scope(channel=cast.pricing)).fact


def test_a_facts_page_shows_the_chain_its_sources_and_why(cast):
    old = cast.say(cast.pricing, cast.member, PRICE)
    cast.post(cast.pricing, cast.colleague, "thanks!", at="2026-03-02 10:05", reply_to=old)
    new = cast.say(cast.general, cast.member, "The Pro plan is now $49 a month.", at="2026-03-24 10:00")
    page = browser(cast.colleague).get(fact_url(old.facts.get())).text
    assert all(part in page for part in ("This was replaced", old.permalink, new.permalink, "thanks!", "new value"))
    assert "Undo this link" not in page

    pair = {"action": "unlink", "earlier": old.facts.get().pk, "later": new.facts.get().pk}
    assert browser(cast.colleague).post(fact_url(new.facts.get()), pair).status_code == 403
    browser(cast.reviewer).post(fact_url(new.facts.get()), pair)
    assert fact_get(actor=actor(cast.member), fact_id=pair["earlier"]).step.successor is None


def test_a_hidden_fact_looks_like_an_absent_one(cast):
    secret = stated(cast.exec, cast.insider, "The codename is Heron.")
    for person in cast.outside_exec:
        client = browser(person)
        for method in (client.get, client.post):
            hidden, absent = (method(f"{FACTS}{pk}/change/", {"action": "confirm"}) for pk in (secret.pk, uuid4()))
            assert hidden.status_code == absent.status_code == 404
            assert str(hidden.context["error"]) == str(absent.context["error"])
        assert listed(client, status="all") == []
        assert client.post(FACTS, {"export": "json"}).json() == []
        hidden, absent = (client.get(FACTS, {"channel": pk}) for pk in (cast.exec.pk, 10**9))
        assert str(hidden.context["error"]) == str(absent.context["error"])
    assert listed(browser(cast.chief)) == [secret.text]


def test_a_get_changes_nothing(cast, price):
    browser(cast.member).get(fact_url(price), {"action": "erase"})
    assert Fact.objects.get().state == "active"


def test_confirming_and_correcting(cast, price):
    client = browser(cast.reviewer)
    assert "80%" in client.post(fact_url(price), {"action": "confirm"}, follow=True).text
    refused = client.post(fact_url(price), {"action": "correct", "value": "$39 a month"})
    assert "The reason is empty" in refused.text
    page = client.post(fact_url(price), {"action": "correct", "value": "$39 a month", "reason": "Typo"}, follow=True)
    assert "A person corrected it." in page.text
    assert (
        audit_entries(actor(cast.auditor)).filter(changes_text="fact.corrected").get().additional_data["door"]
        == "console"
    )


def test_a_member_disputes_what_they_cannot_correct(cast, price):
    client = browser(cast.colleague)
    offered = client.get(fact_url(price)).context["may"]
    assert [action for action, allowed in offered.items() if allowed] == ["confirm"]
    assert client.post(fact_url(price), {"action": "correct", "value": "$9", "reason": "x"}).status_code == 403
    assert "People disagree" in client.post(fact_url(price), {"action": "dispute", "value": "$9"}, follow=True).text


def test_forgetting_restoring_and_erasing(cast, price):
    member, reviewer = browser(cast.member), browser(cast.reviewer)
    member.post(fact_url(price), {"action": "forget"})
    assert browser(cast.colleague).get(fact_url(price)).status_code == 404
    assert listed(browser(cast.colleague), status="forgotten") == []
    assert "Restore" in member.get(fact_url(price)).text
    assert listed(browser(cast.auditor), status="forgotten") == [PRICE]
    assert "Restore" in reviewer.get(fact_url(price)).text
    reviewer.post(fact_url(price), {"action": "restore"})
    assert listed(member) == [PRICE]
    member.post(fact_url(price), {"action": "erase"})
    assert tables_holding("Pro plan") == []


def test_a_commitment_leaves_the_overview_when_done(cast):
    promise = stated(cast.general, cast.member, "I'll send the deck.", kind="commitment", owner=cast.member)
    client = browser(cast.member)
    assert len(client.get("/console/").context["promises"]) == 1
    client.post(fact_url(promise), {"action": "done"})
    assert client.get("/console/").context["promises"] == []


def test_remembering_takes_the_chosen_audience(cast):
    client = browser(cast.colleague)
    client.post(f"{FACTS}add/", {"text": PRICE, "audience": f"group-{cast.group.pk}"})
    assert (listed(browser(cast.insider)), listed(browser(cast.superuser))) == ([PRICE], [])
    assert client.post(f"{FACTS}add/", {"text": PRICE, "audience": f"channel-{cast.exec.pk}"}).status_code == 404
    assert list(browser(cast.guest).get(f"{FACTS}add/").context["audiences"]) == ["me", f"channel-{cast.partners.pk}"]


def test_filters_narrow_the_list(cast):
    now = timezone.now()
    stated(cast.general, cast.member, "fresh", kind="decision", tags=["plans"])
    stated(cast.pricing, cast.colleague, "fading", said_at=now - timedelta(days=400))
    stated(cast.pricing, cast.colleague, "faded", said_at=now - timedelta(days=900))
    client, yesterday = browser(cast.member), (now - timedelta(days=1)).date()
    assert listed(client) == ["fresh", "fading"]
    assert listed(client, kind="decision") == listed(client, q="FRESH") == listed(client, since=yesterday) == ["fresh"]
    assert listed(client, tag="Plans") == ["fresh"]
    assert listed(client, channel=cast.pricing.pk) == listed(client, person="@bo") == ["fading"]
    assert listed(client, strength="fading") == listed(client, until=yesterday) == ["fading"]
    assert listed(client, strength="faded") == listed(client, status="faded") == ["faded"]


def test_as_of_shows_what_stood_then(cast):
    old = cast.say(cast.pricing, cast.member, PRICE).facts.get()
    fact_correct(actor=actor(cast.member), fact_id=old.pk, value="$49 a month", reason="Raised")
    client = browser(cast.member)
    assert listed(client, as_of="2026-03-02") == listed(client, status="superseded") == [PRICE]
    assert listed(client, as_of="2026-03-01") == []


@pytest.mark.parametrize("query", ["as_of=9999-12-31", "page=0", "q=%00", "status=x", "channel=x", "since=soon"])
def test_a_bad_filter_is_named(cast, query):
    assert browser(cast.member).get(f"{FACTS}?{query}").status_code == 400


def test_a_bulk_action_does_what_it_may_and_says_what_it_may_not(cast):
    own, other = (stated(cast.general, person, person.name) for person in (cast.member, cast.colleague))
    page = browser(cast.member).post(FACTS, {"action": "forget", "fact": [own.pk, other.pk]}, follow=True)
    assert "Forgotten: 1." in page.text
    assert "Left as they were: 1." in page.text
    assert [view.fact for view in page.context["rows"]] == [other]


def test_an_export_keeps_a_formula_as_text_and_is_audited(cast):
    stated(cast.general, cast.member, '=SUM(1,2) "naïve"\nline')
    export = browser(cast.member).post(FACTS, {"export": "csv"}).content.decode("utf-8-sig")
    assert [row["text"] for row in csv.DictReader(io.StringIO(export))] == ['\'=SUM(1,2) "naïve"\nline']
    assert audit_entries(actor(cast.auditor)).first().changes_text == "facts.exported"


def test_pages_follow_on_without_a_gap(cast):
    for number in range(60):
        stated(cast.general, cast.member, f"Fact {number}")
    client = browser(cast.member)
    assert listed(client) + listed(client, page=2) == [f"Fact {number}" for number in reversed(range(60))]


def test_settling_a_conflict_lands_on_the_next(cast, price):
    other = stated(cast.general, cast.member, "The trial lasts 14 days.", value="14 days")
    fact_dispute(actor=actor(cast.colleague), fact_id=other.pk, value="30 days")
    fact_dispute(actor=actor(cast.colleague), fact_id=price.pk, value="$39")
    first = conflict_list(actor=actor(cast.reviewer))[0]
    choice = {"earlier": first.earlier.first.pk, "later": first.later.first.pk, "keep": "later"}

    bystander = browser(cast.operator)
    assert "Keep this" not in bystander.get("/console/conflicts/").text
    assert bystander.post("/console/conflicts/", choice).status_code == 403
    assert browser(cast.member).get("/console/conflicts/").context["choices"] == ["later"]

    reviewer = browser(cast.reviewer)
    assert [queue.waiting for queue in reviewer.get("/console/").context["queues"] if "conflicts" in queue.url] == [2]
    page = reviewer.post("/console/conflicts/", choice, follow=True)
    assert page.context["conflict"].earlier.first == other
    assert "no longer open" in reviewer.post("/console/conflicts/", choice).text


def test_the_audit_log_is_for_auditors_and_keeps_to_what_they_see(cast, price):
    fact_forget(actor=actor(cast.member), fact_id=price.pk)
    fact_remember(actor=actor(cast.insider), text="The codename is Heron.", scope=Scope(channel=cast.exec))
    client = browser(cast.auditor)
    rows = client.get("/console/audit/", {"event": "Fact forgotten", "person": "mina"}).context["rows"]
    assert [(row["person"], row["door"], row["target"]) for row in rows] == [("Mina Park", "console", price)]
    assert "Ines" not in client.get("/console/audit/").text
    exported = client.post("/console/audit/?event=fact", {"export": "json"}).json()
    assert [row["event"] for row in exported] == ["fact.forgotten", "fact.remembered"]
    assert browser(cast.superuser).post("/console/audit/", {"export": "csv"}).status_code == 403
