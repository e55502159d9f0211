from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.utils import timezone

from approvals.gate import CARRY_OUT
from memory.models import Job, Workspace
from memory.work.jobs import handles
from research.actions.execute import carry_out
from research.deep.missed_facts import LEARN, learn
from research.models import Run

SCHEDULES = {"research.expire_runs": timedelta(days=1)}


@handles(LEARN)
def run_learn(job: Job) -> None:
    learn(job.workspace, job.payload["messages"])


@handles(CARRY_OUT)
def run_approved_call(job: Job) -> None:
    carry_out(UUID(job.key))


@shared_task(name="research.expire_runs")  # type: ignore[untyped-decorator]
def expire_runs() -> None:
    """A question is kept no longer than a message would be."""
    for workspace in Workspace.objects.all():
        if days := workspace.policy.retention_days:
            Run.objects.filter(workspace=workspace, asked_at__lt=timezone.now() - timedelta(days=days)).delete()
