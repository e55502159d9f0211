"""An auditor reads what changed, from what to what, in names that outlive the row."""

from datetime import timedelta

import pytest
from auditlog.models import LogEntry
from django.utils import timezone

from integrations.credentials.keys import key_create, key_revoke
from integrations.credentials.models import ApiKey
from integrations.llm.endpoints import endpoint_save
from memory.audit import entry_for
from memory.facts.decay import apply_retention
from memory.templatetags.console import arguments
from memory.workspaces.channels import channel_configure
from memory.workspaces.groups import group_save
from memory.workspaces.people import person_set_roles
from memory.workspaces.settings import policy_change
from research.agents.services import agent_delete, agent_save, routing_set, team_delete, team_save
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser, stated
from tests.helpers import tables_holding


@pytest.fixture
def log(cast):
    """The export, oldest first, as (event, name, details)."""
    client = browser(cast.auditor)

    def rows(**filters):
        exported = client.post("/console/audit/", {"export": "json"}, query_params=filters).json()
        return [(row["event"], row["name"], row["details"]) for row in reversed(exported)]

    return rows


def test_names_outlive_their_rows(cast, log):
    operator = actor(cast.operator)
    agent = agent_save(actor=operator, name="margins", prompt="Guard the margin.")
    team = team_save(actor=operator, name="money", mode="council", member_ids=[agent.pk])
    routing_set(actor=operator, team_id=team.pk)
    routing_set(actor=operator)
    team_delete(actor=operator, team_id=team.pk)
    agent_delete(actor=operator, agent_id=agent.pk)
    assert log(event="money") == [
        ("team.saved", "money", "Members: margins; Mode: council; Name: money"),
        ("routing.set", "The workspace", "Team: council → money"),
        ("routing.set", "The workspace", "Team: money → none"),
        ("team.deleted", "money", "Members was margins; Mode was council; Name was money"),
    ]
    assert log(event="agent deleted")[0][1] == "margins"


def test_changes_are_found_by_the_person_to_whom_they_were_made(cast, log):
    operator, mina = actor(cast.operator), cast.member
    for roles in (["auditor", "reviewer"], ["auditor"]):
        person_set_roles(actor=operator, person_id=mina.pk, roles=roles)
    group_save(actor=operator, name="finance", member_ids=[mina.pk, cast.colleague.pk], group_id=cast.group.pk)
    secret = key_create(actor=actor(mina), person=mina, name="CI", scopes=["read"])
    key_revoke(actor=operator, key_id=ApiKey.objects.get().pk)
    found = log(person="@mina")
    assert [event for event, _, _ in found[:4]] == [*["person.roles_set"] * 2, "group.saved", "key.created"]
    assert found[1][1:] == ("Mina Park", "Roles: auditor, reviewer → auditor")
    assert found[2][2] == "Members: Bo Lund, Ines Duarte → Bo Lund, Mina Park"
    assert found[4] == ("key.revoked", "CI", f"Ending: {secret[-4:]}; Holder: Mina Park")
    assert log(person="Bo Lund") == []
    latest = Rest(cast.auditor).ok("GET /audit?event=person.roles")["items"][0]
    assert (latest["name"], latest["before"]) == ("Mina Park", {"roles": ["auditor", "reviewer"]})


def test_filters_find_settings_and_an_unknown_one_finds_nothing(cast, log):
    policy_change(actor=actor(cast.operator), values={"retention_days": 30})
    channel_configure(actor=actor(cast.operator), channel_id=cast.pricing.pk, slack_only=True, captures=True)
    assert log(event="retention") == [("settings.changed", "", "Retention days: 0 → 30")]
    assert log(event="Slack-only") == [("channel.configured", "#pricing", "Slack only: no → yes")]
    assert log(event="?!") == log(event="zebra") == log(person="nobody") == []
    assert browser(cast.auditor).get("/console/audit/?kind=key").status_code == 400


def test_a_retention_pass_is_one_entry_and_no_entry_holds_text_or_a_key(cast, log):
    for number in range(3):
        cast.post(cast.general, cast.member, f"Heron {number}")
    stated(cast.general, cast.member, "Heron is late.", said_at=timezone.now() - timedelta(days=60))
    endpoint_save(actor=actor(cast.superuser), name="main", provider="fake", model="m", api_key="Heron")
    assert "Heron" not in str(log())
    policy_change(actor=actor(cast.operator), values={"retention_days": 30})
    before = LogEntry.objects.count()
    apply_retention(actor(cast.operator).workspace)
    assert LogEntry.objects.count() == before + 1
    assert log(event="retention applied") == [
        ("retention.applied", "", "Days: 30; Facts erased: 1; Messages erased: 3")
    ]
    assert tables_holding("Heron") == []


def test_an_entry_from_an_earlier_version_is_shown_with_names(cast, log):
    entry = entry_for(actor(cast.operator), "group.saved", cast.group, {"members": [cast.member.slack_id]})
    del entry.additional_data["name"], entry.additional_data["about"]
    entry.save()
    assert log(event="group") == [("group.saved", "finance", "Members: Mina Park")]


def test_an_actions_arguments_hide_nothing():
    given = {"to": "a\u202eb\rc", "replicas": 2, "tags": ["é"]}
    assert arguments(given) == [("to", "a\\u202eb\\rc"), ("replicas", "2"), ("tags", '["é"]')]
