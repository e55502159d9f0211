"""Let an operator test an agent, a team or the routing, saved or not. These tests change nothing."""

from memory.access import Actor
from memory.models import Role
from memory.search.query import checked_text
from research.agents.composition import Composition, composition_for
from research.agents.services import channel_get
from research.respond import run_trial
from research.routing import kind_for
from research.runs.reply import Reply


def try_out(actor: Actor, composition: Composition, question: str) -> Reply:
    """As if asked in public, so that a model which may read nothing private can be tried too."""
    actor.require_role(Role.OPERATOR)
    anyone = Actor(actor.workspace, None, actor.door)
    return run_trial(composition, anyone, question)


def destination_of(actor: Actor, question: str, channel_id: int | None) -> tuple[str, str]:
    """The kind of a question, and what routing gives it to. No model is asked."""
    actor.require_role(Role.OPERATOR)
    kind = kind_for(actor, checked_text(question))
    composition = composition_for(actor.speaking_in(channel_get(actor, channel_id)) if channel_id else actor, kind)
    return kind, composition.name
