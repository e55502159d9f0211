"""What the server does for every form. `tests/browser/test_forms.py` has what only a browser shows."""

import pytest
from django.db import connection

from integrations.credentials.models import ApiKey
from integrations.llm.endpoints import endpoint_save
from memory.errors import InvalidInput
from memory.facts.remember import fact_remember
from memory.guidance import entries
from memory.guidance.drafts import EntryDraft
from memory.models import Group
from memory.models.scoped import Scope
from memory.workspaces.people import person_set_roles
from research.agents.services import agent_save, routing_set, team_list, team_save
from research.models import Agent
from slackbot.gaps.groups import meaning_of
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser, screens, stated
from tests.helpers import tables_holding


def script(client, path, data):
    return client.post(f"/console/{path}", data, headers={"X-Lore-Form": "1"}).json()


def test_no_get_writes(cast):
    fact = stated(cast.general, cast.member, "The office is in Oslo.")
    client = browser(cast.person("Eve All", roles=["superuser", "auditor", "reviewer"]))
    writes = []

    def watch(execute, sql, *rest):
        writes.extend([sql] * sql.lstrip().upper().startswith(("INSERT", "UPDATE", "DELETE")))
        return execute(sql, *rest)

    below = f"memory/fact/{fact.pk}/change/ agents/0/ routing/0/ routing/?question=Why? search/?q=office guidance/?q=x"
    with connection.execute_wrapper(watch):
        for url in [*screens(client).values(), *(f"/console/{path}" for path in below.split())]:
            assert client.get(url).status_code == 200, url
    assert writes == []


def test_a_stale_page_saves_only_what_its_person_changed(cast):
    client, operator = browser(cast.operator), actor(cast.operator)
    agent = agent_save(actor=operator, name="aide", prompt="Help.", tools=["search_memory", "fetch_url"])
    seen = client.get(url := f"/console/agents/{agent.pk}/").context["seen"]
    agent_save(actor=operator, agent_id=agent.pk, prompt="Help more.", tools=[*agent.tools, "remember_fact"])
    client.post(url, {"seen": seen, "name": "helper", "prompt": "Help.", "tools": ["search_memory"]})
    agent.refresh_from_db()
    assert (agent.name, agent.prompt, agent.tools) == ("helper", "Help more.", ["remember_fact", "search_memory"])
    assert "damaged" in script(client, f"agents/{agent.pk}/", {"seen": "[1]"})["problem"]


def test_someone_is_always_left_to_operate_lore(cast):
    suki = actor(cast.superuser)
    with pytest.raises(InvalidInput, match="Suki Tan is the last superuser"):
        person_set_roles(actor=suki, person_id=cast.superuser.pk, roles=["operator"])
    person_set_roles(actor=suki, person_id=cast.member.pk, roles=["superuser"])
    assert person_set_roles(actor=suki, person_id=cast.superuser.pk, roles=[]).roles == []


def test_what_cannot_be_undone_first_says_what_it_takes(cast):
    client, suki = browser(cast.superuser), actor(cast.superuser)
    endpoint = endpoint_save(actor=suki, name="main", provider="fake", model="m")
    agent = agent_save(actor=suki, name="aide", prompt="Help.", endpoint_id=endpoint.pk)
    council = team_list(suki).get(name="council")
    team_save(actor=suki, team_id=council.pk, lead_id=agent.pk)
    routing_set(actor=suki, channel_id=cast.pricing.pk, team_id=council.pk)
    cast.post(cast.general, cast.member, "Old news")
    cast.post(cast.exec, cast.chief, "Old and private")
    script_key = Rest(cast.member)
    key = ApiKey.objects.get()
    for path, form, words in (
        (f"models/{endpoint.pk}/", {"delete": 1}, "will move to the default model: aide"),
        (f"agents/{agent.pk}/", {"delete": 1}, "It chairs council"),
        ("routing/0/", {"channel_id": cast.pricing.pk}, "#pricing is routed to council already"),
        ("approvals/approvers/0/", {"person_ids": [cast.chief.pk]}, "has approvers already: every operator"),
        ("settings/", {"part": "retention", "retention_days": 30}, "1 message and 0 facts that you can read"),
        ("connect/", {"revoke_key": key.pk}, "which acts as Mina Park"),
    ):
        assert words in script(client, path, form)["question"]
    cast.workspace.refresh_from_db()
    assert (Agent.objects.get(name="aide").endpoint, cast.workspace.choices) == (endpoint, {})
    script_key.ok("GET /whoami")


def test_a_groups_facts_go_with_it_and_only_when_asked(cast):
    fact_remember(actor=actor(cast.colleague), text="The Heron budget is $5.", scope=Scope(group=cast.group))
    assert Rest(cast.operator)(f"DELETE /settings/groups/{cast.group.pk}").status_code in (400, 422)
    url = f"/console/memory/group/{cast.group.pk}/delete/"
    assert browser(cast.member).post(url, {"post": "yes"}).status_code == 403
    page = browser(cast.operator).get(url).text
    assert ("erased with it: 1 fact" in page, "Heron" in page) == (True, False)
    browser(cast.operator).post(url, {"post": "yes"})
    assert (Group.objects.exists(), tables_holding("Heron")) == (False, [])


def test_guidance_search_obeys_its_status_and_an_entry_names_its_editors(cast):
    remy, client = actor(cast.reviewer), browser(cast.reviewer)
    entries.entry_create(actor=remy, draft=EntryDraft("Deploy days", "Deploy on weekdays."))
    proposed = entries.entry_propose(actor=actor(cast.member), draft=EntryDraft("Deploy hours", "Deploy before noon."))
    edited = entries.entry_edit(
        actor=remy, entry_id=proposed.pk, draft=EntryDraft("Deploy hours", "Deploy before three.")
    )

    def found(status):
        return [
            row[0].text for row in client.get("/console/guidance/", {"q": "deploy", "status": status}).context["rows"]
        ]

    assert found("pending_review") == ["Deploy before three."]
    assert (found("active"), found("retired")) == (["Deploy on weekdays."], [])
    page = " ".join(client.get(f"/console/review/{edited.pk}/").text.split())
    assert ("Written by Mina Park" in page, "edited by Remy Stone" in page) == (True, True)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("What is the minimum iOS version?", "What is the minimum Android version?"),
        ("What is the refund window?", "What is the EU refund window?"),
        ("When is the offsite?", "Where is the offsite?"),
        ("What is the Q1 sales target?", "What is the Q2 sales target?"),
    ],
)
def test_gaps_that_differ_by_a_word_are_answered_apart(one, other):
    assert meaning_of(one) != meaning_of(other)
    assert meaning_of(one) == meaning_of(f"Hi, does anyone know {one.lower()}")
