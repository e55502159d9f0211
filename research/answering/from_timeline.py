"""Word an answer from a timeline. Every value, name and date in it comes from a statement."""

import re
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from memory.capture.details import CAPTURE_FROM
from memory.citations.sources import byline_of, link_sources, message_source, sources_of
from memory.models import Fact, Message, Person
from memory.text.dates import WEEKDAYS, periods_in, spelled
from memory.text.terms import query_terms
from memory.text.values import ValueType
from memory.timeline.chain import Chain, Status, Step
from memory.timeline.selectors import views_of
from research.answering.answer import MAX_HEADLINE_CHARACTERS, Answer, Claim, shortened
from research.questions.value_types import value_fits

LONGEST_VALUE = 70
SHORTEST_QUOTE = 30
MAX_NAME_WORDS = 4
MAX_RESTATEMENTS = 3
MAX_LINKS = 3
MAX_EARLIER = 20
# As in "the 3rd attempt" and "in a day's work".
NO_DATE = re.compile(r"(?<!on )(?<!by )the \d+\w\w (?!(?:at|and|or|so|but|instead|then|now)\b)[a-z]|in an? \w+['’]s")
LOOKS_AHEAD = re.compile(r"(?:\b(?:will|by|until|due)|['’]ll)\b[^.?!]*$", re.IGNORECASE)


def day_of(at: datetime, zone: ZoneInfo) -> str:
    return spelled(at.astimezone(zone).date())


def speaker(fact: Fact) -> str:
    if fact.message and fact.message.document_id:
        return fact.message.author_name
    return byline_of(fact)


def value_of(fact: Fact) -> str:
    if fact.signal == Fact.Signal.CANCELLATION:
        return "Called off"
    value = shortened(fact.value or fact.text, LONGEST_VALUE)
    if fact.kind == Fact.Kind.COMMITMENT and fact.due_on and fact.value_type != "date":
        return f"{value}, due {spelled(fact.due_on)}"
    return value


def told(fact: Fact, zone: ZoneInfo) -> str:
    if fact.message and fact.message.document_id:
        return f"{speaker(fact)} says: “{fact.text}”"
    place = f" in #{fact.channel.name}" if fact.channel else ""
    verbs: dict[str, str] = {Fact.Origin.CORRECTED: "corrected it", Fact.Origin.DISPUTED: "disputed it"}
    verb = "approved" if fact.proposal_id else verbs.get(fact.origin, "said")
    reason = f" ({fact.reason})" if fact.reason else ""
    return f"{speaker(fact)} {verb}{place} on {day_of(fact.said_at, zone)}: “{fact.text}”{reason}"


def quoted(text: str, at: datetime, author: Person | None, room: int, due_on: date | None = None) -> str:
    """Someone's words, with the date that "tomorrow" and the like stood for."""
    text, day = re.sub(r"[*`]", "", text), at.astimezone(author.zone if author else UTC).date()
    for period in sorted(periods_in(text, day), key=lambda period: period.span, reverse=True):
        start, end = period.span
        # A weekday alone may be a routine, or lie in the past.
        is_certain = text[start:end].lower() not in WEEKDAYS or LOOKS_AHEAD.search(text[:start])
        is_one_day = period.last == due_on or (period.first == period.last and is_certain)
        if period.is_relative and is_one_day and period.last != day and not NO_DATE.match(text, start):
            end += 2 * text.startswith(("'s", "’s"), end)
            text = f"{text[:end]} [{spelled(period.last)}]{text[end:]}"
    return f"“{shortened(text, room)}”"


def excerpt(fact: Fact, room: int) -> str:
    """The statement's own words, from near the value where they must be cut."""
    text = fact.text
    if len(text) > room and (at := text.find(fact.value)) > max(room // 2, room - LONGEST_VALUE):
        text = "…" + text[at - room // 2 :].split(" ", 1)[-1]
    said_at = fact.proposal.at if fact.proposal else fact.said_at
    return quoted(text, said_at, fact.author, room, fact.due_on)


def with_quote(lead: str, fact: Fact) -> str:
    who = f" {speaker(fact)}{' approved' if fact.proposal_id else ''}: "
    room = MAX_HEADLINE_CHARACTERS - len(lead) - len(who) - 2
    return shortened(lead) if room < SHORTEST_QUOTE or fact.text == fact.value else f"{lead}{who}{excerpt(fact, room)}"


def in_own_words(steps: list[Step], after: str, zone: ZoneInfo) -> str:
    facts = [step.first for step in steps]
    credits = [
        f"({'approved by ' if fact.proposal_id else ''}{speaker(fact)}, {day_of(fact.said_at, zone)})" for fact in facts
    ]
    spare = MAX_HEADLINE_CHARACTERS - len(after) - len("“”  and ".join([*credits, ""]))
    room = max(spare // len(facts), SHORTEST_QUOTE)
    quotes = " and ".join(f"{excerpt(fact, room)} {credit}" for fact, credit in zip(facts, credits, strict=True))
    return f"{quotes} {after}".strip()


def messages_of(facts: list[Fact]) -> list[Message]:
    return [message for fact in facts for message in (fact.message, fact.proposal) if message]


def answer_from(question: str, chain: Chain, steps: list[Step], zone: ZoneInfo, as_of: datetime | None) -> Answer:
    """`steps` are what to lead with: the standing ones or, for a question about the past, a replaced one."""
    steps = steps[::-1]
    first, is_disputed = steps[0].first, any(step.status == Status.DISPUTED for step in steps)
    earlier = [each for each in dict.fromkeys(each for step in steps for each in step.history) if each not in steps]
    coming = [] if steps[0].successor else [step for step in chain.upcoming if step not in steps]
    notes = " ".join(
        filter(None, [*(coming_note(step, zone) for step in coming[:2]), age_note(chain, steps[0], as_of)])
    )
    lines = [told(step.first, zone) for step in steps]
    if is_disputed:
        sides = (
            f"{value_of(step.first)} ({speaker(step.first)}, {day_of(step.first.said_at, zone)})" for step in steps
        )
        lead = headline = f"Disputed: {' or '.join(sides)}."
    elif all(has_telling_value(question, step.first, chain) for step in steps):
        values = " and ".join(value_of(step.first) for step in steps)
        values = f"Ended: it was {values}" if steps[0].status == Status.EXPIRED else values
        lead = f"{values}{validity(question, steps[0], earlier, zone)}. {notes}".strip()
        headline = with_quote(lead, first)
    else:
        after = f"{change_note(steps[0], earlier, zone)} {notes}".strip()
        lead = headline = in_own_words(steps, after, zone)
    lines += [told(step.first, zone) for step in coming]
    lines += [f"Before that, {told(step.first, zone)}" for step in earlier[:MAX_EARLIER]]
    cited = [step.first for step in steps] + [fact for step in steps for fact in step.facts[1:][-MAX_RESTATEMENTS:]]
    cited += [step.first for step in coming]
    replaced = [step.first for step in earlier] + [fact for step in earlier for fact in step.facts[1:]]
    return Answer(
        status="disputed" if is_disputed else "answered",
        claims=[Claim(lead, sources_of(step.first for step in steps))],
        summary=headline,
        quotations=lines,
        citations=sources_of(cited) + link_sources(cited)[:MAX_LINKS],
        history=sources_of(replaced),
        chain=chain,
        facts=cited + replaced,
        messages=messages_of(chain.facts),
    )


def is_crisp(fact: Fact) -> bool:
    """Whether the value reads well with no sentence around it. A loose phrase does not, nor a guess at a name."""
    if fact.signal == Fact.Signal.CANCELLATION or fact.origin in (Fact.Origin.CORRECTED, Fact.Origin.DISPUTED):
        return True
    is_loose = fact.value.islower() or len(fact.value.split()) > MAX_NAME_WORDS or fact.confidence < CAPTURE_FROM
    return bool(fact.value) and not (fact.value_type == ValueType.NAME and is_loose and not fact.due_on)


def has_telling_value(question: str, fact: Fact, chain: Chain) -> bool:
    """Whether to lead with the bare value. In any doubt the sentence says more."""
    return is_crisp(fact) and value_fits(question, fact, [each.subject for each in chain.facts])


def validity(question: str, step: Step, earlier: list[Step], zone: ZoneInfo) -> str:
    """What follows a value. The day on which it was said is in its source, so it is given only for a change."""
    since, until = spelled(step.since(zone)), f" until {spelled(step.ends_on)}" if step.ends_on else ""
    if step.successor:
        successor = step.successor.first
        then = f", then {value_of(successor)}" if is_crisp(successor) else ""
        return f" from {since} until {spelled(end_of(step, step.successor, zone))}{then}"
    if step.first.signal == Fact.Signal.CANCELLATION:
        return f" on {since}"
    if step.timing != Status.CURRENT:
        return f" from {since}{until}"
    was = f", was {value_of(earlier[0].first)}" if earlier and is_crisp(earlier[0].first) else ""
    # "9 May since 3 April" would read as nonsense.
    if (earlier or step.starts_on) and step.first.value_type != ValueType.DATE:
        return f" since {since}{until}{was}"
    return f"{subject_note(question, step.first)}{until}{was}"


def subject_note(question: str, fact: Fact) -> str:
    """The local reader's subject is often a piece of a sentence, so it is told only where it reads as a name."""
    subject = re.sub(r"^(?:the|our|an?) ", lambda article: article[0].lower(), fact.subject, flags=re.IGNORECASE)
    words = subject.removeprefix("the ").removeprefix("our ").split()
    is_name = len(words) <= MAX_NAME_WORDS and all(map(query_terms, words))
    is_asked = not question or set(query_terms(subject)) <= set(query_terms(question))
    return f" for {shortened(subject, LONGEST_VALUE)}" if words and (fact.reading_id or (is_name and is_asked)) else ""


def end_of(step: Step, successor: Step, zone: ZoneInfo) -> date:
    return min(step.ends_on or date.max, successor.since(zone))


def change_note(step: Step, earlier: list[Step], zone: ZoneInfo) -> str:
    if step.successor:
        return f"That held until {spelled(end_of(step, step.successor, zone))}."
    if step.timing == Status.UPCOMING:
        return f"That holds from {spelled(step.since(zone))}."
    if step.ends_on and step.timing == Status.EXPIRED:
        return f"That ended on {spelled(step.ends_on)}."
    if not earlier:
        return ""
    then, now = (day_of(each.first.said_at, zone) for each in (earlier[0], step))
    return f"It replaces what was said {'earlier that day' if then == now else f'on {then}'}."


def coming_note(step: Step, zone: ZoneInfo) -> str:
    change = f"will be {value_of(step.first)}" if is_crisp(step.first) else "changes"
    return f"From {spelled(step.since(zone))} it {change}."


def age_note(chain: Chain, step: Step, as_of: datetime | None) -> str:
    if step.is_done:
        return "Marked done."
    if not step.first.is_saved:  # a mere quotation, whose date says enough
        return ""
    is_old = step.status == Status.CURRENT and views_of([chain], now=as_of)[step.first.pk].strength.is_old
    return "This is old and unconfirmed." if is_old else ""


def best_passage(message: Message, zone: ZoneInfo) -> Answer:
    """Where no statement can be read, the passage itself, with no claim that it still holds."""
    text = f"{message.author_name} said in #{message.channel.name} on {day_of(message.at, zone)}: “{message.text}”"
    sources = [message_source(message)]
    return Answer("answered", [Claim(shortened(text, 2000), sources)], sources, messages=[message])
