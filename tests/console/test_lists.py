from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from approvals.admin import to_decide
from approvals.approvers import rule_set
from approvals.gate import waiting_for
from approvals.models import Approval
from lore_project.console.websocket import state_for
from memory.admin.conflicts import choices, count_to_settle
from memory.admin.explorer import SPARE_STATEMENTS
from memory.facts.remember import fact_dispute
from memory.facts.selectors import conflict_list
from memory.models import Link
from tests.cast import actor
from tests.console.crowd import add_to_every_list
from tests.console.helpers import browser, screens, stated

LINKED_FACTS = 6  # the list and the conflict count may each take three more to fetch linked facts, all at once


def test_no_screen_takes_more_queries_for_300_rows_than_for_3(cast):
    client = browser(cast.person("Eve All", roles=["reviewer", "auditor", "superuser"]))

    def queries_for(url):
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        return len(queries)

    add_to_every_list(cast, 3)
    urls = screens(client).values()
    few = {url: queries_for(url) for url in urls}
    add_to_every_list(cast, 297)
    assert {url: (few[url], many) for url in urls if (many := queries_for(url)) > few[url] + LINKED_FACTS} == {}
    waiting = {screen.entry.title: screen.waiting for screen in client.get("/console/").context["screens"]}
    assert waiting.items() >= dict.fromkeys(["Approvals", "Conflicts", "Review", "Gaps", "Failed work"], 300).items()


def test_a_page_starts_from_its_readers_last_live_count_until_they_act(cast):
    def conflicts_shown(client):
        return {each.url: each.waiting for each in client.get("/console/").context["screens"]}["/console/conflicts/"]

    reviewer, member = browser(cast.reviewer), browser(cast.member)
    state_for(actor(cast.reviewer))
    fact_dispute(actor=actor(cast.colleague), fact_id=stated(cast.general, cast.member, "It is $1.").pk, value="$2")
    assert (conflicts_shown(reviewer), conflicts_shown(member)) == (0, 1)
    reviewer.post("/console/memory/fact/", {"export": "csv"})
    assert conflicts_shown(reviewer) == 1


def test_the_conflict_badge_counts_what_each_person_may_settle(cast):
    fact_dispute(actor=actor(cast.colleague), fact_id=stated(cast.general, cast.member, "It is $1.").pk, value="$2")
    fact_dispute(actor=actor(cast.chief), fact_id=stated(cast.exec, cast.chief, "It is $3.").pk, value="$4")
    add_to_every_list(cast, 1)
    people = [cast.member, cast.insider, cast.reviewer, cast.operator, cast.guest]
    counts = [count_to_settle(actor(person)) for person in people]
    assert counts == [sum(bool(choices(who, each)) for each in conflict_list(actor=who)) for who in map(actor, people)]
    assert (counts[0], counts[3]) == (2, 0)


def test_the_approval_badge_agrees_with_the_gate(cast):
    rule_set(actor=actor(cast.operator), channel_id=cast.pricing.pk, person_ids=[cast.member.pk, cast.insider.pk])
    common = {"workspace": cast.workspace, "expires_at": timezone.now() + timedelta(hours=1)}
    for channel in (cast.general, cast.pricing, cast.exec, None):
        for asker in (cast.member, cast.operator, cast.chief):
            Approval.objects.create(channel=channel, asker=asker, private_to=None if channel else asker, **common)
    for person in (cast.member, cast.insider, cast.operator, cast.superuser, cast.guest, cast.stranger):
        assert to_decide(actor(person)) == [each.pk for each in waiting_for(actor(person))]
    page = browser(cast.operator).get("/console/approvals/")
    assert (len(page.context["waiting"]), page.context["more"]) == (3, 1)


def test_the_latest_facts_are_found_behind_a_long_run_of_repeats(cast):
    stated(cast.general, cast.member, "The office opens at 9am.")
    price = {"subject": "price", "value": "$1", "value_key": "1", "value_type": "money"}
    first, *repeats = (stated(cast.general, cast.member, "It is $1.", **price) for _ in range(SPARE_STATEMENTS + 60))
    Link.objects.bulk_create(Link(earlier=first, later=each, relation="conflicts", score=1) for each in repeats)
    client = browser(cast.member)
    for views in (client.get("/console/").context["latest"], client.get("/console/memory/fact/").context["rows"]):
        assert [view.fact.text for view in views] == ["It is $1.", "The office opens at 9am."]
