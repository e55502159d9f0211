"""A statement, and its details: its quotation, its typed value, its owner and its dates."""

import re
from dataclasses import dataclass, field
from datetime import date

from memory.capture.passages import (
    Span,
    collapse_spaces,
    sentences,
    spoken,
)
from memory.capture.reader import Mention
from memory.capture.utterances import Utterance
from memory.capture.validity import set_validity
from memory.capture.value_spans import MOVES, moved_date, whole_value
from memory.models import Fact, Message, Person
from memory.text.dates import periods_in
from memory.text.terms import index_terms
from memory.text.values import ValueType, name_key, read_value

CAPTURE_FROM = 0.5
WHOLE_QUOTE = 200
LONGEST_QUOTE = 400
FIRST_PERSON = re.compile(r"(?:i|me|my|mine|myself)(?:['’](?:ll|m))?", re.IGNORECASE)
# An aside that the span does not close, or a number's sentence ending inside it.
OVERRUN = re.compile(r" [(\[][^()\[\]]*$|(?<=\d)\. (?=\d)|[?!] ")
OLD_TO_NEW = re.compile(r".{1,30}? to (?=\S)")
ROUTINE = re.compile(r"\b(?:every|each|weekly|daily|(?:mon|tues|wednes|thurs|fri|satur|sun)days)\b", re.IGNORECASE)


@dataclass
class Statement:
    """A fact that has not been saved, with the other messages that it drew on."""

    fact: Fact
    context: list[Message] = field(default_factory=list)
    names_person: bool = False
    is_settled: bool = False
    """Whether capture keeps it unasked."""


def quotation(said: Utterance, mention: Mention, *, among_others: bool) -> str:
    """A short message whole; of a long one, the sentences that hold the statement."""
    if len(said.text) <= WHOLE_QUOTE and not among_others:
        return collapse_spaces(said.text)
    spans = [mention.value, *filter(None, [mention.subject])]
    holding = [(a, b) for a, b in sentences(said.text) if any(a < end and start < b for start, end in spans)]
    text = " ".join(said.text[a:b] for a, b in holding)
    if len(text) > LONGEST_QUOTE:
        start = max(0, mention.value[0] - LONGEST_QUOTE // 2)
        text = "…" * bool(start) + said.text[start:].split(" ", bool(start))[-1]
    return clipped_quote(collapse_spaces(text).lstrip("•-– "))


def clipped_quote(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE].rsplit(" ", 1)[0] + "…"


def completed(statement: Statement, said: Utterance, source: Utterance, mention: Mention) -> Statement:
    """Fill in the value, which `source` holds, and all that follows from who spoke and when."""
    fact, words = statement.fact, source.words(value_span(source, mention))
    is_routine = ROUTINE.search(fact.text)
    if (mention.signal == Fact.Signal.CHANGE or MOVES.search(fact.text)) and not is_routine:
        value = moved_date(words, fact.text, source.day, days_discussed(source, mention))
    else:
        is_dated = fact.kind in (Fact.Kind.COMMITMENT, Fact.Kind.DEADLINE) or fact.signal == Fact.Signal.CHANGE
        value = read_value(words, source.day, is_due_date=is_dated and not is_routine)
    fact.value, fact.value_type, fact.value_key = value.shown, value.type, value.key
    if fact.signal == Fact.Signal.CANCELLATION:
        fact.value_type = ""
    elif FIRST_PERSON.fullmatch(words) and source.author:
        set_person(fact, source.author)
    statement.names_person = fact.value_type == ValueType.NAME and len(words.split()) <= 3
    if fact.kind == Fact.Kind.COMMITMENT:
        fact.owner = said.author
    if fact.kind in (Fact.Kind.COMMITMENT, Fact.Kind.DEADLINE) and fact.signal != Fact.Signal.CANCELLATION:
        ahead = (period.last for period in periods_in(spoken(fact.text), said.day) if period.last > said.day)
        fact.due_on = value.day or (None if is_routine or value.type == ValueType.DATE else next(ahead, None))
    set_validity(fact, source.day)
    fact.author, fact.said_at = said.author, said.at
    fact.terms = index_terms(f"{fact.subject} {fact.text}")
    return statement


def value_span(said: Utterance, mention: Mention) -> Span:
    """The reader's span, cut to the new side of a change, and made whole."""
    start, end = mention.value
    if overrun := OVERRUN.search(said.spoken, start + 1, end):
        end = overrun.start()
    step = OLD_TO_NEW.match(said.spoken, start, end) if mention.signal == Fact.Signal.CHANGE else None
    if step and said.spoken[:start].lower().endswith("from "):
        start = step.end()
    return whole_value(said.text, (start, end), said.day)


def days_discussed(said: Utterance, mention: Mention) -> list[date]:
    """The latest first. Where a statement names its subject, only messages that name it too count."""
    subject = set(index_terms(said.words(mention.subject)))
    return [
        period.first
        for each in [*said.context, said][::-1]
        if not subject or each.is_parent or subject & set(index_terms(each.spoken))
        for period in periods_in(each.spoken[: mention.value[0]] if each is said else each.spoken, each.day)
        if period.first == period.last
    ]


def set_person(fact: Fact, person: Person) -> None:
    fact.value, fact.value_type = person.name, ValueType.PERSON
    fact.value_key = name_key(person.name or person.slack_id)
    if fact.kind == Fact.Kind.OWNER:
        fact.owner = person
