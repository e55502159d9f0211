"""The screens for agents and teams. Each form can be tested before it is saved."""

from typing import Any

from django import forms

from integrations.llm.endpoints import default_endpoint, endpoint_list
from integrations.llm.limits import cooldown_seconds
from memory.access import Actor
from memory.console.editors import Editor, name_field, several
from memory.console.entries import Entry, Section, Vital
from memory.console.names import name_rows
from memory.console.pages import Page
from memory.console.site import console
from memory.models import Role
from research.agents import services
from research.agents.composition import Composition
from research.models import Agent, Team, ToolName
from research.preview import try_out

TOOLS: dict[str, str] = {
    ToolName.SEARCH_MEMORY: "Search memory",
    ToolName.REMEMBER_FACT: "Remember a fact",
    ToolName.GET_MCP_ARTIFACT: "Call an integration",
    ToolName.SEARCH_INTERNET: "Search the web",
    ToolName.FETCH_URL: "Read a web page",
}


def agents_ready(actor: Actor) -> Vital:
    """An agent can answer while it has a model that is not resting after failures."""
    default = default_endpoint(actor.workspace)
    agents = Agent.objects.visible_to(actor).select_related("endpoint__workspace")
    if not (default or any(each.endpoint for each in agents)) or not actor.workspace.policy.language_models:
        return Vital("unused", "No model to run on")
    seated = [(each, model) for each in agents if (model := each.endpoint or default)]
    resting = {name for name, model in {model.name: model for _, model in seated}.items() if cooldown_seconds(model)}
    if stuck := [each.name for each, model in seated if model.name in resting]:
        return Vital("bad", f"Model failing: {', '.join(stuck)}")
    return Vital("good", f"{len(seated)} ready") if seated else Vital("unused", "None in use")


AGENTS = Entry("Agents", "smart_toy", Section.RESEARCH, Role.OPERATOR, order=31, health=agents_ready)
TEAMS = Entry("Teams", "groups", Section.RESEARCH, Role.OPERATOR, order=32)
MODES = (
    "Router: one specialist answers. Council: all answer, cross-examine, and a verdict keeps any dissent. "
    "Auto: whichever of those has the best record for the kind of question."
)
TRIAL = "It answers from public text, as in a public channel. Nothing is saved or done."

# Runs show these names to every member, so an auditor need not be an operator.
name_rows(
    Agent,
    lambda actor: Agent.objects.filter(workspace=actor.workspace),
    ("team.saved", "members"),
    ("routing.set", "agent"),
)
name_rows(Team, lambda actor: Team.objects.filter(workspace=actor.workspace), ("routing.set", "team"))


@console.page
class AgentsPage(Page):
    route = "agents/"
    name = "agents"
    template_name = "console/agents.html"
    entry = AGENTS

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        model = default_endpoint(self.actor.workspace)
        agents = [(each, [TOOLS.get(tool, tool) for tool in each.tools]) for each in services.agent_list(self.actor)]
        return super().get_context_data(agents=agents, default_model=model and model.label)


@console.page
class TeamsPage(Page):
    route = "teams/"
    name = "teams"
    template_name = "console/teams.html"
    entry = TEAMS

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(teams=services.team_list(self.actor))


@console.page
class AgentPage(Editor):
    route = "agents/<int:pk>/"
    name = "agent"
    entry = AGENTS
    back = "agents"
    noun = "agent"
    test_hint = TRIAL

    def fields(self) -> dict[str, forms.Field]:
        models = [("", "The default"), *((each.pk, each.name) for each in endpoint_list(self.actor))]
        tools = [(name, f"{TOOLS.get(name, name)} ({name})") for name in ToolName.values]
        return {
            "name": name_field(),
            "specialty": forms.CharField(required=False, help_text="What it is good at. A router chooses by this."),
            "prompt": forms.CharField(label="System prompt", widget=forms.Textarea({"rows": 6})),
            "endpoint_id": forms.TypedChoiceField(
                label="Model", choices=models, coerce=int, empty_value=None, required=False
            ),
            "tools": several("Tools", tools, str, "A tool that is not set up is not offered."),
        }

    def stored(self, pk: int) -> dict[str, Any]:
        return vars(services.agent_get(self.actor, pk)) if pk else {"tools": [ToolName.SEARCH_MEMORY]}

    def save(self, pk: int, values: dict[str, Any]) -> None:
        services.agent_save(actor=self.actor, agent_id=pk or None, **values)

    def loss_on_delete(self, pk: int) -> str:
        teams = ", ".join(team.name for team in services.team_list(self.actor).filter(lead=pk))
        chairs = f"It chairs {teams}, whose first member will take over. " if teams else ""
        return f"{chairs}Its prompts and its track record go too, and so does any private channel's route to it."

    def remove(self, pk: int) -> None:
        services.agent_delete(actor=self.actor, agent_id=pk)

    def test(self, pk: int, values: dict[str, Any], question: str) -> dict[str, Any]:
        draft = services.agent_draft(self.actor, pk or None, **values)
        return {"answer": try_out(self.actor, Composition.of_agent(draft), question).as_json()}


@console.page
class TeamPage(Editor):
    route = "teams/<int:pk>/"
    name = "team"
    entry = TEAMS
    back = "teams"
    noun = "team"
    test_hint = TRIAL

    def fields(self) -> dict[str, forms.Field]:
        agents = [(each.pk, each.name) for each in services.agent_list(self.actor)]
        return {
            "name": name_field(),
            "mode": forms.ChoiceField(choices=Team.Mode.choices, help_text=MODES),
            "member_ids": several("Members", agents),
            "lead_id": forms.TypedChoiceField(
                label="Chair",
                choices=[("", "The first member"), *agents],
                coerce=int,
                empty_value=None,
                required=False,
                help_text="Picks the specialist, or writes the verdict.",
            ),
        }

    def stored(self, pk: int) -> dict[str, Any]:
        if not pk:
            return {"mode": Team.Mode.COUNCIL}
        team = services.team_get(self.actor, pk)
        return vars(team) | {"member_ids": [each.pk for each in team.members.all()]}

    def save(self, pk: int, values: dict[str, Any]) -> None:
        services.team_save(actor=self.actor, team_id=pk or None, **values)

    def loss_on_delete(self, pk: int) -> str:
        return "Its agents stay. Its track record goes, and so does any private channel's route to it."

    def remove(self, pk: int) -> None:
        services.team_delete(actor=self.actor, team_id=pk)

    def test(self, pk: int, values: dict[str, Any], question: str) -> dict[str, Any]:
        draft = Composition.of_team(*services.team_draft(self.actor, pk or None, **values))
        return {"answer": try_out(self.actor, draft, question).as_json()}
