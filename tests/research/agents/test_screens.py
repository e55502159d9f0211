"""Setting up agents, teams, routing, integrations and approvers, in the console and over REST."""

from approvals.models import ApproverRule
from integrations.mcp.models import Integration
from research.models import Agent, Routing, Run, Team
from tests.api.helpers import Rest
from tests.console.helpers import browser
from tests.playing import play
from tests.tickets import TICKET, TOKEN

SAID = "Two customers left over the price"
QUESTION = "Should we raise the price?"


def test_an_agent_and_a_team_are_tested_before_they_are_saved_and_then_routed_to(cast, model):
    cast.post(cast.general, cast.member, f"{SAID}.")
    play(model, lambda cue: cue.position("against", "We should wait.", SAID))
    console, agent = browser(cast.operator), {"name": "aide", "prompt": "Be wary.", "tools": ["search_memory"]}
    trial = {"test": 1, "question": QUESTION}
    assert "Advice: We should wait." in console.post("/console/agents/0/", agent | trial).text
    assert ("Be wary." in model.heard, Agent.objects.filter(name="aide").exists()) == (True, False)
    console.post("/console/agents/0/", agent)
    team = {"name": "pair", "mode": "council", "member_ids": [each.pk for each in Agent.objects.all()[:2]]}
    assert "aide cross-examines" in console.post("/console/teams/0/", team | trial).text
    console.post("/console/teams/0/", team)
    pair = Team.objects.get(name="pair")
    console.post("/console/routing/0/", {"channel_id": cast.pricing.pk, "answerer": f"team_id:{pair.pk}"})
    assert (
        "goes to the team pair"
        in console.get("/console/routing/", {"question": QUESTION, "channel": cast.pricing.pk}).text
    )
    assert "Questions are routed to pair" in console.post(f"/console/teams/{pair.pk}/", {"delete": 1}).text
    console.post(f"/console/routing/{Routing.objects.get(team=pair).pk}/", {"delete": 1, "confirmed": 1})
    console.post(f"/console/teams/{pair.pk}/", {"delete": 1, "confirmed": 1})
    assert (Team.objects.filter(name="pair").exists(), Run.objects.exists()) == (False, False)


def test_an_integration_and_approvers_are_set_in_the_console(cast, tickets):
    console = browser(cast.operator)
    form = tickets.over() | {
        "headers": f"Authorization: {TOKEN}",
        "name": "tickets",
        "tool": "search",
        "is_read_only": "on",
    }
    form |= {"query_argument": "query", "query_template": "{question}", "timeout": 90, "most_characters": 2000}
    assert TICKET["title"] in console.post("/console/integrations/0/", form | {"test": 1}).text
    console.post("/console/integrations/0/", form | {"group_ids": [cast.group.pk]})
    stored = Integration.objects.get()
    assert (stored.secret_values(), stored.for_everyone) == ({"Authorization": TOKEN}, False)
    console.post("/console/approvals/approvers/0/", {"channel_id": cast.general.pk, "person_ids": [cast.chief.pk]})
    assert list(ApproverRule.of(cast.workspace, cast.general).named()) == [cast.chief]


def test_only_an_operator_opens_these_screens(cast):
    pages = "agents/ agents/0/ teams/ teams/0/ routing/ routing/0/ integrations/ integrations/0/ approvals/approvers/0/"
    for person, status in ((cast.operator, 200), (cast.reviewer, 403)):
        console = browser(person)
        assert {console.get(f"/console/{page}").status_code for page in pages.split()} == {status}


def test_the_same_over_rest(cast):
    rest = Rest(cast.operator)
    agent = rest.ok("POST /agents", {"name": "aide", "prompt": "Help."})
    assert rest.ok(f"PUT /agents/{agent['id']}", {"name": "aide", "prompt": "Help more."})["prompt_version"] == 2
    team = rest.ok("POST /teams", {"name": "solo", "mode": "auto", "member_ids": [agent["id"]]})
    routing = rest.ok("PUT /routing", {"channel_id": cast.general.pk, "team_id": team["id"]})
    assert routing in rest.ok("GET /routing")["items"]
    tested = rest.ok(f"POST /teams/{team['id']}/test", {"question": QUESTION})
    assert (tested["ok"], "No language model" in tested["notices"][-1]) == (False, True)
    assert Rest(cast.stranger)(f"GET /agents/{agent['id']}").status_code == 404
    for path in (f"routing/{cast.general.pk}", f"teams/{team['id']}", f"agents/{agent['id']}"):
        assert rest(f"DELETE /{path}").status_code == 204
