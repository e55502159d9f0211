"""The changes worth trying. Each alters one key of the set-up, and earlier values are tried before new ones."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.utils import timezone

from harness.models import Case, Evaluation, Proposal
from harness.setups import (
    SETTINGS,
    Setup,
    SetupPreview,
    has_model,
    model_value,
    reaches_agents,
    routing_key,
    routing_value,
)
from integrations.llm.models import Endpoint
from memory.errors import NotFound
from memory.models import Channel, Workspace
from memory.models.policy import defaults
from research.agents.services import MAX_MEMBERS
from research.models import Agent, Prompt, Route, Team
from research.questions.kinds import kind_of

Change = tuple[str, Any]
QuestionGroup = tuple[int | None, Route]
"""A channel, and a kind of question."""

MAX_CANDIDATES = 30
EARLIER_SETUPS = 20
EARLIER_PROMPTS = 3
REFUSED_FOR = timedelta(days=30)
THRESHOLD_STEPS = (-1, 1, -2.5, 2.5)
HIGHEST_THRESHOLD = 20
BREADTHS = (2.0, 0.5)
PARTS = ("mode", "members", "prompt", "model")


def candidates_for(workspace: Workspace, setup: Setup, cases: list[Case]) -> list[Change]:
    groups = {(case.channel_id, kind_of(case.question)) for case in cases}
    rejected = recently_refused(workspace, setup)
    ideas = [*earlier_values(workspace, setup), *other_settings(setup), *other_agents(workspace, setup, groups)]
    found: list[Change] = []
    for key, value in ideas:
        is_new = setup.get(key, value) != value and (key, value) not in found
        was_refused = any(each.key == key and (key in SETTINGS or each.value == value) for each in rejected)
        if not is_new or was_refused:
            continue
        if key in SETTINGS or (has_model(setup) and changes_any_answer(workspace, setup, key, value, groups)):
            found.append((key, value))
    return found[:MAX_CANDIDATES]


def recently_refused(workspace: Workspace, setup: Setup) -> list[Proposal]:
    """The proposals that were rejected or rolled back lately, and whose key has not changed since."""
    refused = Proposal.objects.filter(
        workspace=workspace,
        status__in=[Proposal.Status.REJECTED, Proposal.Status.ROLLED_BACK],
        decided_at__gt=timezone.now() - REFUSED_FOR,
    )
    return [each for each in refused.select_related("finding") if setup.get(each.key) == each.old_value]


def in_force(workspace: Workspace, setup: Setup) -> list[Proposal]:
    accepted = Proposal.objects.filter(workspace=workspace, status=Proposal.Status.ACCEPTED).select_related("finding")
    return [each for each in accepted.order_by("-decided_at") if setup.get(each.key, object()) == each.value]


def earlier_values(workspace: Workspace, setup: Setup) -> Iterator[Change]:
    """What an accepted proposal replaced, then what was set or tried in recent evaluations."""
    yield from ((each.key, each.old_value) for each in in_force(workspace, setup))
    history = Evaluation.objects.filter(workspace=workspace).exclude(suite=None).exclude(setup=setup)
    for earlier in history.order_by("-pk").values_list("setup", flat=True)[:EARLIER_SETUPS]:
        for key, value in earlier.items():
            if key in SETTINGS or key.startswith("routing:") or (":" in key and key.endswith(PARTS)):
                yield key, value


def other_settings(setup: Setup) -> Iterator[Change]:
    yield from ((name, float(defaults()[name])) for name in SETTINGS)
    thresholds = (round(setup["answer_threshold"] + step, 2) for step in THRESHOLD_STEPS)
    yield from (("answer_threshold", each) for each in thresholds if abs(each) <= HIGHEST_THRESHOLD)
    yield from (("search_breadth", each) for each in BREADTHS)


def other_agents(workspace: Workspace, setup: Setup, groups: set[QuestionGroup]) -> Iterator[Change]:
    agents = Agent.objects.filter(workspace=workspace)
    teams = Team.objects.filter(workspace=workspace)
    models = [None, *map(model_value, Endpoint.objects.filter(workspace=workspace, is_default=False).order_by("name"))]
    for agent in agents:
        versions = Prompt.objects.filter(agent=agent).order_by("-version").values_list("version", flat=True)
        yield from ((f"agent:{agent.pk}:prompt", version) for version in versions[: EARLIER_PROMPTS + 1])
        yield from ((f"agent:{agent.pk}:model", model) for model in models)
    for key in sorted({routing_key(setup, channel) for channel, _ in groups}):
        every = setup[key]["every_question"]
        yield key, routing_value(setup[key]["agent"], setup[key]["team"], not every)
        yield key, routing_value()
        yield from ((key, routing_value(agent=agent.pk, every_question=every)) for agent in agents)
        yield from ((key, routing_value(team=team.pk, every_question=every)) for team in teams)
    for team in teams:
        yield from ((f"team:{team.pk}:mode", mode) for mode in (Team.Mode.ROUTER.value, Team.Mode.COUNCIL.value))
        members = set(setup.get(f"team:{team.pk}:members", []))
        lineups = (sorted(members ^ {agent.pk}) for agent in agents)
        yield from ((f"team:{team.pk}:members", each) for each in lineups if 0 < len(each) <= MAX_MEMBERS)


def changes_any_answer(workspace: Workspace, setup: Setup, key: str, value: Any, groups: set[QuestionGroup]) -> bool:
    """Whether any of the cases would be answered differently, and any operator could make the change."""
    part, name, *_ = key.split(":")
    if part == "routing" and name.isdigit() and Channel.objects.filter(pk=int(name), is_private=True).exists():
        return False
    changed = setup | {key: value}
    routed = [
        (channel, kind)
        for channel, kind in groups
        if any(reaches_agents(each[routing_key(each, channel)], kind) for each in (setup, changed))
    ]
    try:
        before, after = (
            [answerers(SetupPreview(workspace, each), group) for group in routed] for each in (setup, changed)
        )
    except NotFound:  # it names an agent or an endpoint that is gone
        return False
    return before != after


def answerers(preview: SetupPreview, group: QuestionGroup) -> object:
    composition = preview.composition(*group)
    return composition.key(preview.workspace), [
        agent.endpoint and agent.endpoint.name for agent in composition.everyone
    ]
