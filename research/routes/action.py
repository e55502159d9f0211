"""The route of a request to act: a council advises, and the request waits for a person's approval."""

from dataclasses import replace

from approvals.approvers import approvers_of
from approvals.display import summary_of
from approvals.gate import Action, Briefing, approval_request
from memory.conversations.transcript import Passage
from memory.text.terms import index_terms, query_terms
from memory.timeline.chain import Chain
from research.actions.tool_choice import action_for
from research.agents.composition import council_for
from research.agents.evidence import SharedEvidence
from research.agents.teams import TeamRun, Verdict
from research.answering.answer import Claim
from research.answering.passages import states
from research.routes.agents import advice_of, opening_evidence, sources_in
from research.routes.simple import answer_simply
from research.routing import obstacle_to_agents
from research.runs.context import RunContext
from research.runs.lookups import Lookups
from research.runs.reply import Reply

MAX_SOURCES = 4
MAX_NAMED = 8


def request_approval(context: RunContext) -> Reply:
    if not context.may_write:
        return decline(context)
    action = action_for(context, context.lookups.writers)
    context.trace.ended("Action", f"It would call {action.name}." if action.name else "No tool can carry this out.")
    briefing = briefing_on(context)
    approval = approval_request(
        actor=context.actor,
        request=context.run.question,
        action=action,
        briefing=briefing,
        asked_in=context.run.asked_in,
    )
    lines = [summary_of(approval), what_would_run(action), *briefing.advice]
    if approval.is_open:
        names = ", ".join(each.name for each in approvers_of(approval)[:MAX_NAMED])
        lines.append(
            f"Who can approve it: {names}." if names else "Nobody can approve it. Ask an operator to name approvers."
        )
    return Reply(
        status="answered",
        claims=list(map(Claim, lines)),
        citations=briefing.sources,
        facts=list(briefing.facts),
        messages=list(briefing.messages),
        approval=approval,
    )


def what_would_run(action: Action) -> str:
    if action.name:
        return f"Once approved, Lore calls {action.name}."
    return "Lore has no tool that can carry it out, so approving only records the decision."


def briefing_on(context: RunContext) -> Briefing:
    """The advice and sources for the approvers. For a private request it uses nothing that only the asker may see."""
    actor = replace(context.actor, public_only=context.actor.audience is None)
    advising = replace(context, actor=actor, may_write=False, lookups=Lookups(actor, context.run, context.notices))
    advising.lookups.begin(context.question)
    evidence = SharedEvidence(actor, None, context.run.asked_in)
    opening = opening_evidence(advising, evidence)
    verdict: Verdict | None = None
    council = council_for(actor)
    cause = obstacle_to_agents(actor, context.question, council) if council else "This workspace has no council in use"
    if council and not cause:
        context.run.team = council.team
        cause = "No agent gave advice that the sources bear out"
        verdict = TeamRun(advising, council, evidence, opening).verdict()
    context.lookups.used |= advising.lookups.used
    cited = sources_in([verdict.position, *verdict.dissent]) if verdict else []
    related = [each.source for each in opening[::-1] if is_relevant(context.question, each, evidence.chains)]
    sources = list({each["permalink"]: each for each in [*cited, *related]}.values())[: max(MAX_SOURCES, len(cited))]
    advice = advice_of(verdict) if verdict else [f"{cause}, so there is no advice."]
    return Briefing(advice, sources, evidence.messages, evidence.facts)


def is_relevant(request: str, passage: Passage, chains: list[Chain]) -> bool:
    """A search always finds something, and an approver should not have to read the nearest small talk."""
    asked = set(query_terms(request))
    shared = asked & set(index_terms(passage.source["text"]))
    steps = [step for chain in chains for step in chain.steps if states(passage, step.facts)]
    is_on_its_subject = any(shared & set(index_terms(step.first.subject)) for step in steps)
    is_replaced = steps and all(step.successor for step in steps)
    return not is_replaced and len(shared) >= (1 if len(asked) <= 2 or is_on_its_subject else 2)


def decline(context: RunContext) -> Reply:
    """Answer without acting, since what is known may still help whoever does it."""
    reply = answer_simply(replace(context, model=None))
    reply.notices.append(
        "That reads as a request to act, and Lore has done nothing. To have it approved, a full member asks in Slack, "
        "in the console, with --as, or over REST with the write scope."
    )
    return reply
