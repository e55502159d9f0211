from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.utils import timezone

from approvals.erasure import approvals_erase
from approvals.gate import EXPIRE, approval_expire
from approvals.models import Approval
from memory.models import Job, Workspace
from memory.work.jobs import handles

SCHEDULES = {"approvals.apply_retention": timedelta(days=1)}


@handles(EXPIRE)
def run_expiry(job: Job) -> None:
    approval_expire(UUID(job.key))


@shared_task(name="approvals.apply_retention")  # type: ignore[untyped-decorator]
def apply_retention() -> None:
    for workspace in Workspace.objects.all():
        if days := workspace.policy.retention_days:
            old = Approval.objects.filter(workspace=workspace, asked_at__lt=timezone.now() - timedelta(days=days))
            approvals_erase(old)
