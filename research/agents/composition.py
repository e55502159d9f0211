"""What answers a question: a route, and on the complex route an agent or a team, with their models and prompts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from django.conf import settings
from django.db.models import F, Q
from django.utils.module_loading import import_string

from integrations.llm.endpoints import default_endpoint
from integrations.llm.models import Endpoint
from memory.access import Actor
from memory.models import Workspace
from research.agents.defaults import default_routing
from research.models import Agent, Route, Routing, Team


@dataclass(frozen=True)
class Composition:
    """Its rows need not be saved, so a change can be tried before it is made."""

    route: Route
    members: tuple[Agent, ...] = ()
    mode: str = ""
    """A team's mode. Empty for one agent alone."""
    lead: Agent | None = None
    """The team's chair, who picks the specialist or writes the verdict."""
    team: Team | None = None
    endpoint: Endpoint | None = None
    """Overrides the workspace's default model."""

    @classmethod
    def of_agent(cls, agent: Agent) -> Self:
        return cls(Route.COMPLEX, (agent,))

    @classmethod
    def of_team(cls, team: Team, members: Iterable[Agent] | None = None) -> Self:
        members = team.members.select_related("endpoint") if members is None else members
        return cls(Route.COMPLEX, tuple(sorted(members, key=str)), team.mode, team.lead, team)

    @classmethod
    def of_routing(cls, routing: Routing) -> Self:
        if routing.agent:
            return cls.of_agent(routing.agent)
        return cls.of_team(routing.team) if routing.team else cls(Route.RESEARCH)

    def candidates(self) -> list[Self]:
        """What an `auto` team may be: its members as a router, as a council, and each alone."""
        together = [replace(self, mode=mode) for mode in (Team.Mode.ROUTER, Team.Mode.COUNCIL)]
        alone = [replace(self, members=(each,), mode="", lead=None) for each in self.members]
        return together + alone if len(self.members) > 1 else alone

    def key(self, workspace: Workspace) -> str:
        """Names it in runs and track records, as in `router: analyst v2 on gpt-5, skeptic v1 on gpt-5`.

        A team's name is no part of it: the same agents in the same mode share one record.
        """
        default = self.endpoint or default_endpoint(workspace)
        if not self.members:
            return f"{self.route}{model_suffix(default)}"
        participants = [
            f"{each.name} v{each.prompt_version}{model_suffix(each.endpoint or default)}" for each in self.everyone
        ]
        led = f"; led by {participants.pop()}" if self.lead else ""
        return f"{self.mode or 'agent'}: {', '.join(participants)}{led}"

    def endpoint_of(self, agent: Agent | None, workspace: Workspace) -> Endpoint | None:
        return (agent.endpoint if agent else None) or self.endpoint or default_endpoint(workspace)

    def endpoints(self, workspace: Workspace) -> list[Endpoint]:
        """The model endpoints of its members, where they have one."""
        return [*filter(None, (self.endpoint_of(each, workspace) for each in self.members))]

    def models(self, workspace: Workspace) -> str:
        return ", ".join(dict.fromkeys(each.label for each in self.endpoints(workspace)))

    @property
    def name(self) -> str:
        if self.members:
            return f"the team {self.team}" if self.team else f"the agent {self.members[0]}"
        return "the approval gate" if self.route == Route.HIGH_CONSEQUENCE else f"the {self.route} route"

    @property
    def everyone(self) -> list[Agent]:
        return [*self.members, *filter(None, [self.lead])]


def model_suffix(endpoint: Endpoint | None) -> str:
    return f" on {endpoint.label}" if endpoint else ""


def routing_for(actor: Actor) -> Routing:
    """The routing of the channel where the question was asked, or else the workspace's default."""
    routings = Routing.objects.filter(Q(channel=actor.audience) | Q(channel=None), workspace=actor.workspace)
    nearest = routings.select_related("agent__endpoint", "team__lead").order_by(F("channel").asc(nulls_last=True))
    return nearest.first() or default_routing(actor.workspace)


def composition_for(actor: Actor, kind: Route) -> Composition:
    if kind == Route.HIGH_CONSEQUENCE:
        return Composition(kind)
    routing = routing_for(actor)
    if kind == Route.COMPLEX or (routing.every_question and (routing.agent or routing.team)):
        return Composition.of_routing(routing)
    return Composition(kind)


def council_for(actor: Actor) -> Composition | None:
    """Who advises on a request to act: the team that answers here if it is a council, and otherwise any council."""
    team = routing_for(actor).team
    if not team or team.mode != Team.Mode.COUNCIL:
        team = Team.objects.filter(workspace=actor.workspace, mode=Team.Mode.COUNCIL).first()
    return Composition.of_team(team) if team and actor.workspace.policy.research else None


def resolve_auto_team(composition: Composition, workspace: Workspace, kind: Route) -> Composition:
    """For an `auto` team, the candidate with the best record for this kind of question.

    `LORE_COMPOSITION_CHOOSER` names a function of `(workspace, kind, candidates)` that returns one of the candidates.
    """
    if composition.mode != Team.Mode.AUTO:
        return composition
    candidates = composition.candidates()
    chooser = settings.LORE_COMPOSITION_CHOOSER
    return import_string(chooser)(workspace, kind, candidates) if chooser else candidates[0]
