"""The one way in for a question, whichever door it came through."""

from dataclasses import replace
from datetime import date

from django.db import DatabaseError

from integrations.llm.session import Session
from memory.access import Actor
from memory.errors import InvalidInput, OverLimit
from memory.models import Channel
from memory.screening.redact import clean, screen
from memory.search.query import checked_text
from research.actions.tool_choice import kind_of
from research.agents.composition import Composition, composition_for, settled
from research.models import Route, Run
from research.routes.action import gate
from research.routes.agents import by_agents, obstacle, without_agents
from research.routes.deep import research
from research.routes.simple import climb
from research.routes.summary import catch_up, request_for
from research.runs.context import Asking
from research.runs.follow_ups import standing_alone
from research.runs.limits import require_allowance
from research.runs.live_search import LiveSearch
from research.runs.lookups import Lookups, merge
from research.runs.reply import Reply
from research.runs.store import run_record, run_record_unfinished, with_costs
from research.runs.trace import Listener, Stopped, Trace

LONGEST_CONVERSATION_NAME = 200


def respond(
    *,
    actor: Actor,
    question: str,
    as_of: date | None = None,
    deep: bool = False,
    conversation: str = "",
    asked_in: str = "",
    here: Channel | None = None,
    listener: Listener | None = None,
    live: LiveSearch | None = None,
    composition: Composition | None = None,
    trial: bool = False,
    may_write: bool = True,
) -> Reply:
    """Answer a question from what the actor may see, and record the run.

    Questions that share a `conversation` follow on from each other: in Slack it is `CHANNEL_ID/thread_ts`, and
    elsewhere any name. `asked_in` is the Slack message that asked, as `CHANNEL_ID/ts`; erasing it erases the run.
    `here` is the channel that a request for a summary means when it names none.
    `listener` hears each phase as it ends, and may raise `Stopped`.

    `composition` takes the place of routing, though a request to act still goes to the gate. A `trial` has no effect
    beyond what its model calls cost: `reply.run` is not saved. Without `may_write` it is saved, but no fact is
    remembered and no approval is asked for.
    """
    if len(conversation) > LONGEST_CONVERSATION_NAME:
        raise InvalidInput(f"A conversation's name holds at most {LONGEST_CONVERSATION_NAME} characters.")
    run = Run(
        workspace=actor.workspace,
        channel=actor.audience,
        private_to=None if actor.audience else actor.person,
        asker=actor.person,
        door=actor.door,
        conversation=clean(conversation),
        asked_in=asked_in,
        question=screen(checked_text(question)),
        as_of=as_of,
    )
    if not trial:
        require_allowance(run)
    question = standing_alone(actor, run)
    notices: list[str] = []
    lookups = Lookups(replace(actor, public_only=trial), run, notices)  # others read a trial's results
    run.kind = kind = kind_of(run.question, lookups.writers)
    request = None
    if composition is None and not deep and kind != Route.HIGH_CONSEQUENCE:
        found = (
            request_for(actor, each, as_of, conversation, here) for each in dict.fromkeys([run.question, question])
        )
        if request := next(filter(None, found), None):
            run.kind, composition = Route.SIMPLE, Composition(Route.SIMPLE)
    if composition is None or kind == Route.HIGH_CONSEQUENCE:
        composition = composition_for(actor, Route.RESEARCH if deep and kind == Route.SIMPLE else kind)
    if is_held_back := composition.route in (Route.RESEARCH, Route.COMPLEX) and not actor.workspace.policy.research:
        composition = Composition(Route.SIMPLE)
    composition = settled(composition, actor.workspace, kind)
    if composition.members and (cause := obstacle(actor, question, composition)):
        composition = Composition(without_agents(kind), endpoint=composition.endpoint)
        notices.append(f"{cause}, so it took the {composition.route} route and no agent took part.")
    run.route = route = composition.route
    run.composition, run.team = composition.key(actor.workspace), composition.team
    run.agent = composition.members[0] if composition.members and not composition.mode else None
    endpoints = [composition.endpoint_of(None, actor.workspace), *composition.endpoints(actor.workspace)]
    model = next((Session(each, person=None if trial else actor.person) for each in endpoints if each), None)
    may_write = may_write and not trial and actor.person is not None and actor.person.is_full_member
    asking = Asking(actor, question, as_of, run, Trace(listener), model, live, lookups, notices, may_write, trial)
    try:
        reply = catch_up(asking, request) if request else answered(asking, composition)
    except (DatabaseError, InvalidInput, OverLimit):
        raise
    except Exception as error:
        if not trial:
            run_record_unfinished(asking, Run.Outcome.STOPPED if isinstance(error, Stopped) else Run.Outcome.FAILED)
        raise
    if is_held_back:
        reply.notices.append("Research is switched off in this workspace, so this is the short answer.")
    reply.route, reply.steps, reply.run = route, asking.trace.phases, with_costs(asking)
    reply.shown = list(dict.fromkeys(asking.shown))
    reply.notices += dict.fromkeys(asking.notices)
    if not trial:
        run_record(asking, reply)
    return reply


def answered(asking: Asking, composition: Composition) -> Reply:
    if composition.route == Route.HIGH_CONSEQUENCE:
        return gate(asking)
    asking.lookups.begin(asking.question)
    if composition.members:
        reply = by_agents(asking, composition)
    else:
        reply = climb(asking) if composition.route == Route.SIMPLE else research(asking)
    merge(reply, asking.question, asking.lookups.results(asking.trace))
    return reply
