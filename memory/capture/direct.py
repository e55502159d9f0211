"""Read what a person tells Lore to keep. It is a fact whatever the reader thinks, and even with no reader."""

from datetime import datetime
from uuid import uuid4

from memory.capture.amendments import amendment
from memory.capture.details import Statement, clipped_quote
from memory.capture.messages import name_people, placed, read_messages
from memory.capture.passages import collapse_spaces, passage
from memory.capture.protected import QUOTED
from memory.capture.statements import statements_in
from memory.capture.utterances import Utterance, is_english_script
from memory.errors import ModelUnavailable
from memory.models import Fact, Message, Person
from memory.models.scoped import Scope
from memory.text.links import links_in
from memory.text.terms import index_terms


def verbatim_statement(said: Utterance) -> Statement:
    text = collapse_spaces(said.text)
    fact = Fact(text=text, author=said.author, said_at=said.at, terms=index_terms(text))
    fact.passage, fact.value_key = (
        passage(said.channel, said.turn.author, clipped_quote(text), []),
        " ".join(fact.terms),
    )
    return Statement(fact)


def statement_quoting(message: Message, words: str) -> Fact:
    """Some of a message's words, as a fact for one answer. It is never stored."""
    return placed([verbatim_statement(Utterance.of(message, [], words))], message, message.edited_at)[0].fact


def surest(statements: list[Statement]) -> Statement | None:
    return max(statements, key=lambda statement: statement.fact.confidence, default=None)


def fact_from_words(text: str, author: Person, scope: Scope, at: datetime, *, amending: Fact | None = None) -> Fact:
    said = Utterance(text, author, at, scope.channel.name if scope.channel else "")
    statement = amendment(said, amending, read_alone) if amending else read_alone(said)
    fact = statement.fact
    name_people(author.workspace_id, [statement])
    for column, value in scope.columns().items():
        setattr(fact, column, value)
    fact.workspace_id, fact.anchor, fact.origin = author.workspace_id, str(fact.pk), Fact.Origin.REMEMBERED
    fact.text, fact.links, fact.confidence = text, links_in(text), 1
    fact.terms = index_terms(f"{fact.subject} {text}")
    return fact


def read_alone(said: Utterance) -> Statement:
    try:
        return (surest(statements_in(said)) if is_english_script(said.text) else None) or verbatim_statement(said)
    except ModelUnavailable:
        return verbatim_statement(said)


def fact_from_quotation(message: Message, words: str) -> Fact:
    """Words of a message as a fact of its author's, beside any that a reader finds in it."""
    (statement,) = placed([read_alone(Utterance.of(message, [], words))], message, message.edited_at)
    name_people(message.channel.workspace_id, [statement])
    fact = statement.fact
    fact.pk, fact.text, fact.origin, fact.confidence = uuid4(), words, Fact.Origin.REMEMBERED, 1
    fact.anchor = f"{message.channel_id}/{message.ts}{QUOTED}{fact.pk.hex[:8]}"
    return fact


def kept(message: Message, statements: list[Statement]) -> Statement:
    """The statement of a message that a person asked Lore to remember."""
    statement = (
        surest(statements) or placed([verbatim_statement(Utterance.of(message, []))], message, message.edited_at)[0]
    )
    statement.fact.origin, statement.fact.confidence = Fact.Origin.REMEMBERED, 1
    return statement


def statement_to_remember(message: Message) -> Statement:
    try:
        statement = kept(message, read_messages([message])[message.pk] if is_english_script(message.text) else [])
    except ModelUnavailable:
        statement = kept(message, [])
    if message.facts.filter(pk=statement.fact.pk).exists():  # the same reading was dismissed, and keeps its id
        statement.fact.pk = uuid4()
    return statement
