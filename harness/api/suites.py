from datetime import date, datetime
from typing import Literal, Self

from django.http import HttpRequest
from ninja import File, Query, Router, Status, UploadedFile
from pydantic import BaseModel, Field

from harness.models import Case
from harness.suites.cases import (
    CaseInput,
    case_add,
    case_list,
    case_remove,
    suite_delete,
    suite_get,
    suite_list,
    suite_save,
)
from harness.suites.files import MAX_BYTES, Imported, cases_import
from memory.rest.actors import reader, writer
from memory.rest.fields import Body
from memory.rest.pagination import Page, Paging

router = Router(tags=["Evals"])


class SuiteIn(Body):
    name: str
    every_hours: int | None = Field(None, description="How often it runs: 24 at first, and 0 for never")


class SuiteOut(BaseModel, from_attributes=True):
    id: int
    name: str
    every_hours: int


class CaseIn(Body):
    question: str
    expected: list[str] = Field([], description="Wordings of the value. Any one will do")
    sources: list[str] = Field([], description="Slack links, CHANNEL_ID/ts or fact ids. Any one will do")
    status: Literal["answered", "disputed", "unknown"] = "answered"
    as_me: bool = Field(False, description="Ask as you, and not as a member who is in no private channel")
    day: date | None = Field(None, alias="date", description="What is said after this day does not count")


class CaseOut(BaseModel):
    id: int
    question: str
    asker: str | None
    at: datetime
    status: str
    expected: list[str]
    sources: list[str]
    origin: str

    @classmethod
    def of(cls, case: Case) -> Self:
        plain = {name: getattr(case, name) for name in ("id", "question", "at", "status", "expected", "origin")}
        sources = [*(each.ref for each in case.messages.all()), *(str(each.pk) for each in case.facts.all())]
        return cls(**plain, asker=case.asker.slack_id if case.asker else None, sources=sources)


@router.get("/suites", response=Page[SuiteOut])
def list_suites(request: HttpRequest, paging: Query[Paging]) -> Page[SuiteOut]:
    """`feedback` fills by itself, from confirmations and corrections."""
    return paging.page(suite_list(reader(request)), SuiteOut.model_validate)


@router.post("/suites", response=SuiteOut)
def save_suite(request: HttpRequest, body: SuiteIn) -> SuiteOut:
    """Make the suite of this name, or set its schedule."""
    return SuiteOut.model_validate(suite_save(actor=writer(request), **dict(body)))


@router.delete("/suites/{id}", response={204: None})
def delete_suite(request: HttpRequest, id: int) -> Status[None]:
    """With its cases and its history."""
    suite_delete(actor=writer(request), suite_id=id)
    return Status(204, None)


@router.get("/suites/{id}/cases", response=Page[CaseOut])
def list_cases(request: HttpRequest, id: int, paging: Query[Paging]) -> Page[CaseOut]:
    """Those whose question and sources you may see, latest first."""
    actor = reader(request)
    return paging.page(case_list(actor, suite_get(actor, id)), CaseOut.of)


@router.post("/suites/{id}/cases", response=CaseOut)
def save_case(request: HttpRequest, id: int, body: CaseIn) -> CaseOut:
    """It replaces a case with the same question, asker and date."""
    actor = writer(request)
    asker = actor.person if body.as_me else None
    given = CaseInput(body.question, body.expected, body.sources, body.status, asker, body.day)
    return CaseOut.of(case_add(actor=actor, suite_id=id, given=given))


@router.post("/suites/{id}/files", response=Imported)
def import_cases(request: HttpRequest, id: int, file: File[UploadedFile]) -> Imported:
    """Add the cases of a JSON Lines file. `left_out` numbers the lines whose source is not there for their asker."""
    return cases_import(actor=writer(request), suite_id=id, content=file.read(MAX_BYTES + 1))


@router.delete("/cases/{id}", response={204: None})
def remove_case(request: HttpRequest, id: int) -> Status[None]:
    """With its results. The totals of past evaluations stay."""
    case_remove(actor=writer(request), case_id=id)
    return Status(204, None)
