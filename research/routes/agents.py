"""The complex route: an agent or a team answers, and code builds the reply from what passed the checks."""

from collections.abc import Iterable
from dataclasses import replace

from approvals.display import summary_of
from approvals.gate import Action, Briefing, approval_request
from approvals.models import Approval
from memory.access import Actor
from memory.armor import instructs
from memory.citations.sources import Source
from memory.conversations.transcript import Passage
from memory.models.exposure import Exposure, exposure_of_question
from memory.timeline.chain import Status
from research.agents.composition import Composition
from research.agents.evidence import SharedEvidence
from research.agents.positions import Position
from research.agents.teams import Sitting, Verdict
from research.answering.answer import Claim, shortened
from research.answering.from_timeline import answer_from, messages_of
from research.answering.passages import states
from research.models import Route
from research.reports.graph import graph_of
from research.reports.report import Report
from research.reports.sections import ANSWER, counted, write_timeline
from research.routes.deep import research
from research.routes.simple import climb
from research.runs.context import Asking
from research.runs.reply import Reply

DISSENT = "Dissent"


def obstacle(actor: Actor, question: str, composition: Composition) -> str:
    """Why its agents cannot take this question, if they cannot."""
    if not (endpoints := composition.endpoints(actor.workspace)):
        return "No language model is set"
    if not any(each.may_read(exposure_of_question(actor)) for each in endpoints):
        return "The language model may not read a question that was asked here"
    return "The question tries to give the model instructions" if instructs(question) else ""


def without_agents(kind: str) -> Route:
    return Route.SIMPLE if kind == Route.SIMPLE else Route.RESEARCH


def by_agents(asking: Asking, composition: Composition) -> Reply:
    evidence = SharedEvidence(asking.actor, asking.as_of, asking.run.asked_in)
    verdict = Sitting(asking, composition, evidence, opening_evidence(asking, evidence)).verdict()
    if verdict:
        reply = reply_from(asking, composition, verdict, evidence)
    else:
        asking.notices.append("No agent gave an answer that the sources bear out. This is Lore's local answer.")
        local = climb if without_agents(asking.run.kind) == Route.SIMPLE else research
        reply = local(replace(asking, model=None))
    if evidence.wanted:
        reply.approval = ask_approval(asking, evidence.wanted, verdict, evidence)
        reply.notices.append(f"An agent asked to call {evidence.wanted.name}. {summary_of(reply.approval)}")
    return reply


def opening_evidence(asking: Asking, evidence: SharedEvidence) -> list[Passage]:
    items = evidence.look_up(asking.question)
    asking.trace.ended("Evidence", f"Found {counted(len(items), 'passage')} in memory.")
    for each in asking.lookups.results(asking.trace):
        items += evidence.add(each.passages(asking.question))
    return items


def ask_approval(asking: Asking, action: Action, verdict: Verdict | None, evidence: SharedEvidence) -> Approval:
    actor, briefing = asking.actor, Briefing()
    if verdict and (actor.audience or all(each.exposure == Exposure.PUBLIC for each in evidence.passages)):
        sources = sources_in([verdict.position, *verdict.dissent])
        briefing = Briefing(advice_of(verdict), sources, evidence.messages, evidence.facts)
    request = asking.run.question
    return approval_request(
        actor=actor, request=request, action=action, briefing=briefing, asked_in=asking.run.asked_in
    )


def advice_of(verdict: Verdict) -> list[str]:
    return [f"Advice: {' '.join(verdict.position.lines)}", *(f"Dissent from {said(each)}" for each in verdict.dissent)]


def reply_from(asking: Asking, composition: Composition, verdict: Verdict, evidence: SharedEvidence) -> Reply:
    ruling, zone = verdict.position, asking.actor.zone
    positions = [ruling, *verdict.dissent]
    cited = [passage for each in [ruling, *verdict.members] for passage in each.cited]
    bearing = (chain for chain in evidence.chains if any(states(each, chain.facts) for each in cited))
    chains = list({chain.facts[0].pk: chain for chain in bearing}.values())
    facts = [fact for chain in chains for fact in chain.facts]
    disputes = [
        answer_from("", chain, chain.standing, zone, None)
        for chain in chains
        if any(step.status == Status.DISPUTED for step in chain.standing)
    ]
    report = Report(shortened(asking.question, 150), graph=graph_of(chains))
    if ruling.advice:
        report.add(ANSWER, f"Advice: {ruling.advice}", sources_in([ruling]))
    for reason in ruling.reasons:
        report.add(ANSWER, reason.text, reason.sources)
    for each in verdict.dissent:
        report.add(DISSENT, said(each), sources_in([each]))
    for each in verdict.members:
        if each not in verdict.dissent:
            report.add("In agreement", said(each), sources_in([each]))
    write_timeline(report, chains, zone)
    lead = " ".join(
        [*dict.fromkeys(each.headline for each in disputes), *(line.text for line in report.sections[ANSWER])]
    )
    reply = Reply(
        status="disputed" if disputes else "answered",
        claims=[
            Claim(lead, sources_in([ruling])),
            *(Claim(f"Dissent from {said(each)}", sources_in([each])) for each in verdict.dissent),
        ],
        citations=sources_in(positions),
        facts=facts,
        messages=[*(each.message for each in cited if each.message), *messages_of(facts)],
        report=report,
        worded_by=composition.models(asking.actor.workspace),
    )
    reply.notices.append(f"Answered by {composition.name} on {reply.worded_by}, and checked against the sources.")
    return reply


def said(position: Position) -> str:
    return f"{position.agent}: {' '.join(position.lines)}"


def sources_in(positions: Iterable[Position]) -> list[Source]:
    sources = (source for each in positions for reason in each.reasons for source in reason.sources)
    return list({(each["permalink"], each["text"]): each for each in sources}.values())
