"""Choose between readers: the model's answer if it may be asked and its claims pass, or else the local one."""

from datetime import date

from integrations.llm.wire import ModelFailed
from memory.armor import instructs
from memory.citations.sources import message_source, statement_source
from memory.models import Fact, Message
from memory.models.exposure import Exposure, exposure_of, exposure_of_channel, exposure_of_question
from research.answering.answer import Answer, Claim
from research.answering.ask import read_locally
from research.answering.evidence import EvidenceBuilder
from research.answering.from_timeline import answer_from
from research.answering.passages import decisions_in, states
from research.questions.intent import Wants, intent_of
from research.reader.answers import NEAREST, answer_of, not_found
from research.reader.rounds import ModelReader, Round
from research.reader.rulings import contradicts, hides_dispute, outranking
from research.runs.context import RunContext

LOCAL = "This is Lore's local answer."
WHO_CAN_ALLOW = "A superuser can allow that on the console's Models page, or with LORE_MODEL_READS_PRIVATE."
RIVAL_HITS = 5
MAY_BE_OUTDATED = "Something later, which the language model may not read, may have changed this."


def obstacle_to_model(context: RunContext) -> str:
    """Why the model that is set cannot be asked this question, if it cannot."""
    assert context.model is not None
    exposure = exposure_of_question(context.actor)
    if exposure == Exposure.SLACK_ONLY:
        return "No language model may read a question from a “Slack only” channel. An operator can change that mark."
    if not context.model.endpoint.may_read(exposure):
        return f"The language model may not read a question that is asked in private. {WHO_CAN_ALLOW}"
    return "The question tries to give the language model instructions." if instructs(context.question) else ""


def best_answer(context: RunContext, builder: EvidenceBuilder) -> Answer:
    return model_answer(context, builder) or read_locally(builder.build())


def model_answer(context: RunContext, builder: EvidenceBuilder, *, is_report: bool = False) -> Answer | None:
    """None where the local reader must answer. `context.notices` then says why, unless no model is set."""
    if context.model is None:
        return None
    if obstacle := obstacle_to_model(context):
        context.notices.append(f"{obstacle} {LOCAL}")
        return None
    today, follows = context.today, context.run.follows
    live = [passage for each in context.lookups.results(context.trace) for passage in each.passages(context.question)]
    question = context.run.question
    earlier = follows.question if follows else ""
    reader = ModelReader(context.model, question, today, earlier, live, is_report)
    try:
        last = reader.read(builder)
    except ModelFailed as error:
        context.notices.append(f"{error} {LOCAL}")
        return None
    finally:
        context.shown += reader.shown
    for step in reader.steps:
        context.trace.ended(*step)
    context.trace.ended("Reading", f"{context.model.endpoint.label} read {len(last.passages)} passages.")
    if not last.is_supported:
        context.notices.append(f"The language model said nothing that the sources bear out. {LOCAL}")
        return None
    if ruled := ruled_answer(last, today):
        return ruled
    answer = answer_of(last)
    if later := later_unread(last, reader.clearance):
        return with_unread(context, builder, answer, later)
    answer.worded_by, answer.evidence = context.model.endpoint.label, last.evidence
    answer.not_found = not_found(last) if is_report else ""
    answer.notices += [*last.evidence.notices, f"Answered by {answer.worded_by}, and checked against the sources."]
    return answer


def ruled_answer(last: Round, today: date) -> Answer | None:
    """The answer that a person decided on, if the model's main claim goes against it.

    A lesser claim that goes against it is dropped. A question about the past is left alone.
    """
    evidence = last.evidence
    intent = intent_of(evidence.question, today)
    if intent.wants != Wants.VALUE or intent.period:
        return None
    decisions = decisions_in(evidence)
    main = [] if last.proposed.status == "unknown" else last.claims[:1]
    lesser = last.claims[len(main) :]
    last.claims = main + [claim for claim in lesser if not any(contradicts(claim, each) for each in decisions)]
    if not main:
        return None
    for decision in [*decisions, *outranking(last.claims[0], evidence.chains)]:
        is_hidden = last.proposed.status != "disputed" and hides_dispute(last.claims[0], decision)
        if is_hidden or decision not in decisions or contradicts(last.claims[0], decision):
            chain = decision.chain
            answer = answer_from(evidence.question, chain, chain.standing, evidence.actor.zone, evidence.before)
            answer.notices.append("A person decided this, which outranks what the language model said.")
            answer.evidence = evidence
            return answer
    return None


def later_unread(last: Round, clearance: Exposure) -> list[Message | Fact]:
    """The messages and facts that the asker may see and the model may not, where they could change the answer."""
    evidence = last.evidence
    main_source = None if last.proposed.status == "unknown" else last.claims[0].passages[0]
    ranked = [hit.message for hit in evidence.hits]
    rank = ranked.index(main_source.message) if main_source and main_source.message in ranked else 0
    near = dict.fromkeys([*ranked[: rank + RIVAL_HITS], *evidence.later])
    rivals = [each for each in near if exposure_of_channel(each.channel) > clearance]
    facts = [
        fact
        for chain in evidence.chains
        for step in chain.standing
        if exposure_of(fact := step.first) > clearance
        if fact.message_id is None or (main_source and states(main_source, chain.facts))
    ]
    return [
        *(fact for fact in facts if main_source is None or fact.said_at > main_source.at),
        *(each for each in rivals if main_source is None or each.at > main_source.at),
    ]


def with_unread(context: RunContext, builder: EvidenceBuilder, answer: Answer, later: list[Message | Fact]) -> Answer:
    """Give the local answer if it comes from what the model could not read. Otherwise give no value as current."""
    context.notices.append(f"The language model may not read some private messages that bear on this. {WHO_CAN_ALLOW}")
    local = read_locally(builder.build())
    sources = [statement_source(each) if isinstance(each, Fact) else message_source(each) for each in later]
    if local.citations and local.citations[0]["permalink"] in {each["permalink"] for each in sources}:
        local.notices.append(LOCAL)
        return local
    claims = [Claim(MAY_BE_OUTDATED), Claim(f"Until then: {answer.lead}", answer.claims[0].sources)]
    return Answer(
        "unknown",
        claims if answer.status != "unknown" else answer.claims,
        nearest=[*sources[:NEAREST], *(answer.citations or answer.nearest)[:NEAREST]],
        facts=[each for each in later if isinstance(each, Fact)],
        messages=[*answer.messages, *(each for each in later if isinstance(each, Message))],
        evidence=local.evidence,
    )
