"""Make the summary that a request asks for, as an `Answer`."""

from collections import Counter
from datetime import date, datetime

from integrations.llm.session import Session
from integrations.llm.wire import ModelFailed
from memory.access import Actor
from memory.citations.sources import message_source, sources_of
from memory.models import Message
from memory.models.exposure import exposure_of_channel
from memory.text.numbers import count_with_noun
from research.answering.answer import Answer, Claim
from research.questions.periods import day_words, period_words
from research.questions.summary_request import SummaryKind, SummaryRequest
from research.reader.best_answer import WHO_CAN_ALLOW
from research.summaries.by_model import ModelSummariser
from research.summaries.by_rules import RuleSummariser
from research.summaries.lines import Line, Section, fact_lines, worth_listing
from research.summaries.material import Material, material_for, start_of, talk_in
from research.summaries.topics import Topic, activity

MAX_LINES = {
    Section.SOUNDS_SETTLED: 10,
    Section.PROMISED: 10,
    Section.DECISIONS: 16,
    Section.TASKS: 15,
    Section.TOPICS: 7,
    Section.POINTS: 9,
}
MAX_OTHER_LINES = 5
RIVAL_HITS = 10
QUOTED = "These are quotations, chosen with no language model."


def summarise(
    actor: Actor,
    request: SummaryRequest,
    *,
    today: date,
    before: datetime | None = None,
    since: datetime | None = None,
    model: Session | None = None,
    question: str = "",
) -> Answer:
    if request.obstacle:
        return Answer("unknown", [Claim(request.obstacle)])
    material = material_for(actor, request, today, before, since)
    is_empty = not (material.said or material.views or material.commitments)
    if model is None or is_empty or request.kind == SummaryKind.OVERDUE:
        return answer_of(material, quoted_lines(material, material.evidence.conversations))
    summariser = ModelSummariser(model, material, question)
    if lines := written_lines(summariser):
        answer = answer_of(material, lines)
    else:
        answer = answer_of(
            material, [] if summariser.stages else quoted_lines(material, material.evidence.conversations)
        )
    answer.shown = summariser.shown
    if summariser.stages:
        answer.worded_by = model.endpoint.label
        stages = f" in {summariser.stages} stages" if summariser.stages > 1 else ""
        answer.notices.append(f"Written by {answer.worded_by}{stages}, and checked against the sources.")
    return answer


def written_lines(summariser: ModelSummariser) -> list[Line]:
    """The model's lines, with quotations from whatever it could not read. It adds notices that say what that was."""
    material, evidence = summariser.material, summariser.material.evidence
    rivals = [hit.message for hit in evidence.hits[:RIVAL_HITS]] or evidence.messages
    is_unreadable = [exposure_of_channel(each.channel) > summariser.clearance for each in rivals]
    if any(is_unreadable):
        material.notices.append(f"The language model may not read some of this, so that is quoted. {WHO_CAN_ALLOW}")
        if material.request.topic or all(is_unreadable):
            return []
    try:
        lines = summariser.lines()
    except ModelFailed as error:
        material.notices.append(f"{error} {QUOTED}")
        return []
    if summariser.refused:
        material.notices.append(
            f"Left out {count_with_noun(summariser.refused, 'line')} that the sources did not bear out."
        )
    unread = [talk for talk in evidence.conversations if summariser.read.isdisjoint(talk)]
    if material.request.topic or not (skipped := set(material.said) & set(evidence.messages) - summariser.read):
        return lines
    if not any(is_unreadable):
        count = f"{len(skipped):,} of the {len(material.said):,} messages"
        material.notices.append(f"The language model did not read {count}. Ask about a shorter period for those.")
    return lines + [line for line in quoted_lines(material, unread) if line.messages]


def quoted_lines(material: Material, conversations: list[list[Message]]) -> list[Line]:
    summariser = RuleSummariser(material, conversations)
    today = material.today
    match material.request.kind:
        case SummaryKind.THREAD:
            return summariser.thread() if conversations else []
        case SummaryKind.CHANGES:
            return summariser.decisions() + summariser.facts()
        case SummaryKind.OPEN if material.request.topic:
            on_topic = [talk for talk in conversations if not material.relevance.keys().isdisjoint(talk)]
            return RuleSummariser(material, on_topic).open_items()
        case SummaryKind.OPEN:
            return summariser.open_items()
        case SummaryKind.OVERDUE:
            late = (view for view in material.commitments if view.fact.due_on and view.fact.due_on < today)
            return fact_lines(material.actor, list(worth_listing(late)), Section.TASKS)
        case SummaryKind.STATUS:
            return Topic(material).status()
        case SummaryKind.EXPERTS:
            return Topic(material).experts()
        case SummaryKind.ACTIVITY:
            return activity(material, conversations)
        case _:
            return summariser.period()


def answer_of(material: Material, lines: list[Line]) -> Answer:
    if not lines:
        nearest = [hit.message for hit in material.evidence.hits[:3]]
        claims = [Claim(nothing_in(material))]
        sources = list(map(message_source, nearest))
        return Answer("unknown", claims, nearest=sources, notices=material.notices, messages=nearest)
    shown, left_out = within_limits(lines)
    more = " and ".join(f"{count} under “{section}”" for section, count in left_out.items())
    notices = [*material.notices, *([f"Left out for length: {more}. Ask about less to see more."] if more else [])]
    claims = [
        Claim(with_day_and_channel(line, material), line.sources, line.section, next(iter(line.facts), None))
        for line in shown
    ]
    is_direct = shown[0].section in (Section.OUTCOME, Section.NOW)
    return Answer(
        "answered",
        [Claim(title_of(material)), *claims],
        citations=list({source["permalink"]: source for line in shown for source in line.sources}.values()),
        history=sources_of(fact for line in shown for fact in line.facts[1:]),
        notices=notices,
        summary=claims[0].text if is_direct else "",
        facts=[fact for line in shown for fact in line.facts],
        messages=[message for line in shown for message in line.messages],
    )


def within_limits(lines: list[Line]) -> tuple[list[Line], Counter[Section]]:
    """The lines that fit, by section, and how many of each section were left out. Minor discussions are not counted."""
    shown: list[Line] = []
    left_out: Counter[Section] = Counter()
    for section in Section:
        own = list({line.text: line for line in lines if line.section == section}.values())
        most = MAX_LINES.get(section, MAX_OTHER_LINES)
        shown += own[:most]
        if own[most:] and section != Section.TOPICS:
            left_out[section] = len(own[most:])
    return shown, left_out


def with_day_and_channel(line: Line, material: Material) -> str:
    """With its day and its channel, where the title does not give them."""
    zone, request = material.actor.zone, material.request
    days = {each.at.astimezone(zone).date() for each in material.said} | {line.at.astimezone(zone).date()}
    is_one_day = len(days) == 1 and (
        request.thread or (material.period and material.period.first == material.period.last)
    )
    channel = line.sources[0].get("channel") if len(request.channels) != 1 and not request.thread else None
    day = "" if is_one_day else day_words(line.at.astimezone(zone).date(), material.today)
    where = ", ".join(filter(None, [channel and f"#{channel}", day]))
    return f"{line.text} ({where})" if where and line.section != Section.PEOPLE else line.text


def location_of(material: Material) -> str:
    request = material.request
    if request.thread:
        return f" in this thread of #{request.thread.channel.name}"
    return f" in {' and '.join(f'#{each.name}' for each in request.channels)}" if request.channels else ""


def scope_of(material: Material) -> str:
    request = material.request
    whose = f" for {' or '.join(each.name for each in request.people)}" if request.people else ""
    topic = f" on {request.topic}" if request.topic and request.kind == SummaryKind.OPEN else ""
    is_timeless = material.period is None or (
        request.kind in (SummaryKind.OPEN, SummaryKind.OVERDUE) and not request.period
    )
    when = f" {period_words(material.period)}" if material.period and not is_timeless else ""
    return f"{'' if request.kind == SummaryKind.ACTIVITY else whose}{topic}{location_of(material)}{when}"


def title_of(material: Material) -> str:
    request = material.request
    scope = scope_of(material)
    said = material.said
    people = len({each.author_id for each in said})
    size = f"{count_with_noun(len(said), 'message')} from {people} {'person' if people == 1 else 'people'}"
    who = " or ".join(each.name for each in request.people)
    return {
        SummaryKind.CHANGES: f"What was decided or changed{scope}",
        SummaryKind.OPEN: f"Open items{scope}, with no word in Slack that they are done",
        SummaryKind.OVERDUE: f"Overdue{scope}",
        SummaryKind.STATUS: f"The status of {request.topic}{scope}",
        SummaryKind.EXPERTS: f"Who knows about {request.topic}{scope}",
        SummaryKind.ACTIVITY: f"What {who} worked on{scope}",
    }.get(request.kind, f"Summary of {size}{scope}")


def nothing_in(material: Material) -> str:
    request = material.request
    scope = scope_of(material)
    period = material.period
    if request.kind in (SummaryKind.STATUS, SummaryKind.EXPERTS):
        return f"I found no discussion of {request.topic}{scope}."
    if request.kind in (SummaryKind.OPEN, SummaryKind.OVERDUE):
        return f"I know of no {'open' if request.kind == SummaryKind.OPEN else 'overdue'} items{scope}."
    if request.kind == SummaryKind.ACTIVITY:
        return f"I found no work that {' or '.join(each.name for each in request.people)} spoke of{scope}."
    if material.said:
        what = "no decision or change" if request.kind == SummaryKind.CHANGES else "nothing of note"
        return f"I found {what} in the {count_with_noun(len(material.said), 'message')}{scope}."
    earlier = talk_in(material.actor, request, start_of(period.first, material.actor) if period else None)
    last = earlier.order_by("-at").first() if period else None
    day = last and day_words(last.at.astimezone(material.actor.zone).date(), material.today)
    return f"Nothing was said{scope}." + (f" The last message before that was on {day}." if day else "")
