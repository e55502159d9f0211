"""The high-consequence route: a council advises, and the request waits for a person."""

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
from research.agents.teams import Sitting, Verdict
from research.answering.answer import Claim
from research.answering.passages import states
from research.routes.agents import advice_of, obstacle, opening_evidence, sources_in
from research.routes.simple import climb
from research.runs.context import Asking
from research.runs.lookups import Lookups
from research.runs.reply import Reply

MOST_SOURCES = 4
MOST_NAMED = 8


def gate(asking: Asking) -> Reply:
    if not asking.may_write:
        return decline(asking)
    action = action_for(asking, asking.lookups.writers)
    asking.trace.ended("Action", f"It would call {action.name}." if action.name else "No tool can carry this out.")
    briefing = briefing_on(asking)
    approval = approval_request(
        actor=asking.actor, request=asking.run.question, action=action, briefing=briefing, asked_in=asking.run.asked_in
    )
    lines = [summary_of(approval), what_would_run(action), *briefing.advice]
    if approval.is_open:
        names = ", ".join(each.name for each in approvers_of(approval)[:MOST_NAMED])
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


def briefing_on(asking: Asking) -> Briefing:
    """Approvers read it, so for a private request it draws on nothing that only the asker may see."""
    actor = replace(asking.actor, public_only=asking.actor.audience is None)
    advising = replace(asking, actor=actor, may_write=False, lookups=Lookups(actor, asking.run, asking.notices))
    advising.lookups.begin(asking.question)
    evidence = SharedEvidence(actor, None, asking.run.asked_in)
    opening = opening_evidence(advising, evidence)
    verdict: Verdict | None = None
    if (council := council_for(actor)) is None:
        cause = "This workspace has no council in use"
    elif not (cause := obstacle(actor, asking.question, council)):
        asking.run.team, cause = council.team, "No agent gave advice that the sources bear out"
        verdict = Sitting(advising, council, evidence, opening).verdict()
    asking.lookups.used |= advising.lookups.used
    cited = sources_in([verdict.position, *verdict.dissent]) if verdict else []
    related = [each.source for each in opening[::-1] if bears_on(asking.question, each, evidence.chains)]
    sources = list({each["permalink"]: each for each in [*cited, *related]}.values())[: max(MOST_SOURCES, len(cited))]
    advice = advice_of(verdict) if verdict else [f"{cause}, so there is no advice."]
    return Briefing(advice, sources, evidence.messages, evidence.facts)


def bears_on(request: str, passage: Passage, chains: list[Chain]) -> bool:
    """A search always finds something, and an approver should not have to read the nearest small talk."""
    asked = set(query_terms(request))
    shared = asked & set(index_terms(passage.source["text"]))
    steps = [step for chain in chains for step in chain.steps if states(passage, step.facts)]
    is_on_its_subject = any(shared & set(index_terms(step.first.subject)) for step in steps)
    is_replaced = steps and all(step.successor for step in steps)
    return not is_replaced and len(shared) >= (1 if len(asked) <= 2 or is_on_its_subject else 2)


def decline(asking: Asking) -> Reply:
    """What is known may still help whoever does it."""
    reply = climb(replace(asking, model=None))
    reply.notices.append(
        "That reads as a request to act, and Lore has done nothing. To have it approved, a full member asks in Slack, "
        "in the console, with --as, or over REST with the write scope."
    )
    return reply
