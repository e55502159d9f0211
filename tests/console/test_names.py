"""People see names, not ids and JSON."""

from memory.people import group_save
from memory.templatetags.console import arguments
from research.agents.editing import agent_delete, agent_save, routing_set, team_delete, team_save
from tests.cast import actor
from tests.console.helpers import browser


def test_the_audit_log_names_what_its_export_keeps_as_ids(cast):
    operator, client = actor(cast.operator), browser(cast.auditor)
    agent = agent_save(actor=operator, name="finance", prompt="Guard the margin.")
    team = team_save(actor=operator, name="money", mode="council", member_ids=[agent.pk])
    routing_set(actor=operator, team_id=team.pk)
    group_save(actor=operator, name="leads", member_ids=[cast.member.pk])

    def shown(event):
        row = client.get("/console/audit/", {"event": event}).context["rows"][-1]
        return row["target"], row["details"]

    assert shown("team saved") == (team, "Mode: council · Members: finance")
    assert shown("routing set")[1] == "Team: money · Every question: no"
    assert shown("group saved")[1] == "Members: Mina Park"
    (exported,) = client.post("/console/audit/?event=team", {"export": "json"}).json()
    assert exported["details"] == f"mode: council; members: {agent.pk}"

    routing_set(actor=operator)
    team_delete(actor=operator, team_id=team.pk)
    agent_delete(actor=operator, agent_id=agent.pk)
    assert shown("team saved") == (None, "Mode: council · Members: (deleted or hidden)")


def test_an_actions_arguments_hide_nothing():
    given = {"to": "a\u202eb\rc", "replicas": 2, "tags": ["é"]}
    assert arguments(given) == [("to", "a\\u202eb\\rc"), ("replicas", "2"), ("tags", '["é"]')]
