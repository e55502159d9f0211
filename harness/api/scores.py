from typing import Self
from uuid import UUID

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from harness.judge.model_judge import USUAL_TOKENS_PER_DAY, model_judge_get, model_judge_set
from harness.models import Judgement
from harness.statistics import Estimate
from harness.track_record import RecordLine, track_record
from memory.errors import NotFound
from memory.rest.actors import reader, writer
from memory.rest.fields import Body
from memory.rest.pagination import Page, Paging
from research.models import Run

router = Router(tags=["Harness"])


class CheckOut(BaseModel):
    name: str
    passed: bool
    confidence: float
    reason: str


class OpinionOut(BaseModel):
    model: str
    score: int
    reason: str


class JudgementOut(BaseModel, from_attributes=True):
    score: float | None = Field(description="From 0 to 10: the people's where there is one, or else the judge's")
    people_score: float | None
    judge_score: float | None
    checks: list[CheckOut]
    opinion: OpinionOut | None


class LineOut(BaseModel):
    kind: str
    composition: str
    runs: int
    rated: int = Field(description="How many of them people scored")
    score: Estimate
    ms: float
    ms_interval: Estimate | None
    cost: float
    cost_interval: Estimate | None

    @classmethod
    def of(cls, line: RecordLine) -> Self:
        return cls(**vars(line), runs=line.scores.count, score=line.scores.estimate)


class Judge(Body, from_attributes=True):
    endpoint: str = Field(max_length=200, description="A model endpoint's name. Empty: code judges alone")
    tokens_per_day: int = USUAL_TOKENS_PER_DAY


@router.get("/runs/{id}/judgement", response=JudgementOut)
def get_judgement(request: HttpRequest, id: UUID) -> JudgementOut:
    """A run's score, with reasons. The judge works in the background, and takes some seconds."""
    if judgement := Judgement.objects.filter(run=id, run__in=Run.objects.visible_to(reader(request))).first():
        return JudgementOut.model_validate(judgement)
    raise NotFound("There is no such run, or it has not been judged yet.")


@router.get("/track-record", response=Page[LineOut])
def get_track_record(request: HttpRequest, paging: Query[Paging]) -> Page[LineOut]:
    """The last 90 days of each route, agent and team, by kind of question and best first, with 95% intervals."""
    return paging.page(track_record(reader(request)), LineOut.of)


@router.get("/judge", response=Judge)
def get_judge(request: HttpRequest) -> Judge:
    """The language model that adds its view to the judge's checks."""
    return Judge.model_validate(model_judge_get(reader(request)))


@router.put("/judge", response=Judge)
def set_judge(request: HttpRequest, body: Judge) -> Judge:
    """It can lower any score, and cannot overrule a failed check."""
    model_judge_set(actor=writer(request), **dict(body))
    return get_judge(request)
