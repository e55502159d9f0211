"""What every workspace starts with. Operators may change or delete any of it."""

from typing import Any

from django.db import transaction
from django.dispatch import receiver

from memory.models import Workspace
from memory.signals import workspace_opened
from memory.work.locks import lock_until_commit
from research.models import Agent, Routing, Team, ToolName

MEMORY = [ToolName.SEARCH_MEMORY]
LIVE = [ToolName.GET_MCP_ARTIFACT]
WEB = [ToolName.SEARCH_INTERNET, ToolName.FETCH_URL]
AGENTS = {
    "analyst": (
        "Weighs options, costs and trade-offs",
        "You weigh options for this team. Find what it has decided, what each option costs and what limits it. "
        "Prefer the current decision to an older one, and end with one clear recommendation.",
        [*MEMORY, *LIVE, ToolName.REMEMBER_FACT],
    ),
    "historian": (
        "Knows what was decided, when, by whom and why",
        "You keep this team's history. Find whether the matter has come up before, what was tried, why it changed "
        "and who owns it now. Point out where a plan would undo an earlier decision.",
        MEMORY,
    ),
    "skeptic": (
        "Finds risks, objections and missing evidence",
        "You look for what could go wrong. Search for objections, incidents, freezes and open disputes. Say what "
        "cannot be undone and what should be checked first. Where the evidence shows no risk, say so.",
        [*MEMORY, *LIVE],
    ),
    "scout": (
        "Looks things up in tickets, code and on the web",
        "You find what lies outside the team's chat. Look in its other systems first and on the web second, and "
        "say where what you find differs from what the team believes.",
        [*MEMORY, *LIVE, *WEB],
    ),
}
TEAMS = {
    "council": (Team.Mode.COUNCIL, ["analyst", "historian", "skeptic"]),
    "specialists": (Team.Mode.ROUTER, list(AGENTS)),
}


@receiver(workspace_opened)
def on_workspace(*, workspace: Workspace, **_: Any) -> None:
    default_routing(workspace)


def default_routing(workspace: Workspace) -> Routing:
    """The default is never deleted, so a workspace without one is new, and gets the shipped agents."""
    default = Routing.objects.filter(workspace=workspace, channel=None).select_related("agent", "team")
    if routing := default.first():
        return routing
    with transaction.atomic():
        lock_until_commit(f"shipped agents:{workspace.pk}")
        return default.first() or Routing.objects.create(workspace=workspace, team=ship(workspace)["council"])


def ship(workspace: Workspace) -> dict[str, Team]:
    agents, teams = {}, {}
    for name, (specialty, prompt, tools) in AGENTS.items():
        agents[name] = Agent.objects.create(
            workspace=workspace, name=name, specialty=specialty, prompt=prompt, tools=tools
        )
        agents[name].prompts.create(version=1, text=prompt)
    for name, (mode, members) in TEAMS.items():
        teams[name] = Team.objects.create(workspace=workspace, name=name, mode=mode)
        teams[name].members.set(agents[each] for each in members)
    return teams
