"""Evaluations and their results as JSON, the same over REST and from `evaluate --json`."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, Field

from harness.models import Evaluation, Result
from harness.statistics import Estimate
from harness.suites.evaluations import comparison_of


class Totals(BaseModel, from_attributes=True):
    id: int
    suite_id: int | None
    label: str = Field(description="The set-up that it ran on")
    started_at: datetime
    finished_at: datetime | None
    error: str
    cases: int
    done: int
    passed: int
    failed: int
    wrong: int = Field(description="The failures that gave an answer")
    skipped: int
    score: Estimate | None = Field(description="The share that passed, with its 95% interval")
    ms_each: float
    tokens: int
    cost: float = Field(description="Of all its cases, in US dollars")


class Comparison(BaseModel, from_attributes=True):
    better: list[int] = Field(description="Ids of cases")
    worse: list[int]
    chance: float = Field(description="That luck alone would lean this far: a one-sided sign test")
    is_clear: bool


class EvaluationOut(Totals):
    baseline: Totals | None
    comparison: Comparison | None = None

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        shown = cls.model_validate(evaluation)
        difference = comparison_of(evaluation)
        shown.comparison = Comparison.model_validate(difference) if difference else None
        return shown


class ResultOut(BaseModel):
    evaluation_id: int
    case_id: int
    question: str
    expected: list[str]
    outcome: str
    reason: str
    composition: str
    answer: dict[str, Any] = Field(description="Its `status`, `headline`, `citations` and `notices`")

    @classmethod
    def of(cls, result: Result) -> Self:
        own = ("evaluation_id", "case_id", "outcome", "reason", "composition", "answer")
        plain = {name: getattr(result, name) for name in own}
        return cls(**plain, question=result.case.question, expected=result.case.expected)
