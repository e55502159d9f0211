"""How much work waits, in all workspaces."""

from dataclasses import dataclass

from django.db.models import Min
from django.utils import timezone

from memory.models import Fact, Job, Message
from memory.pipeline import READ_BY_MODEL


@dataclass(frozen=True)
class Backlog:
    due_jobs: int
    parked_jobs: int
    longest_wait: float
    """In seconds, of a job that is due and has not been begun."""
    stages: dict[str, int]


def backlog() -> Backlog:
    now = timezone.now()
    messages = Message.objects.live()
    due = Job.objects.filter(status=Job.Status.PENDING, run_after__lte=now)
    # A catch-up is asked for again, and so looks new, while it runs.
    oldest = (
        due.filter(attempts=0).exclude(kind__in=["memory.catch_up", READ_BY_MODEL]).aggregate(at=Min("run_after"))["at"]
        or now
    )
    stages = {
        "embed": messages.filter(embedded_with="").count(),
        "capture": messages.filter(unread__gt=0).count(),
        "link": Fact.objects.filter(is_linked=False, state=Fact.State.ACTIVE).count(),
    }
    parked = Job.objects.filter(status=Job.Status.PARKED).count()
    return Backlog(due.count(), parked, (now - oldest).total_seconds(), stages)
