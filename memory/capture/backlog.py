"""Spread a large backlog of embedding or capture over every worker."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from django.db import Error
from django.db.models import QuerySet

from memory.capture import store
from memory.capture.model import model_capture
from memory.capture.windows import readable_with
from memory.errors import ModelUnavailable
from memory.models import Job, Message, Workspace
from memory.neural.runtime import in_bulk
from memory.search import vectors
from memory.search.embedder import current_embedder
from memory.work.jobs import RetryLater, give_way_if_stopping, job_add
from memory.work.locks import claimed

KIND = "memory.help"
MOST_HELPERS = 8
ROWS_WORTH_SHARING = 2000
SHIFT_SECONDS = 20
REST_SECONDS = 5

helping = threading.Lock()
"""One helper uses all of a machine's cores, so a second would only take a thread from other jobs."""


@dataclass(frozen=True)
class Backlog:
    workspace: Workspace
    stage: str
    waiting: QuerySet[Message]
    batch_size: int
    work: Callable[[QuerySet[Message]], int]

    def take_batch(self) -> int:
        """Do the first messages that nobody else is working on, and return how many there were."""
        first = list(self.waiting.values_list("pk", flat=True)[: self.batch_size * (MOST_HELPERS + 1)])
        if not first:
            return 0
        with claimed(self.stage, first, self.batch_size) as ours:
            return self.work(self.waiting.filter(pk__in=ours))


def embedding(workspace: Workspace) -> Backlog:
    embedder = current_embedder()
    waiting = vectors.unembedded(workspace, embedder.name).order_by("embedded_with", "pk")
    return Backlog(workspace, "embed", waiting, vectors.BATCH, partial(vectors.embed_batch, workspace, embedder))


def capturing(workspace: Workspace, *, stands_in: bool = False) -> Backlog:
    """What a language model will read is left to it, unless the local reader `stands_in` for one that cannot."""
    waiting, clearance = store.unread(workspace).order_by("channel", "at"), model_capture().clearance(workspace)
    if clearance is not None and not stands_in:
        waiting = waiting.exclude(readable_with(clearance), awaits_model=True)
    work = partial(store.capture_batch, workspace, has_model=clearance is not None)
    return Backlog(workspace, "capture", waiting, store.BATCH, work)


BACKLOGS: dict[str, Callable[[Workspace], Backlog]] = {"embed": embedding, "capture": capturing}


@contextmanager
def helpers_called(backlog: Backlog, rows: int) -> Iterator[bool]:
    """Yields whether there are rows enough. The caller does not count on any help coming."""
    if rows < ROWS_WORTH_SHARING:
        yield False
        return
    keys = [f"{backlog.stage}:{number}" for number in range(MOST_HELPERS)]
    for key in keys:
        job_add(workspace=backlog.workspace, kind=KIND, key=key, again=True)
    try:
        yield True
    finally:
        with suppress(Error):
            Job.objects.filter(workspace=backlog.workspace, kind=KIND, key__in=keys).delete()


def help_out(job: Job) -> None:
    """One shift, after which the job goes to the back of the queue."""
    if not helping.acquire(blocking=False):
        raise RetryLater(REST_SECONDS)
    try:
        with suppress(ModelUnavailable), in_bulk():  # whoever called for help reports that
            backlog, end = BACKLOGS[job.key.split(":")[0]](job.workspace), time.monotonic() + SHIFT_SECONDS
            while backlog.take_batch():
                give_way_if_stopping()
                if time.monotonic() > end:
                    raise RetryLater(0)
    finally:
        helping.release()
