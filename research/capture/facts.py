"""A language model reads a window, and the checker verifies each fact that it proposes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from integrations.llm.session import Session
from memory.capture.details import Statement, set_person
from memory.capture.passages import passage as passage_for_linking
from memory.capture.windows import LONGEST_MESSAGE, Window
from memory.checker.claims import Checked, Checker, Citation, Refused
from memory.citations.forwards import first_said
from memory.conversations.excerpts import excerpt
from memory.conversations.transcript import Passage, numbered, passages_of, transcript
from memory.documents.tables import without_rows
from memory.models import Fact, Person
from memory.models.exposure import exposure_of_channel
from memory.text.terms import index_terms
from memory.text.values import read_value
from research.answering.answer import shortened
from research.capture.prompts import CAPTURE, ProposedFact, ProposedFacts

CONTEXT = "context"
MAX_FACTS = 150
LONGEST_PART = 200


def passages_in(window: Window) -> dict[int, Passage]:
    """A message that is in a window twice is read where it comes last: in its own thread, not in the run beside it."""
    passages: list[Passage] = []
    for talk in window.conversations:
        texts = {each: without_rows(each.body) for each in talk if each.is_statement}
        said = [each for each, text in texts.items() if text.strip()]
        excerpts = {each.pk: excerpt(texts[each], {}, LONGEST_MESSAGE) for each in said}
        passages += passages_of(said, excerpts) if said else []
    last = {each.message: each for each in passages}
    for each in passages:
        each.notes += (
            [] if each.message and each.message.pk in window.read and last[each.message] is each else [CONTEXT]
        )
    return numbered(passages)


def proposed_for(model: Session, window: Window, passages: dict[int, Passage]) -> list[ProposedFact]:
    """Raises `ModelFailed`."""
    if all(CONTEXT in each.notes for each in passages.values()):
        return []
    exposure = exposure_of_channel(window.shown[0].channel)
    prompt = transcript(passages.values())
    return model.structured(ProposedFacts, purpose="capture", exposure=exposure, system=CAPTURE, prompt=prompt).entries


def statements_from(proposed: Sequence[ProposedFact], passages: dict[int, Passage], window: Window) -> list[Statement]:
    checker = Checker(passages)
    statements = {}
    for each in proposed[:MAX_FACTS]:
        with suppress(Refused):
            statement = statement_from(each, checker)
            if statement.fact.message_id in window.read:
                statements[statement.fact.message_id, statement.fact.text] = statement
    return list(statements.values())


def statement_from(proposed: ProposedFact, checker: Checker) -> Statement:
    """Raises `Refused` for its sentence. A subject, value, owner, reason or date that fails is only left out."""
    source = checker.citation(proposed.source.number, proposed.source.quote)
    message, day = source.passage.message, source.passage.day
    assert message is not None
    others = [each for each in map(checker.passages.get, dict.fromkeys(proposed.context)) if each]
    checked = checker.borne_out(proposed.text, [source, *map(Citation, others)])
    drawn_on = list(checked.citations)

    def verified(text: str) -> str:
        with suppress(Refused):
            part: Checked = checker.borne_out(text, drawn_on)
            drawn_on[:] = part.citations
            return shortened(part.text, LONGEST_PART)
        return ""

    def day_of(text: str) -> date | None:
        with suppress(ValueError):
            return date.fromisoformat(verified(text)) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else None
        return None

    fact = Fact(
        workspace_id=message.channel.workspace_id,
        channel=message.channel,
        message=message,
        kind=proposed.kind,
        signal=proposed.signal,
        text=checked.text,
        quote=source.quote,
        subject=verified(proposed.subject),
        reason=verified(proposed.reason),
        author=message.author,
        said_at=first_said(message.text, source.quote, message.at),
        edited_at=message.edited_at,
        due_on=day_of(proposed.due),
        holds_from=day_of(proposed.holds_from),
        holds_until=day_of(proposed.holds_until),
        links=message.links,
    )
    if words := verified(proposed.value):
        value = read_value(words, day, is_due_date=fact.due_on is not None)
        fact.value = value.shown
        fact.value_type = value.type
        fact.value_key = value.key
    fact.owner = person_named(verified(proposed.owner), checker, fact)
    if fact.owner and fact.value.casefold() in (name := fact.owner.name.casefold(), name.partition(" ")[0]):
        set_person(fact, fact.owner)
    fact.terms = index_terms(f"{fact.subject} {fact.text}")
    fact.passage = passage_for_linking(message.channel.name, message.author_name, fact.text, [])
    context = dict.fromkeys(each.passage.message for each in drawn_on)
    return Statement(fact, [each for each in context if each and each != message])


def person_named(name: str, checker: Checker, fact: Fact) -> Person | None:
    """The one speaker of that name or, failing that, the one person in the workspace."""

    def is_called(person: Person) -> bool:
        whole = person.name.casefold()
        return name.casefold() in (whole, whole.partition(" ")[0], person.handle.casefold())

    if not (name := name.removeprefix("@")):
        return None
    speakers = {each.author for each in checker.passages.values() if each.author and is_called(each.author)}
    others = Person.objects.filter(workspace=fact.workspace_id, is_bot=False, name__istartswith=name)
    people = speakers or set(filter(is_called, others))
    return people.pop() if len(people) == 1 else None
