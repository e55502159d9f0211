"""REST routes for agents, teams and routing. All of them take an operator."""

from typing import Any, Self

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from memory.access import Actor
from memory.models import Role
from memory.rest.actors import reader, writer
from memory.rest.fields import Body, Id, RowId, Text
from memory.rest.idempotency import IdempotencyKey, once
from memory.rest.pagination import Page, Paging
from research.agents import services
from research.agents.composition import Composition
from research.models import Team, ToolName
from research.preview import try_out

router = Router(tags=["Agents"])


class AgentIn(Body):
    name: Text
    specialty: Text = ""
    prompt: str
    endpoint_id: RowId | None = Field(None, description="Null for the default model")
    tools: list[ToolName] = [ToolName.SEARCH_MEMORY]


class AgentOut(AgentIn):
    model_config = ConfigDict(from_attributes=True)

    id: int
    prompt_version: int


class TeamIn(Body):
    name: Text
    mode: Team.Mode = Team.Mode.COUNCIL
    member_ids: list[RowId]
    lead_id: RowId | None = Field(
        None, description="Picks the specialist or writes the verdict; null for the first member"
    )


class TeamOut(TeamIn):
    id: int

    @classmethod
    def of(cls, team: Team) -> Self:
        members = [each.pk for each in team.members.all()]
        return cls(id=team.pk, name=team.name, mode=Team.Mode(team.mode), member_ids=members, lead_id=team.lead_id)


class Destination(Body):
    model_config = ConfigDict(from_attributes=True)

    channel_id: RowId | None = Field(None, description="Null for the workspace's default")
    agent_id: RowId | None = None
    team_id: RowId | None = None
    every_question: bool = Field(False, description="Not only the complex ones")


class TestQuestion(Body):
    question: str


class TestAnswer(BaseModel):
    ok: bool = Field(description="Whether an agent gave the answer")
    output: str
    notices: list[str]
    steps: list[dict[str, Any]]


def operator(actor: Actor) -> Actor:
    actor.require_role(Role.OPERATOR)
    return actor


def tested(actor: Actor, composition: Composition, question: str) -> TestAnswer:
    reply = try_out(actor, composition, question)
    steps = [each.as_json() for each in reply.steps]
    return TestAnswer(
        ok=reply.route == composition.route and bool(reply.worded_by),
        output=reply.text,
        notices=reply.notices,
        steps=steps,
    )


@router.get("/agents", response=Page[AgentOut])
def list_agents(request: HttpRequest, paging: Query[Paging]) -> Page[AgentOut]:
    """The workspace's agents, which start as those that Lore ships."""
    return paging.page(services.agent_list(operator(reader(request))), AgentOut.model_validate)


@router.post("/agents", response={201: AgentOut})
def create_agent(request: HttpRequest, body: AgentIn, key: IdempotencyKey = None) -> Status[AgentOut]:
    """It answers once it is routed to, or is on a team that is."""
    actor = operator(writer(request))
    (pk,) = once(request, key, body, lambda: [services.agent_save(actor=actor, **dict(body))])
    return Status(201, AgentOut.model_validate(services.agent_get(actor, int(pk))))


@router.get("/agents/{id}", response=AgentOut)
def get_agent(request: HttpRequest, id: Id) -> AgentOut:
    """One agent."""
    return AgentOut.model_validate(services.agent_get(operator(reader(request)), id))


@router.put("/agents/{id}", response=AgentOut)
def update_agent(request: HttpRequest, id: Id, body: AgentIn) -> AgentOut:
    """A new prompt gets a new version."""
    return AgentOut.model_validate(services.agent_save(actor=writer(request), agent_id=id, **dict(body)))


@router.delete("/agents/{id}", response={204: None})
def delete_agent(request: HttpRequest, id: Id) -> Status[None]:
    """Refused while it is on a team or is routed to."""
    services.agent_delete(actor=writer(request), agent_id=id)
    return Status(204, None)


@router.post("/agents/{id}/test", response=TestAnswer)
def test_agent(request: HttpRequest, id: Id, body: TestQuestion) -> TestAnswer:
    """Have it answer from public text. Nothing is saved or done."""
    actor = operator(writer(request))
    return tested(actor, Composition.of_agent(services.agent_get(actor, id)), body.question)


@router.get("/teams", response=Page[TeamOut])
def list_teams(request: HttpRequest, paging: Query[Paging]) -> Page[TeamOut]:
    """The workspace's teams of agents."""
    return paging.page(services.team_list(operator(reader(request))), TeamOut.of)


@router.post("/teams", response={201: TeamOut})
def create_team(request: HttpRequest, body: TeamIn, key: IdempotencyKey = None) -> Status[TeamOut]:
    """It answers once it is routed to."""
    actor = operator(writer(request))
    (pk,) = once(request, key, body, lambda: [services.team_save(actor=actor, **dict(body))])
    return Status(201, TeamOut.of(services.team_get(actor, int(pk))))


@router.get("/teams/{id}", response=TeamOut)
def get_team(request: HttpRequest, id: Id) -> TeamOut:
    """One team."""
    return TeamOut.of(services.team_get(operator(reader(request)), id))


@router.put("/teams/{id}", response=TeamOut)
def update_team(request: HttpRequest, id: Id, body: TeamIn) -> TeamOut:
    """Replace its settings."""
    return TeamOut.of(services.team_save(actor=writer(request), team_id=id, **dict(body)))


@router.delete("/teams/{id}", response={204: None})
def delete_team(request: HttpRequest, id: Id) -> Status[None]:
    """Refused while it is routed to."""
    services.team_delete(actor=writer(request), team_id=id)
    return Status(204, None)


@router.post("/teams/{id}/test", response=TestAnswer)
def test_team(request: HttpRequest, id: Id, body: TestQuestion) -> TestAnswer:
    """Have it answer from public text. Nothing is saved or done."""
    actor = operator(writer(request))
    return tested(actor, Composition.of_team(services.team_get(actor, id)), body.question)


@router.get("/routing", response=Page[Destination])
def list_routing(request: HttpRequest, paging: Query[Paging]) -> Page[Destination]:
    """Who answers where. The workspace's default comes first."""
    return paging.page(services.routing_list(operator(reader(request))), Destination.model_validate)


@router.put("/routing", response=Destination)
def set_routing(request: HttpRequest, body: Destination) -> Destination:
    """Replace a channel's routing, or the workspace's. With neither agent nor team, Lore answers alone."""
    return Destination.model_validate(services.routing_set(actor=writer(request), **dict(body)))


@router.delete("/routing/{channel_id}", response={204: None})
def clear_routing(request: HttpRequest, channel_id: Id) -> Status[None]:
    """The channel follows the workspace's default again."""
    services.routing_clear(actor=writer(request), channel_id=channel_id)
    return Status(204, None)
