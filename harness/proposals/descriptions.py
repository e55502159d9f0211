"""A proposal's change, in the words of the screens where an operator would make it."""

from dataclasses import dataclass
from typing import Any

from harness.models import Proposal, Result
from harness.suites.evaluations import result_list
from memory.access import Actor
from memory.models import Channel
from memory.models.policy import Policy
from research.models import Agent, Prompt, Team

GONE = "(gone)"


@dataclass(frozen=True)
class Description:
    what: str
    before: str
    after: str


def description_of(actor: Actor, proposal: Proposal) -> Description:
    names = Names(actor)
    before, after = (names.value(proposal.key, value) for value in (proposal.old_value, proposal.value))
    return Description(names.key(proposal.key), before, after)


def worsened(actor: Actor, proposal: Proposal) -> list[Result]:
    """Those of the cases that got worse which this actor may see."""
    return list(result_list(actor, proposal.after).filter(case__in=proposal.difference.worse))


class Names:
    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.agents = dict(Agent.objects.visible_to(actor).values_list("pk", "name"))
        self.teams = dict(Team.objects.visible_to(actor).values_list("pk", "name"))

    def key(self, key: str) -> str:
        match key.split(":"):
            case ["routing", "default"]:
                return "Default routing"
            case ["routing", pk]:
                return f"Routing of {Channel.objects.visible_to(self.actor).filter(pk=int(pk)).first() or GONE}"
            case [owner, pk, part]:
                names = self.agents if owner == "agent" else self.teams
                return f"{part.capitalize()} of the {owner} {names.get(int(pk), GONE)}"
        return str(Policy.model_fields[key].title)

    def value(self, key: str, value: Any) -> str:
        match key.split(":"):
            case ["routing", _] if value["agent"] or value["team"]:
                agent = self.agents.get(value["agent"], GONE)
                team = self.teams.get(value["team"], GONE)
                who = f"The agent {agent}" if value["agent"] else f"The team {team}"
                return f"{who}, for {'every question' if value['every_question'] else 'complex questions'}"
            case ["routing", _]:
                return "Lore alone"
            case [_, _, "members"]:
                return ", ".join(sorted(self.agents.get(pk, GONE) for pk in value))
            case [_, pk, "prompt"]:
                prompt = Prompt.objects.filter(agent=int(pk), version=value).first()
                return f"Version {value}: {prompt.text if prompt else GONE}"
            case [_, _, "model"]:
                return f"{value[0]} ({value[1]})" if value else "The default model"
            case [_, _, "mode"]:
                return str(value).capitalize()
        return f"{value:g}"
