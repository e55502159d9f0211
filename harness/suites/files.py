"""Cases from a JSON Lines file."""

import json
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Annotated, Any

from django.db import transaction
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from harness.models import Case
from harness.suites.cases import MAX_CASES, CaseInput, MissingSource, case_store, checked_case, require_room, suite_get
from memory.access import Actor, Door
from memory.audit import audit
from memory.errors import InvalidInput, LoreError
from memory.models import Person
from memory.text.numbers import count_with_noun
from memory.work.locks import take_turn_with_erasure
from memory.workspaces.lookups import person_find

MAX_BYTES = 5_000_000
EXAMPLE = '{"question": "How much is Pro?", "expected": "$49"}'


def listed(value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [str(each) if type(each) in (int, float) else each for each in values]


Texts = Annotated[list[str], BeforeValidator(listed)]


class Line(BaseModel):
    """Other keys are the file's own notes."""

    question: str
    asker: str | None = Field(None, validation_alias="as")
    day: date | None = Field(None, validation_alias="date")
    status: str = Case.Status.ANSWERED
    expected: Texts = Field([], validation_alias=AliasChoices("expected", "value"))
    sources: Texts = Field([], validation_alias=AliasChoices("sources", "lead"))


@dataclass
class Imported:
    stored: int = 0
    left_out: list[int] = field(default_factory=list)
    """The lines with a source that is not there for their asker. So no file brings back what was erased."""

    def __str__(self) -> str:
        stored = f"Read {count_with_noun(self.stored, 'case')}."
        lines = ", ".join(map(str, self.left_out[:10])) + (", …" if self.left_out[10:] else "")
        return stored + (f" Left out, since a source is not there for the asker: line {lines}." if lines else "")


@transaction.atomic
def cases_import(*, actor: Actor, suite_id: int, content: bytes, mirror: bool = False) -> Imported:
    """One faulty line refuses the whole file. With `mirror`, earlier files' cases that this one lacks go."""
    suite = suite_get(actor, suite_id)
    lines = lines_in(content)
    imported = Imported()
    kept = []

    @cache
    def asker(name: str) -> Person:
        person = person_find(actor.workspace, name)
        if actor.door == Door.CLI:
            audit(actor=actor, event="cli.acted_as", target=person)
        return person

    take_turn_with_erasure()
    for number, text in lines:
        try:
            line = line_of(text)
            person = asker(line.asker) if line.asker else None
            given = CaseInput(line.question, line.expected, line.sources, line.status, person, line.day)
            kept.append(case_store(checked_case(actor, suite, given, Case.Origin.FILE)).pk)
        except MissingSource:
            imported.left_out.append(number)
        except LoreError as error:
            raise InvalidInput(f"Line {number}: {error}") from None
    if mirror:
        suite.cases.filter(origin=Case.Origin.FILE).exclude(pk__in=kept).delete()
    require_room(suite)
    imported.stored = suite.cases.filter(pk__in=kept).count()
    audit(actor=actor, event="cases.imported", target=suite, count=imported.stored)
    return imported


def lines_in(content: bytes) -> list[tuple[int, str]]:
    if len(content) > MAX_BYTES:
        raise InvalidInput(f"A file of cases holds at most {MAX_BYTES // 10**6} MB.")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InvalidInput(
            "That file is not UTF-8 text. Save it as UTF-8, with one JSON object on each line."
        ) from None
    rows = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    lines = [(number, line) for number, row in enumerate(rows, 1) if (line := row.strip(" \t\xa0\ufeff"))]
    if not 0 < len(lines) <= MAX_CASES:
        raise InvalidInput(f"A file holds from 1 to {MAX_CASES:,} cases, one on each line, such as {EXAMPLE}.")
    return lines


def line_of(text: str) -> Line:
    try:
        return Line.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("date",):
            raise InvalidInput(f"date: Write it like 2026-03-24, not {str(fault['input'])[:40]!r}.") from None
        problem = (
            f"{fault['loc'][0]}: {fault['msg']}." if fault["loc"] else f"Expected a JSON object such as {EXAMPLE}."
        )
        raise InvalidInput(problem) from None
