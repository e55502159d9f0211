"""Make the summary that a request asks for, as an answer that every door can show."""

from collections import Counter
from datetime import date, datetime

from integrations.llm.session import Session
from integrations.llm.wire import ModelFailed
from memory.access import Actor
from memory.citations.sources import message_source, sources_of
from memory.models import Message
from memory.models.exposure import exposure_of_channel
from research.answering.answer import Answer, Claim
from research.questions.periods import day_words, period_words
from research.questions.summary_request import Kind, Request
from research.reader.best_answer import WHO_CAN_ALLOW
from research.reports.sections import counted
from research.summaries.by_model import Writer
from research.summaries.by_rules import Quoter
from research.summaries.lines import Line, Section, fact_lines, worth_listing
from research.summaries.material import Material, material_for, start_of, talk_in
from research.summaries.topics import Topic, activity

MOST_LINES = {
    Section.SOUNDS_SETTLED: 10,
    Section.PROMISED: 10,
    Section.DECISIONS: 16,
    Section.TASKS: 15,
    Section.TOPICS: 7,
    Section.POINTS: 9,
}
MOST_OTHER_LINES = 5
RIVAL_HITS = 10
QUOTED = "These are quotations, chosen with no language model."


def summarise(
    actor: Actor,
    request: Request,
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
    if model is None or is_empty or request.kind == Kind.OVERDUE:
        return answer_of(material, quoted_lines(material, material.evidence.conversations))
    writer = Writer(model, material, question)
    if lines := written_lines(writer):
        answer = answer_of(material, lines)
    else:
        answer = answer_of(material, [] if writer.stages else quoted_lines(material, material.evidence.conversations))
    answer.shown = writer.shown
    if writer.stages:
        answer.worded_by = model.endpoint.label
        stages = f" in {writer.stages} stages" if writer.stages > 1 else ""
        answer.notices.append(f"Written by {answer.worded_by}{stages}, and checked against the sources.")
    return answer


def written_lines(writer: Writer) -> list[Line]:
    """With quotations from whatever the model could not read. The material's notices say what that was."""
    material, evidence = writer.material, writer.material.evidence
    rivals = [hit.message for hit in evidence.hits[:RIVAL_HITS]] or evidence.messages
    is_barred = [exposure_of_channel(each.channel) > writer.clearance for each in rivals]
    if any(is_barred):
        material.notices.append(f"The language model may not read some of this, so that is quoted. {WHO_CAN_ALLOW}")
        if material.request.topic or all(is_barred):
            return []
    try:
        lines = writer.lines()
    except ModelFailed as error:
        material.notices.append(f"{error} {QUOTED}")
        return []
    if writer.refused:
        material.notices.append(f"Left out {counted(writer.refused, 'line')} that the sources did not bear out.")
    unread = [talk for talk in evidence.conversations if writer.read.isdisjoint(talk)]
    if material.request.topic or not (skipped := set(material.said) & set(evidence.messages) - writer.read):
        return lines
    if not any(is_barred):
        count = f"{len(skipped):,} of the {len(material.said):,} messages"
        material.notices.append(f"The language model did not read {count}. Ask about a shorter period for those.")
    return lines + [line for line in quoted_lines(material, unread) if line.messages]


def quoted_lines(material: Material, conversations: list[list[Message]]) -> list[Line]:
    quoter, today = Quoter(material, conversations), material.today
    match material.request.kind:
        case Kind.THREAD:
            return quoter.thread() if conversations else []
        case Kind.CHANGES:
            return quoter.decisions() + quoter.facts()
        case Kind.OPEN if material.request.topic:
            on_topic = [talk for talk in conversations if not material.bearing.keys().isdisjoint(talk)]
            return Quoter(material, on_topic).open_items()
        case Kind.OPEN:
            return quoter.open_items()
        case Kind.OVERDUE:
            late = (view for view in material.commitments if view.fact.due_on and view.fact.due_on < today)
            return fact_lines(material.actor, list(worth_listing(late)), Section.TASKS)
        case Kind.STATUS:
            return Topic(material).status()
        case Kind.EXPERTS:
            return Topic(material).experts()
        case Kind.ACTIVITY:
            return activity(material, conversations)
        case _:
            return quoter.period()


def answer_of(material: Material, lines: list[Line]) -> Answer:
    if not lines:
        nearest = [hit.message for hit in material.evidence.hits[:3]]
        claims, sources = [Claim(nothing_in(material))], list(map(message_source, nearest))
        return Answer("unknown", claims, nearest=sources, notices=material.notices, messages=nearest)
    shown, left_out = fitted(lines)
    more = " and ".join(f"{count} under “{section}”" for section, count in left_out.items())
    notices = [*material.notices, *([f"Left out for length: {more}. Ask about less to see more."] if more else [])]
    claims = [Claim(dated(line, material), line.sources, line.section, next(iter(line.facts), None)) for line in shown]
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


def fitted(lines: list[Line]) -> tuple[list[Line], Counter[Section]]:
    """By section, and how many of each there was no room for. Minor discussions are not missed."""
    shown: list[Line] = []
    left_out: Counter[Section] = Counter()
    for section in Section:
        own = list({line.text: line for line in lines if line.section == section}.values())
        most = MOST_LINES.get(section, MOST_OTHER_LINES)
        shown += own[:most]
        if own[most:] and section != Section.TOPICS:
            left_out[section] = len(own[most:])
    return shown, left_out


def dated(line: Line, material: Material) -> str:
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


def place_of(material: Material) -> str:
    request = material.request
    if request.thread:
        return f" in this thread of #{request.thread.channel.name}"
    return f" in {' and '.join(f'#{each.name}' for each in request.channels)}" if request.channels else ""


def scope_of(material: Material) -> str:
    request = material.request
    whose = f" for {' or '.join(each.name for each in request.people)}" if request.people else ""
    topic = f" on {request.topic}" if request.topic and request.kind == Kind.OPEN else ""
    is_timeless = material.period is None or (request.kind in (Kind.OPEN, Kind.OVERDUE) and not request.period)
    when = f" {period_words(material.period)}" if material.period and not is_timeless else ""
    return f"{'' if request.kind == Kind.ACTIVITY else whose}{topic}{place_of(material)}{when}"


def title_of(material: Material) -> str:
    request, scope, said = material.request, scope_of(material), material.said
    people = len({each.author_id for each in said})
    size = f"{counted(len(said), 'message')} from {people} {'person' if people == 1 else 'people'}"
    who = " or ".join(each.name for each in request.people)
    return {
        Kind.CHANGES: f"What was decided or changed{scope}",
        Kind.OPEN: f"Open items{scope}, with no word in Slack that they are done",
        Kind.OVERDUE: f"Overdue{scope}",
        Kind.STATUS: f"The status of {request.topic}{scope}",
        Kind.EXPERTS: f"Who knows about {request.topic}{scope}",
        Kind.ACTIVITY: f"What {who} worked on{scope}",
    }.get(request.kind, f"Summary of {size}{scope}")


def nothing_in(material: Material) -> str:
    request, scope, period = material.request, scope_of(material), material.period
    if request.kind in (Kind.STATUS, Kind.EXPERTS):
        return f"I found no discussion of {request.topic}{scope}."
    if request.kind in (Kind.OPEN, Kind.OVERDUE):
        return f"I know of no {'open' if request.kind == Kind.OPEN else 'overdue'} items{scope}."
    if request.kind == Kind.ACTIVITY:
        return f"I found no work that {' or '.join(each.name for each in request.people)} spoke of{scope}."
    if material.said:
        what = "no decision or change" if request.kind == Kind.CHANGES else "nothing of note"
        return f"I found {what} in the {counted(len(material.said), 'message')}{scope}."
    earlier = talk_in(material.actor, request, start_of(period.first, material.actor) if period else None)
    last = earlier.order_by("-at").first() if period else None
    day = last and day_words(last.at.astimezone(material.actor.zone).date(), material.today)
    return f"Nothing was said{scope}." + (f" The last message before that was on {day}." if day else "")
