from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from memory.capture import backlog
from memory.facts.decay import apply_retention, decay
from memory.models import Job, Outage, Workspace
from memory.neural.hub import SECONDS_BETWEEN_TRIES
from memory.pipeline import READ_BY_MODEL, catch_up, read_by_model, read_locally, schedule_catch_up
from memory.work.jobs import RetryLater, handles, job_add, work_arrived
from memory.work.progress import no_progress

SCHEDULES = {"memory.run_jobs": timedelta(seconds=5), "memory.start_upkeep": timedelta(days=1)}

handles(backlog.HELP, backlog.HELP_LANE)(backlog.help_with_backlog)


@shared_task(name="memory.run_jobs")  # type: ignore[untyped-decorator]
def run_jobs() -> None:
    """Woken by new work, and by Beat for work that came due or whose wake-up was lost."""
    work_arrived.set()


@shared_task(name="memory.start_upkeep")  # type: ignore[untyped-decorator]
def start_upkeep() -> None:
    """Daily. The date is the key, so a second Beat doubles nothing."""
    for workspace in Workspace.objects.all():
        job_add(workspace=workspace, kind="memory.retention", key=str(timezone.localdate()))
        job_add(workspace=workspace, kind="memory.decay", key=str(timezone.localdate()))
        schedule_catch_up(workspace)


@handles("memory.catch_up")
def run_catch_up(job: Job) -> None:
    notices = catch_up(job.workspace, waits_for_model=False)
    Outage.objects.note(job.workspace, Outage.Part.LOCAL_MODEL, is_down=bool(notices))
    if notices:
        raise RetryLater(SECONDS_BETWEEN_TRIES)


@handles(READ_BY_MODEL)
def run_read_by_model(job: Job) -> None:
    failure = read_by_model(job.workspace, no_progress)
    if read_locally(job.workspace, no_progress, stands_in=failure is not None):
        raise RetryLater(SECONDS_BETWEEN_TRIES)


@handles("memory.decay")
def run_decay(job: Job) -> None:
    decay(job.workspace)


@handles("memory.retention")
def run_retention(job: Job) -> None:
    apply_retention(job.workspace)
