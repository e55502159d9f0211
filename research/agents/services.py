"""The reads and writes by which operators set up agents, teams and routing. An argument left out keeps its value."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Max, QuerySet

from integrations.llm.endpoints import endpoint_get
from memory.access import Actor
from memory.audit import State, audit_change, state_of
from memory.errors import InvalidInput, NotFound
from memory.models import Channel, Role
from memory.screening.redact import clean, screen
from memory.work.locks import lock_until_commit
from research.models import Agent, Routing, Team

LONGEST_PROMPT = 8000
MAX_MEMBERS = 5
AUDITED: dict[type, tuple[str, ...]] = {
    Agent: ("name", "specialty", "prompt_version", "endpoint", "tools"),
    Team: ("name", "mode", "members", "lead"),
    Routing: ("agent", "team", "every_question"),
}


class AgentValues(TypedDict, total=False):
    name: str
    specialty: str
    prompt: str
    endpoint_id: int | None
    tools: Sequence[str]


class TeamValues(TypedDict, total=False):
    name: str
    mode: str
    member_ids: Sequence[int]
    lead_id: int | None


def agent_list(actor: Actor) -> QuerySet[Agent]:
    return Agent.objects.visible_to(actor).select_related("endpoint")


def team_list(actor: Actor) -> QuerySet[Team]:
    return Team.objects.visible_to(actor).select_related("lead").prefetch_related("members")


def routing_list(actor: Actor) -> QuerySet[Routing]:
    routings = Routing.objects.visible_to(actor).select_related("channel", "agent", "team")
    return routings.order_by(F("channel__name").asc(nulls_first=True), "pk")


def agent_get(actor: Actor, agent_id: int) -> Agent:
    if agent := agent_list(actor).filter(pk=agent_id).first():
        return agent
    raise NotFound("There is no such agent.")


def team_get(actor: Actor, team_id: int) -> Team:
    if team := team_list(actor).filter(pk=team_id).first():
        return team
    raise NotFound("There is no such team.")


def begin_change(actor: Actor) -> None:
    actor.require_role(Role.OPERATOR)
    lock_until_commit(f"agents:{actor.workspace.pk}")


def audited(row: Agent | Team | Routing | None) -> State:
    return state_of(row, *AUDITED[type(row)]) if row else {}


def validate(row: Agent | Team) -> None:
    try:
        row.clean_fields()
    except ValidationError as error:
        raise InvalidInput.of_fields(error) from None


def require_free_name(row: Agent | Team, rows: QuerySet[Agent] | QuerySet[Team]) -> None:
    if rows.filter(name=row.name).exclude(pk=row.pk).exists():
        raise InvalidInput(f"Another {row._meta.verbose_name} is already called {row.name}.")


def agent_draft(actor: Actor, agent_id: int | None = None, **values: Unpack[AgentValues]) -> Agent:
    """The agent as it would be with these values, checked and not saved. It can be tried in a `Composition`."""
    actor.require_role(Role.OPERATOR)
    agent = agent_get(actor, agent_id) if agent_id is not None else Agent(workspace=actor.workspace)
    if len(prompt := values.get("prompt", agent.prompt)) > LONGEST_PROMPT:
        raise InvalidInput(f"A system prompt holds at most {LONGEST_PROMPT:,} characters.")
    agent.name = values.get("name", agent.name)
    agent.prompt = screen(prompt).replace("\r\n", "\n").strip()
    agent.specialty = " ".join(clean(values.get("specialty", agent.specialty)).split())
    agent.tools = list(dict.fromkeys(values.get("tools", agent.tools)))
    endpoint_id = values.get("endpoint_id", agent.endpoint_id)
    agent.endpoint = None if endpoint_id is None else endpoint_get(actor, endpoint_id)
    validate(agent)
    known = agent.prompts.filter(text=agent.prompt).first() if agent.pk else None
    agent.prompt_version = known.version if known else 0
    return agent


@transaction.atomic
def agent_save(*, actor: Actor, agent_id: int | None = None, **values: Unpack[AgentValues]) -> Agent:
    begin_change(actor)
    agent = agent_draft(actor, agent_id, **values)
    before = audited(agent_list(actor).filter(pk=agent.pk).first())
    require_free_name(agent, agent_list(actor))
    agent.save()
    if not agent.prompt_version:
        agent.prompt_version = agent.prompts.aggregate(last=Max("version", default=0))["last"] + 1
        agent.prompts.create(version=agent.prompt_version, text=agent.prompt)
        agent.save(update_fields=["prompt_version"])
    audit_change(actor=actor, event="agent.saved", target=agent, before=before, after=audited(agent))
    return agent


@transaction.atomic
def agent_delete(*, actor: Actor, agent_id: int) -> None:
    begin_change(actor)
    agent = agent_get(actor, agent_id)
    if team := agent.teams.first():
        raise InvalidInput(f"Take {agent.name} off the team {team.name} first.")
    delete_unless_routed(actor, agent, "agent.deleted")


def team_draft(actor: Actor, team_id: int | None = None, **values: Unpack[TeamValues]) -> tuple[Team, list[Agent]]:
    """The team and its members as they would be with these values, checked and not saved."""
    actor.require_role(Role.OPERATOR)
    team = team_get(actor, team_id) if team_id is not None else Team(workspace=actor.workspace)
    member_ids = set(values.get("member_ids", [each.pk for each in team.members.all()] if team.pk else []))
    if not 1 <= len(member_ids) <= MAX_MEMBERS:
        raise InvalidInput(f"A team has from 1 to {MAX_MEMBERS} members.")
    team.name, team.mode = values.get("name", team.name), values.get("mode", team.mode)
    lead_id = values.get("lead_id", team.lead_id)
    team.lead = None if lead_id is None else agent_get(actor, lead_id)
    validate(team)
    return team, [agent_get(actor, pk) for pk in member_ids]


@transaction.atomic
def team_save(*, actor: Actor, team_id: int | None = None, **values: Unpack[TeamValues]) -> Team:
    begin_change(actor)
    team, members = team_draft(actor, team_id, **values)
    require_free_name(team, team_list(actor))
    before = audited(team_list(actor).filter(pk=team.pk).first())
    team.save()
    team.members.set(members)
    audit_change(actor=actor, event="team.saved", target=team, before=before, after=audited(team))
    return team


@transaction.atomic
def team_delete(*, actor: Actor, team_id: int) -> None:
    begin_change(actor)
    delete_unless_routed(actor, team_get(actor, team_id), "team.deleted")


def delete_unless_routed(actor: Actor, row: Agent | Team, event: str) -> None:
    if row.routings.filter(pk__in=routing_list(actor)).exists():
        raise InvalidInput(f"Questions are routed to {row.name}. Change that under Routing first.")
    row.routings.all().delete()  # of private channels, which nobody could otherwise be asked to change
    audit_change(actor=actor, event=event, target=row, before=audited(row), after={})
    row.delete()


def channel_get(actor: Actor, channel_id: int) -> Channel:
    if channel := Channel.objects.visible_to(actor).filter(pk=channel_id).first():
        return channel
    raise NotFound("There is no such channel.")


@transaction.atomic
def routing_set(
    *,
    actor: Actor,
    channel_id: int | None = None,
    agent_id: int | None = None,
    team_id: int | None = None,
    every_question: bool = False,
) -> Routing:
    """Replaces the whole of a channel's routing or, with no channel, the workspace's default."""
    begin_change(actor)
    if agent_id is not None and team_id is not None:
        raise InvalidInput("Route to an agent or to a team, not to both.")
    before = audited(routing_list(actor).filter(channel=channel_id).first())
    routing, _ = Routing.objects.update_or_create(
        workspace=actor.workspace,
        channel=None if channel_id is None else channel_get(actor, channel_id),
        defaults={
            "agent": None if agent_id is None else agent_get(actor, agent_id),
            "team": None if team_id is None else team_get(actor, team_id),
            "every_question": every_question,
        },
    )
    audit_change(actor=actor, event="routing.set", target=routing, before=before, after=audited(routing))
    return routing


@transaction.atomic
def routing_clear(*, actor: Actor, channel_id: int) -> None:
    """The channel follows the workspace's default again."""
    begin_change(actor)
    if routing := routing_list(actor).filter(channel=channel_get(actor, channel_id)).first():
        audit_change(actor=actor, event="routing.cleared", target=routing, before=audited(routing), after={})
        routing.delete()
