from dataclasses import dataclass, field, fields
from typing import Any, Self
from uuid import UUID

from approvals.models import Approval
from memory.citations.sources import Source
from research.answering.answer import Answer
from research.models import Route, Run
from research.reports.report import Report
from research.runs.trace import Phase


@dataclass
class Reply(Answer):
    """An answer, with the run that produced it."""

    run_id: UUID | None = None
    run: Run | None = None
    """Its composition, time and cost. After a trial it is not saved, and `run_id` is None."""
    route: str = Route.SIMPLE
    steps: list[Phase] = field(default_factory=list)
    report: Report | None = None
    live: list[Source] = field(default_factory=list)
    """From Slack's own search. Show these and keep nothing of them: `as_json` leaves them out."""
    entry_ids: list[int] = field(default_factory=list)
    """The glossary entries whose words it holds."""
    approval: Approval | None = None
    """What it asked for, which now waits for a person."""

    @classmethod
    def of(cls, answer: Answer) -> Self:
        return cls(**{each.name: getattr(answer, each.name) for each in fields(answer)})

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {
            "run_id": str(self.run_id) if self.run_id else None,
            "route": str(self.route),
            "steps": [phase.as_json() for phase in self.steps],
            "approval": {"id": str(self.approval.pk), "url": self.approval.url} if self.approval else None,
            "report": self.report.as_json() if self.report else None,
        }
