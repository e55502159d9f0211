"""A set-up is everything that an operator can choose about answering, as one flat JSON object.

    answer_threshold, search_breadth   as in the workspace's policy
    model                              [name, model] of the default endpoint, or None
    routing:default, routing:CHANNEL   {"agent", "team", "every_question"}
    team:ID:mode, :members, :lead
    agent:ID:prompt, :model, :tools    a prompt's version, and [name, model] of an endpoint or None
    route                              only in a trial: the route that every question takes

A replay reads the set-up and not the tables, so it can try a change that has not been made.
"""

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

from harness.track_record import best_of
from integrations.llm.endpoints import FROM_SETTINGS, configured_endpoint, default_endpoint
from integrations.llm.models import Endpoint
from memory.access import Actor
from memory.errors import NotFound
from memory.models import Workspace
from research.agents.composition import Composition
from research.models import Agent, Prompt, Route, Routing, Team

Setup = dict[str, Any]
SETTINGS = ("answer_threshold", "search_breadth")
DEFAULT_ROUTING = "routing:default"


def endpoint_named(workspace: Workspace, name: str) -> Endpoint | None:
    if name == FROM_SETTINGS:
        return configured_endpoint(workspace)
    return Endpoint.objects.filter(workspace=workspace, name=name).first()


def model_value(endpoint: Endpoint | None) -> list[str] | None:
    return [endpoint.name, endpoint.label] if endpoint else None


def routing_value(agent: int | None = None, team: int | None = None, every_question: bool = False) -> Setup:
    return {"agent": agent, "team": team, "every_question": every_question and bool(agent or team)}


def current_setup(workspace: Workspace) -> Setup:
    workspace = Workspace.objects.get(pk=workspace.pk)
    setup: Setup = {name: float(getattr(workspace.policy, name)) for name in SETTINGS}
    setup["model"] = model_value(default_endpoint(workspace))
    for each in Routing.objects.filter(workspace=workspace):
        setup[f"routing:{each.channel_id or 'default'}"] = routing_value(
            each.agent_id, each.team_id, each.every_question
        )
    for team in Team.objects.filter(workspace=workspace).prefetch_related("members"):
        parts: Setup = {
            "mode": team.mode,
            "members": sorted(each.pk for each in team.members.all()),
            "lead": team.lead_id,
        }
        setup |= {f"team:{team.pk}:{part}": value for part, value in parts.items()}
    for agent in Agent.objects.filter(workspace=workspace).select_related("endpoint"):
        parts = {"prompt": agent.prompt_version, "model": model_value(agent.endpoint), "tools": agent.tools}
        setup |= {f"agent:{agent.pk}:{part}": value for part, value in parts.items()}
    return setup


def has_model(setup: Setup) -> bool:
    """With no language model, agents take no part."""
    return any(value for key, value in setup.items() if key.endswith("model"))


def routing_key(setup: Setup, channel_id: int | None) -> str:
    return key if (key := f"routing:{channel_id}") in setup else DEFAULT_ROUTING


def reaches_agents(routing: Setup, kind: Route) -> bool:
    is_routed = kind == Route.COMPLEX or (routing["every_question"] and kind != Route.HIGH_CONSEQUENCE)
    return is_routed and bool(routing["agent"] or routing["team"])


class SetupPreview:
    """A workspace as it would be under a set-up. Nothing of it is saved. Raises `NotFound` for a part that is gone."""

    def __init__(self, workspace: Workspace, setup: Setup) -> None:
        self.setup = setup
        self.workspace = copy(workspace)
        self.workspace.choices = workspace.choices | {name: setup[name] for name in SETTINGS}
        if not has_model(setup):
            self.workspace.choices["language_models"] = False

    def actor(self, actor: Actor) -> Actor:
        return replace(actor, workspace=self.workspace)

    def composition(self, channel_id: int | None, kind: Route) -> Composition:
        routing = self.setup[routing_key(self.setup, channel_id)]
        if "route" in self.setup or not reaches_agents(routing, kind):
            route = Route(self.setup.get("route", Route.RESEARCH if kind == Route.COMPLEX else kind))
            return Composition(route, endpoint=self.default_endpoint)
        chosen = self.team(routing["team"]) if routing["team"] else Composition.of_agent(self.agent(routing["agent"]))
        chosen = replace(chosen, endpoint=self.default_endpoint)
        # Exploring would only add noise to a comparison.
        return best_of(self.workspace, kind, chosen.candidates()) if chosen.mode == Team.Mode.AUTO else chosen

    @cached_property
    def default_endpoint(self) -> Endpoint | None:
        return self.endpoint(self.setup["model"])

    def endpoint(self, value: list[str] | None) -> Endpoint | None:
        if value is None:
            return None
        if endpoint := endpoint_named(self.workspace, value[0]):
            return endpoint
        raise NotFound(f"The model endpoint {value[0]} is gone.")

    def agent(self, pk: int) -> Agent:
        prompts = Prompt.objects.filter(agent=pk, agent__workspace=self.workspace).select_related("agent")
        if (prompt := prompts.filter(version=self.setup.get(f"agent:{pk}:prompt", 0)).first()) is None:
            raise NotFound("One of its agents is gone.")
        agent = prompt.agent
        agent.prompt = prompt.text
        agent.prompt_version = prompt.version
        agent.tools = self.setup[f"agent:{pk}:tools"]
        agent.workspace = self.workspace
        agent.endpoint = self.endpoint(self.setup[f"agent:{pk}:model"])
        return agent

    def team(self, pk: int) -> Composition:
        if (team := Team.objects.filter(workspace=self.workspace, pk=pk).first()) is None:
            raise NotFound("Its team is gone.")
        team.mode, lead = self.setup[f"team:{pk}:mode"], self.setup[f"team:{pk}:lead"]
        team.lead = self.agent(lead) if lead else None
        return Composition.of_team(team, map(self.agent, self.setup[f"team:{pk}:members"]))
