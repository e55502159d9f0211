"""Read stored messages into statements that know their source, their audience and the people they name."""

import uuid
from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q

from memory.capture.context import contexts_of
from memory.capture.details import Statement, set_person
from memory.capture.quick_fixes import is_short_reply
from memory.capture.statements import may_be_settled, statements_in
from memory.capture.utterances import Utterance
from memory.citations.forwards import MARK, first_said
from memory.models import Fact, Message, Person
from memory.neural.encoders import encoder
from memory.neural.runtime import on_all_cores
from memory.text.values import same_value

FACT_IDS = uuid.UUID("6f1c2f0e-6c0b-4d55-9d0c-1b8a5e0f7a31")


def read_messages(messages: Sequence[Message], *, skip_unlikely: bool = False) -> dict[int, list[Statement]]:
    """Each message's statements, settled or not. The messages come with their channel and author selected.

    With `skip_unlikely`, one that is not worth keeping is left out or gets none, which saves most of the work.
    """
    if skip_unlikely:
        alone = {message: Utterance.of(message, []) for message in messages}
        messages = [message for message, said in alone.items() if said.is_promising or is_short_reply(said)]
    if not messages:
        return {}
    encoder("reader")  # loaded once here, rather than by each thread
    contexts = contexts_of(messages)
    found = on_all_cores(lambda message: statements_of(message, contexts[message.pk], skip_unlikely), messages)
    name_people(messages[0].channel.workspace_id, [each for statements in found for each in statements])
    return {message.pk: statements for message, statements in zip(messages, found, strict=True)}


def statements_of(message: Message, context: list[Message], skip_unlikely: bool) -> list[Statement]:
    said = Utterance.of(message, context)
    if skip_unlikely and not may_be_settled(said):
        return []
    statements = placed(statements_in(said), message, message.edited_at)
    # An earlier wording stays in the history where an edit changed its value. One that the edit removed is gone.
    following = statements
    for edited_at, text in reversed(message.revisions):
        earlier = placed(
            statements_in(Utterance.of(message, context, text)), message, datetime.fromisoformat(edited_at)
        )
        if len(earlier) != len(following) or not all(each.is_settled for each in earlier + following):
            break
        pairs = zip(earlier, following, strict=True)
        statements = statements + [old for old, new in pairs if not same_value(old.fact.value_key, new.fact.value_key)]
        following = earlier
    return list({each.fact.pk: each for each in reversed(statements)}.values())[::-1]


def placed(statements: list[Statement], message: Message, edited_at: datetime | None) -> list[Statement]:
    for number, statement in enumerate(statements):
        fact = statement.fact
        fact.workspace_id, fact.channel, fact.message = message.channel.workspace_id, message.channel, message
        fact.anchor, fact.edited_at = f"{message.channel_id}/{message.ts}#{number}", edited_at
        fact.said_at = first_said(message.text, fact.text, fact.said_at)
        # A passage's headings and a forward's opening line say where the words are, and are not part of them.
        fact.text = MARK.sub("", fact.text).removeprefix(message.section).strip() or fact.text
        # The same words in the same place are the same fact, whichever worker reads them and however often.
        fact.pk = uuid.uuid5(FACT_IDS, f"{fact.anchor} {fact.value_key}")
        fact.links = list(dict.fromkeys(message.links + (fact.proposal.links if fact.proposal else [])))
    return statements


def name_people(workspace_id: int, statements: Sequence[Statement]) -> None:
    """Where a value is the name of exactly one person, make it that person."""
    for statement in statements:
        fact = statement.fact
        if statement.names_person and (fact.kind == Fact.Kind.OWNER or fact.value.startswith("@")):
            name = fact.value.removeprefix("@").removesuffix("'s").removesuffix("’s")
            called = Q(name__iexact=name) | Q(name__istartswith=f"{name} ") | Q(handle__iexact=name)
            if len(people := Person.objects.filter(called, workspace=workspace_id, is_bot=False)[:2]) == 1:
                set_person(fact, people[0])
