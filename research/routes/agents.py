"""The complex route: an agent or a team answers, and code builds the reply from what passed the checks."""

from collections.abc import Iterable
from dataclasses import replace

from approvals.display import summary_of
from approvals.gate import Action, Briefing, approval_request
from approvals.models import Approval
from memory.citations.sources import Source
from memory.conversations.transcript import Passage
from memory.models.exposure import Exposure
from memory.text.numbers import count_with_noun
from memory.timeline.chain import Status
from research.agents.composition import Composition
from research.agents.evidence import SharedEvidence
from research.agents.positions import Position
from research.agents.teams import TeamRun, Verdict
from research.answering.answer import Claim, shortened
from research.answering.from_timeline import answer_from, messages_of
from research.answering.passages import states
from research.models import Route
from research.reports.graph import graph_of
from research.reports.report import Report
from research.reports.sections import ANSWER, write_timeline
from research.routes.deep import answer_by_research
from research.routes.simple import answer_simply
from research.routing import route_without_agents
from research.runs.context import RunContext
from research.runs.reply import Reply

DISSENT = "Dissent"


def answer_by_agents(context: RunContext, composition: Composition) -> Reply:
    evidence = SharedEvidence(context.actor, context.as_of, context.run.asked_in)
    verdict = TeamRun(context, composition, evidence, opening_evidence(context, evidence)).verdict()
    if verdict:
        reply = reply_from(context, composition, verdict, evidence)
    else:
        context.notices.append("No agent gave an answer that the sources bear out. This is Lore's local answer.")
        fallback = answer_simply if route_without_agents(context.run.kind) == Route.SIMPLE else answer_by_research
        reply = fallback(replace(context, model=None))
    if evidence.requested_action:
        reply.approval = ask_approval(context, evidence.requested_action, verdict, evidence)
        reply.notices.append(f"An agent asked to call {evidence.requested_action.name}. {summary_of(reply.approval)}")
    return reply


def opening_evidence(context: RunContext, evidence: SharedEvidence) -> list[Passage]:
    items = evidence.look_up(context.question)
    context.trace.ended("Evidence", f"Found {count_with_noun(len(items), 'passage')} in memory.")
    for each in context.lookups.results(context.trace):
        items += evidence.add(each.passages(context.question))
    return items


def ask_approval(context: RunContext, action: Action, verdict: Verdict | None, evidence: SharedEvidence) -> Approval:
    actor = context.actor
    briefing = Briefing()
    if verdict and (actor.audience or all(each.exposure == Exposure.PUBLIC for each in evidence.passages)):
        sources = sources_in([verdict.position, *verdict.dissent])
        briefing = Briefing(advice_of(verdict), sources, evidence.messages, evidence.facts)
    request = context.run.question
    return approval_request(
        actor=actor, request=request, action=action, briefing=briefing, asked_in=context.run.asked_in
    )


def advice_of(verdict: Verdict) -> list[str]:
    return [
        f"Advice: {' '.join(verdict.position.lines)}",
        *(f"Dissent from {position_text(each)}" for each in verdict.dissent),
    ]


def reply_from(context: RunContext, composition: Composition, verdict: Verdict, evidence: SharedEvidence) -> Reply:
    winner, zone = verdict.position, context.actor.zone
    positions = [winner, *verdict.dissent]
    cited = [passage for each in [winner, *verdict.members] for passage in each.cited]
    cited_chains = (chain for chain in evidence.chains if any(states(each, chain.facts) for each in cited))
    chains = list({chain.facts[0].pk: chain for chain in cited_chains}.values())
    facts = [fact for chain in chains for fact in chain.facts]
    disputes = [
        answer_from("", chain, chain.standing, zone, None)
        for chain in chains
        if any(step.status == Status.DISPUTED for step in chain.standing)
    ]
    report = Report(shortened(context.question, 150), graph=graph_of(chains))
    if winner.advice:
        report.add(ANSWER, f"Advice: {winner.advice}", sources_in([winner]))
    for reason in winner.reasons:
        report.add(ANSWER, reason.text, reason.sources)
    for each in verdict.dissent:
        report.add(DISSENT, position_text(each), sources_in([each]))
    for each in verdict.members:
        if each not in verdict.dissent:
            report.add("In agreement", position_text(each), sources_in([each]))
    write_timeline(report, chains, zone)
    headline = " ".join(
        [*dict.fromkeys(each.headline for each in disputes), *(line.text for line in report.sections[ANSWER])]
    )
    reply = Reply(
        status="disputed" if disputes else "answered",
        claims=[
            Claim(headline, sources_in([winner])),
            *(Claim(f"Dissent from {position_text(each)}", sources_in([each])) for each in verdict.dissent),
        ],
        citations=sources_in(positions),
        facts=facts,
        messages=[*(each.message for each in cited if each.message), *messages_of(facts)],
        report=report,
        worded_by=composition.models(context.actor.workspace),
    )
    reply.notices.append(f"Answered by {composition.name} on {reply.worded_by}, and checked against the sources.")
    return reply


def position_text(position: Position) -> str:
    return f"{position.agent}: {' '.join(position.lines)}"


def sources_in(positions: Iterable[Position]) -> list[Source]:
    sources = (source for each in positions for reason in each.reasons for source in reason.sources)
    return list({(each["permalink"], each["text"]): each for each in sources}.values())
