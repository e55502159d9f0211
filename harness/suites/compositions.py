"""Read a set-up as people write one: `route=research`, `model=none`, `agent=analyst,prompt=2`."""

from pydantic import ValidationError

from harness.setups import DEFAULT_ROUTING, SETTINGS, Setup, current_setup, endpoint_named, model_value, routing_value
from integrations.llm.endpoints import FROM_SETTINGS, known_endpoints
from memory.access import Actor
from memory.errors import InvalidInput
from memory.models import Workspace
from memory.models.policy import Policy
from memory.screening.redact import clean
from research.agents.services import agent_list, team_list
from research.models import Agent, Route, Team

CURRENT = "current"
LONGEST = 200
# In the order in which they are applied.
PARTS = ("route", "agent", "team", "mode", "prompt", "model", *SETTINGS)
FORM = f"Write `{CURRENT}`, or NAME=VALUE pairs joined by commas, with names from: {', '.join(PARTS)}."


def setup_written_as(workspace: Workspace, text: str) -> tuple[str, Setup]:
    """Its label, and the current set-up with those changes."""
    if len(text) > LONGEST:
        raise InvalidInput(f"A set-up holds at most {LONGEST} characters.")
    setup = current_setup(workspace)
    text = clean(text).strip()
    pairs = [] if text in ("", CURRENT) else [[word.strip() for word in each.split("=")] for each in text.split(",")]
    given = {pair[0]: pair[1] for pair in pairs if len(pair) == 2 and pair[0] in PARTS and pair[1]}
    if len(given) < len(pairs):
        raise InvalidInput(f"{text!r} is not a set-up. {FORM}")
    if len(given.keys() & {"route", "agent", "team"}) > 1:
        raise InvalidInput("A set-up has one of route, agent and team.")
    for part, owner in (("mode", "team"), ("prompt", "agent")):
        if part in given and owner not in given:
            raise InvalidInput(f"Name the {owner} whose {part} that is, as in {owner}=NAME,{part}={given[part]}.")
    setup = with_answerer(workspace, setup, given) | settings_in(workspace, given)
    if "model" in given:
        setup = with_model(workspace, setup, given["model"])
    return ",".join(f"{part}={given[part]}" for part in PARTS if part in given) or CURRENT, setup


def examples_for(actor: Actor) -> list[str]:
    endpoints = ["settings" if each.name == FROM_SETTINGS else each.name for each in known_endpoints(actor)]
    with_models = [f"model={name}" for name in ("none", *endpoints)]
    with_models += [*(f"agent={each}" for each in agent_list(actor)), *(f"team={each}" for each in team_list(actor))]
    return [CURRENT, "route=research", "answer_threshold=1", "search_breadth=2", *(with_models if endpoints else [])]


def one_of(what: str, name: str, known: list[str]) -> str:
    if name not in known:
        raise InvalidInput(f"There is no {what} {name!r}. Choose from: {', '.join(known)}.")
    return name


def with_answerer(workspace: Workspace, setup: Setup, given: dict[str, str]) -> Setup:
    """A named route, agent or team takes every question."""
    unrouted = {key: value for key, value in setup.items() if not key.startswith("routing:")}
    if "route" in given:
        return setup | {"route": one_of("route", given["route"], [Route.SIMPLE, Route.RESEARCH])}
    if "agent" in given:
        agents = {each.name: each for each in Agent.objects.filter(workspace=workspace)}
        agent = agents[one_of("agent", given["agent"], list(agents))]
        versions = [str(each.version) for each in agent.prompts.all()]
        version = one_of("prompt version", given.get("prompt", str(agent.prompt_version)), versions)
        routing = routing_value(agent=agent.pk, every_question=True)
        return unrouted | {DEFAULT_ROUTING: routing, f"agent:{agent.pk}:prompt": int(version)}
    if "team" in given:
        teams = {each.name: each for each in Team.objects.filter(workspace=workspace)}
        team = teams[one_of("team", given["team"], list(teams))]
        mode = one_of("mode", given.get("mode", team.mode), Team.Mode.values)
        return unrouted | {
            DEFAULT_ROUTING: routing_value(team=team.pk, every_question=True),
            f"team:{team.pk}:mode": mode,
        }
    return setup


def settings_in(workspace: Workspace, given: dict[str, str]) -> Setup:
    names = [name for name in SETTINGS if name in given]
    try:
        policy = Policy.model_validate(dict(workspace.policy) | {name: given[name] for name in names})
    except ValidationError as error:
        raise InvalidInput(f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.") from None
    return {name: getattr(policy, name) for name in names}


def with_model(workspace: Workspace, setup: Setup, name: str) -> Setup:
    """Every agent then uses it too."""
    setup = setup | {key: None for key in setup if key.endswith(":model")}
    if name == "none":
        return setup | {"model": None}
    if not workspace.policy.language_models:
        raise InvalidInput("Language models are switched off in this workspace's settings.")
    if (endpoint := endpoint_named(workspace, FROM_SETTINGS if name == "settings" else name)) is None:
        raise InvalidInput(f"There is no model endpoint {name!r}. Name one from the Models page, `settings` or `none`.")
    return setup | {"model": model_value(endpoint)}
