from typing import Literal

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import Field

from harness.suites.cases import suite_get
from harness.suites.compositions import CURRENT, FORM
from harness.suites.evaluations import evaluation_get, evaluation_list, evaluation_start, result_list
from harness.suites.schemas import EvaluationOut, ResultOut, Totals
from memory.rest.actors import reader, writer
from memory.rest.fields import Body
from memory.rest.idempotency import IdempotencyKey, once
from memory.rest.pagination import Page, Paging

router = Router(tags=["Evals"])


class EvaluationIn(Body):
    composition: str = Field(CURRENT, description=FORM)
    against: str = Field("", description="Another set-up to compare it with")


@router.get("/suites/{id}/evaluations", response=Page[Totals])
def list_evaluations(request: HttpRequest, id: int, paging: Query[Paging]) -> Page[Totals]:
    """Latest first."""
    actor = reader(request)
    return paging.page(evaluation_list(actor).filter(suite=suite_get(actor, id)), Totals.model_validate)


@router.post("/suites/{id}/evaluations", response={202: EvaluationOut})
def start_evaluation(
    request: HttpRequest, id: int, body: EvaluationIn, key: IdempotencyKey = None
) -> Status[EvaluationOut]:
    """A worker runs it. It has ended when `finished_at` is set."""
    actor = writer(request)
    (pk,) = once(request, key, body, lambda: [evaluation_start(actor=actor, suite_id=id, **dict(body))])
    return Status(202, EvaluationOut.of(evaluation_get(actor, int(pk))))


@router.get("/evaluations/{id}", response=EvaluationOut)
def get_evaluation(request: HttpRequest, id: int) -> EvaluationOut:
    """Its progress and totals, which count the cases that you may not see too."""
    return EvaluationOut.of(evaluation_get(reader(request), id))


@router.get("/evaluations/{id}/results", response=Page[ResultOut])
def list_results(
    request: HttpRequest, id: int, paging: Query[Paging], outcome: Literal["passed", "failed", "skipped"] | None = None
) -> Page[ResultOut]:
    """Those that you may see, failures first."""
    actor = reader(request)
    results = result_list(actor, evaluation_get(actor, id))
    return paging.page(results.filter(outcome=outcome) if outcome else results, ResultOut.of)
