"""The live tests of the console and of REST. They change nothing, and may be given drafts."""

from integrations.mcp.models import Integration
from memory.access import Actor
from memory.models import Role
from memory.search.query import checked_text
from research.actions.tool_choice import kind_of
from research.agents.composition import Composition, composition_for
from research.agents.services import channel_get
from research.respond import respond
from research.runs.reply import Reply


def try_out(actor: Actor, composition: Composition, question: str) -> Reply:
    """As if asked in public, so that a model which may read nothing private can be tried too."""
    actor.require_role(Role.OPERATOR)
    anyone = Actor(actor.workspace, None, actor.door)
    return respond(actor=anyone, question=question, composition=composition, trial=True)


def destination_of(actor: Actor, question: str, channel_id: int | None) -> tuple[str, str]:
    """The kind of a question, and what routing gives it to. No model is asked."""
    actor.require_role(Role.OPERATOR)
    kind = kind_of(checked_text(question), list(Integration.objects.usable_by(actor).filter(is_read_only=False)))
    composition = composition_for(actor.speaking_in(channel_get(actor, channel_id)) if channel_id else actor, kind)
    return kind, composition.name
