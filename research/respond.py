"""Answer a question, whether it came from Slack, the console, REST, MCP or the command line."""

from dataclasses import replace
from datetime import date

from django.db import DatabaseError

from integrations.llm.session import Session
from memory.access import Actor
from memory.errors import InvalidInput, OverLimit
from memory.models import Person
from memory.work.question_queue import question_turn
from research.agents.composition import Composition
from research.models import Route, Run
from research.routes.action import request_approval
from research.routes.agents import answer_by_agents
from research.routes.deep import answer_by_research
from research.routes.simple import answer_simply
from research.routes.summary import answer_with_summary
from research.routing import AskedQuestion, RoutedQuestion, route, route_to
from research.runs.context import RunContext
from research.runs.follow_ups import standalone_question
from research.runs.limits import require_within_limit
from research.runs.live_search import LiveSearch
from research.runs.lookups import Lookups, add_lookup_results
from research.runs.reply import Reply
from research.runs.store import run_record, run_record_unfinished, with_costs
from research.runs.trace import Listener, Stopped, Trace


def respond(
    *,
    actor: Actor,
    question: str,
    as_of: date | None = None,
    deep: bool = False,
    conversation: str = "",
    listener: Listener | None = None,
    may_write: bool = True,
) -> Reply:
    """Route a question, answer it from what the actor may see, and record the run."""
    routed = route(actor, AskedQuestion(question, as_of, deep, conversation))
    return answer_routed(routed, listener=listener, may_write=may_write)


@question_turn()
def answer_routed(
    routed: RoutedQuestion, *, listener: Listener | None = None, live: LiveSearch | None = None, may_write: bool = True
) -> Reply:
    """The second half of `respond`, for a caller that must know the route before the work starts.

    `listener` is called as each phase ends, and may raise `Stopped`. Without `may_write`, no fact is remembered and
    no approval is asked for.
    """
    actor = routed.actor
    context = context_for(routed, integrations_as=actor, payer=actor.person)
    context.trace, context.live = Trace(listener), live
    if actor.asks_from_slack_only:  # a stored run would show the question to REST callers and to a model judge
        return follow_route(context, routed)
    require_within_limit(context.run)
    context.is_recorded = True
    context.may_write = may_write and actor.person is not None and actor.person.is_full_member
    try:
        reply = follow_route(context, routed)
    except (DatabaseError, InvalidInput, OverLimit):
        raise
    except Exception as error:
        run_record_unfinished(context, Run.Outcome.STOPPED if isinstance(error, Stopped) else Run.Outcome.FAILED)
        raise
    run_record(context, reply)
    return reply


@question_turn()
def run_trial(composition: Composition, actor: Actor, question: str, as_of: date | None = None) -> Reply:
    """See how a composition would answer. Apart from what its model calls cost, a trial leaves nothing behind."""
    routed = route_to(composition, actor, AskedQuestion(question, as_of))
    # Other people read a trial's results, so it uses only the integrations that are open to everyone.
    context = context_for(routed, integrations_as=replace(actor, public_only=True), payer=None)
    return follow_route(context, routed)


def context_for(routed: RoutedQuestion, *, integrations_as: Actor, payer: Person | None) -> RunContext:
    """A context that neither records nor writes. Model calls count against the share of the `payer`."""
    actor, composition, run = routed.actor, routed.composition, unsaved_run(routed)
    endpoints = [composition.endpoint_of(None, actor.workspace), *composition.endpoints(actor.workspace)]
    endpoint = next(filter(None, endpoints), None)
    notices = [routed.notice] if routed.notice else []
    return RunContext(
        actor=actor,
        question=standalone_question(run.question, run.follows),
        as_of=run.as_of,
        run=run,
        model=Session(endpoint, person=payer) if endpoint else None,
        lookups=Lookups(integrations_as, run, notices),
        notices=notices,
    )


def unsaved_run(routed: RoutedQuestion) -> Run:
    actor, question, composition = routed.actor, routed.question, routed.composition
    return Run(
        workspace=actor.workspace,
        channel=actor.audience,
        private_to=None if actor.audience else actor.person,
        asker=actor.person,
        door=actor.door,
        question=question.text,
        as_of=question.as_of,
        conversation=question.conversation,
        asked_in=question.asked_in,
        follows=routed.follows,
        kind=routed.kind,
        route=composition.route,
        composition=composition.key(actor.workspace),
        team=composition.team,
        agent=composition.members[0] if composition.members and not composition.mode else None,
    )


def follow_route(context: RunContext, routed: RoutedQuestion) -> Reply:
    if routed.summary:
        reply = answer_with_summary(context, routed.summary)
    elif routed.composition.route == Route.HIGH_CONSEQUENCE:
        reply = request_approval(context)
    else:
        reply = answer_with_lookups(context, routed.composition)
    reply.route = routed.composition.route
    reply.steps = context.trace.phases
    reply.run = with_costs(context)
    reply.shown = list(dict.fromkeys(context.shown))
    reply.notices += dict.fromkeys(context.notices)
    return reply


def answer_with_lookups(context: RunContext, composition: Composition) -> Reply:
    """The workspace's integrations are asked while memory is being read."""
    context.lookups.begin(context.question)
    if composition.members:
        reply = answer_by_agents(context, composition)
    elif composition.route == Route.SIMPLE:
        reply = answer_simply(context)
    else:
        reply = answer_by_research(context)
    add_lookup_results(reply, context.question, context.lookups.results(context.trace))
    return reply
