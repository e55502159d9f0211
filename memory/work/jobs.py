"""Durable work: Postgres records it, and Celery only wakes a worker.

An app declares handlers with `@handles("kind", lane)` in its `tasks` module. A handler may run more than once, so its
effects must be keyed.
"""

import errno
import logging
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from celery import current_app
from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules
from kombu.exceptions import OperationalError as BrokerError
from psycopg.errors import DiskFull

from memory.access import Actor
from memory.audit import audit
from memory.errors import Busy, LoreError, NotFound
from memory.models import Job, Role, Workspace
from memory.monitoring.tracing import current_trace, record_step, traced
from memory.work.locks import claimed

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lane:
    """Jobs wait only for others of their own lane. Each worker runs up to `threads` of them at once."""

    name: str
    threads: int


BACKGROUND = Lane("background", threads=4)

Handler = Callable[[Job], None]
HANDLERS: dict[str, Handler] = {}
LANES: dict[str, Lane] = {}
REARM = "memory.rearm"
MAX_ATTEMPTS = 8
CLAIM_WINDOW = 500  # jobs that are running stay at the head of the queue
OUT_OF_ROOM_SECONDS = 10

stopping = threading.Event()
"""Set once this process has been told to end."""
work_arrived = threading.Event()
"""Wakes the worker of this process."""


class RetryLater(Exception):
    """Raised by a handler that must wait, as for a rate limit. It does not count as a failure."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def give_way_if_stopping() -> None:
    """A long job calls this wherever it could resume."""
    if stopping.is_set():
        raise RetryLater(0)


def handles(kind: str, lane: Lane = BACKGROUND) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS[kind], LANES[kind] = handler, lane
        return handler

    return register


def job_add(
    *,
    workspace: Workspace,
    kind: str,
    key: str = "",
    payload: dict[str, Any] | None = None,
    run_after: datetime | None = None,
    urgent: bool = False,
    again: bool = False,
    wake: bool = True,
) -> Job:
    """Record work, once for each key. With `again`, work that has begun or finished under that key runs once more.

    With `wake=False` the caller does not wait for the broker, and the next sweep finds the job.
    """
    wanted = {"payload": payload or {}, "run_after": run_after or timezone.now(), "urgent": urgent}
    wanted["trace"] = current_trace()
    job, created = Job.objects.get_or_create(workspace=workspace, kind=kind, key=key, defaults=wanted)
    if again and not created:
        if run_after or payload or not transaction.get_connection().in_atomic_block:
            rearm(job, **wanted)
        else:
            rearm_without_waiting(job, **wanted)
    if wake and (created or again):
        transaction.on_commit(wake_worker)
    return job


def rearm(job: Job, **changes: Any) -> None:
    Job.objects.filter(pk=job.pk).update(
        status=Job.Status.PENDING, attempts=0, error="", generation=F("generation") + 1, **changes
    )


def rearm_without_waiting(job: Job, **changes: Any) -> None:
    """Many transactions ask for one job, in any order with their other locks, so a wait for its row could deadlock."""
    if Job.objects.filter(pk=job.pk).select_for_update(no_key=True, skip_locked=True).values("pk").first():
        rearm(job, **changes)
        return
    # In case this process dies just after its commit.
    standby = Job.objects.create(workspace_id=job.workspace_id, kind=REARM, key=uuid4().hex, payload={"job": job.pk})

    def rearm_after_commit() -> None:
        rearm(job, **changes)
        standby.delete()

    transaction.on_commit(rearm_after_commit, robust=True)


@handles(REARM)
def run_rearm(standby: Job) -> None:
    if job := Job.objects.filter(pk=standby.payload["job"]).first():
        rearm(job, run_after=timezone.now())


@transaction.atomic
def job_retry(*, actor: Actor, job_id: int) -> None:
    actor.require_role(Role.OPERATOR)
    job = Job.objects.filter(workspace=actor.workspace, pk=job_id, status=Job.Status.PARKED).first()
    if job is None:
        raise NotFound("There is no such parked job.")
    rearm(job, run_after=timezone.now())
    audit(actor=actor, event="job.retried", target=job)
    transaction.on_commit(wake_worker)


def has_broker() -> bool:
    """The embedded Valkey runs only while Lore is being served. A short command is spared loading a client for it."""
    url: str = settings.LORE_REDIS_URL
    return not url.startswith("unix://") or Path(url.removeprefix("unix://")).exists()


def wake_worker() -> None:
    work_arrived.set()
    if not has_broker():
        return
    try:
        current_app.send_task("memory.run_jobs", expires=60)
    except (BrokerError, OSError):
        logger.debug("No broker to wake a worker through; the sweep will find the job.")


@cache
def load_handlers() -> None:
    autodiscover_modules("tasks")


def all_lanes() -> set[Lane]:
    load_handlers()
    return set(LANES.values())


def lane_of(kind: str) -> Lane:
    return LANES.get(kind, BACKGROUND)


def due_jobs(lane: Lane | None = None) -> QuerySet[Job]:
    """Of one lane or of all. A job stays due until it has ended."""
    load_handlers()
    due = Job.objects.filter(status=Job.Status.PENDING, run_after__lte=timezone.now())
    if lane == BACKGROUND:  # also a kind that has no handler, so that it is parked where operators see it
        return due.exclude(kind__in=[kind for kind in LANES if LANES[kind] != lane])
    return due.filter(kind__in=[kind for kind in LANES if LANES[kind] == lane]) if lane else due


def run_due_jobs(
    lane: Lane | None = None, *, until: threading.Event | None = None, on_claim: Callable[[], None] | None = None
) -> int:
    """Run jobs until none is due, and return how many ran. Any number of threads may call this at once."""
    count = 0
    while not stopping.is_set() and not (until and until.is_set()):
        due = due_jobs(lane)
        first = list(due.order_by("-urgent", "run_after", "pk").values_list("pk", flat=True)[:CLAIM_WINDOW])
        # The claim is a session lock, so the job of a killed worker is free again at once.
        with claimed("job", first, 1) as ours:
            if not ours:
                break
            if job := due.select_related("workspace").filter(pk__in=ours).first():  # unless it has just ended
                if on_claim:
                    on_claim()
                run_job(job)
                count += 1
    return count


def run_job(job: Job) -> None:
    with traced(job.trace):
        started = time.perf_counter()
        outcome = attempt(job)
        record_step("job", job.kind, outcome, time.perf_counter() - started, job=job.pk)


def attempt(job: Job) -> str:
    """Returns how it went."""
    row = Job.objects.filter(pk=job.pk, generation=job.generation)
    if job.attempts >= MAX_ATTEMPTS:
        row.update(status=Job.Status.PARKED, error=job.error or "The worker died on every attempt.")
        return "failed"
    row.update(attempts=job.attempts + 1)  # counted first, so that a job which kills its worker is parked too
    try:
        HANDLERS[job.kind](job)
    except (RetryLater, Busy) as wait:
        row.update(attempts=job.attempts, run_after=timezone.now() + timedelta(seconds=wait.seconds))
        return "waiting"
    except Exception as error:
        if isinstance(error, (InterfaceError, OperationalError)) and not transaction.get_connection().is_usable():
            raise
        cause = describe_failure(error)
        logger.warning("Job %s (%s) failed: %s", job.pk, job.kind, cause)
        count, pause = (job.attempts, OUT_OF_ROOM_SECONDS) if lacks_room(error) else (job.attempts + 1, 3**job.attempts)
        status = Job.Status.PARKED if count >= MAX_ATTEMPTS else Job.Status.PENDING
        row.update(status=status, attempts=count, error=cause, run_after=timezone.now() + timedelta(seconds=pause))
        return "failed"
    row.update(status=Job.Status.DONE, error="")
    return "done"


def lacks_room(error: Exception) -> bool:
    """A full disk is no fault of the job's, so it is never parked for one."""
    is_local = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return is_local or isinstance(error.__cause__, DiskFull)


def describe_failure(error: Exception) -> str:
    """Operators read this, and another library's message may quote private text."""
    if isinstance(error, LoreError):
        return str(error)
    if lacks_room(error):
        return "The disk is full."
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {place.name} ({place.filename.rsplit('/', 1)[-1]}:{place.lineno})"
