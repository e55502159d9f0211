"""Spread a large backlog of embedding or capture over every worker."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from django.db import Error, connection
from django.db.models import QuerySet

from memory.capture import store
from memory.capture.language_model import model_capture
from memory.capture.windows import readable_with
from memory.errors import ModelUnavailable
from memory.models import Job, Message, Workspace
from memory.neural.runtime import in_bulk
from memory.search import vectors
from memory.search.embedder import current_embedder
from memory.work.jobs import Lane, RetryLater, give_way_if_stopping, job_add
from memory.work.locks import claimed

HELP = "memory.help"
# One helper uses all of a machine's cores, so each worker runs one.
HELP_LANE = Lane("import-help", threads=1)
MAX_HELPERS = 8
ROWS_WORTH_SHARING = 2000
HELP_SECONDS = 20


@dataclass(frozen=True)
class Backlog:
    workspace: Workspace
    stage: str
    waiting: QuerySet[Message]
    batch_size: int
    work: Callable[[QuerySet[Message]], int]

    def take_batch(self) -> int:
        """Do the first messages that nobody else is working on, and return how many there were."""
        first = list(self.waiting.values_list("pk", flat=True)[: self.batch_size * (MAX_HELPERS + 1)])
        if not first:
            return 0
        with claimed(self.stage, first, self.batch_size) as ours:
            return self.work(self.waiting.filter(pk__in=ours))

    def since(self, start: datetime) -> "Backlog":
        return replace(self, waiting=self.waiting.filter(at__gte=start))


def embedding(workspace: Workspace) -> Backlog:
    embedder = current_embedder()
    waiting = vectors.unembedded(workspace, embedder.name).order_by("embedded_with", "pk")
    return Backlog(workspace, "embed", waiting, vectors.BATCH, partial(vectors.embed_batch, workspace, embedder))


def capturing(workspace: Workspace, *, stands_in: bool = False) -> Backlog:
    """What a language model will read is left to it, unless the local reader `stands_in` for one that cannot."""
    waiting = store.unread(workspace).order_by("channel", "at")
    clearance = model_capture().clearance(workspace)
    if clearance is not None and not stands_in:
        waiting = waiting.exclude(readable_with(clearance), awaits_model=True)
    work = partial(store.capture_batch, workspace, has_model=clearance is not None)
    return Backlog(workspace, "capture", waiting, store.BATCH, work)


BACKLOGS: dict[str, Callable[[Workspace], Backlog]] = {"embed": embedding, "capture": capturing}


@contextmanager
def shared_with_workers(backlog: Backlog, rows: int) -> Iterator[bool]:
    """Ask the workers to help, and yield whether the backlog is large enough for that. None may come."""
    if rows < ROWS_WORTH_SHARING:
        yield False
        return
    keys = [f"{backlog.stage}:{number}" for number in range(MAX_HELPERS)]
    for key in keys:
        job_add(workspace=backlog.workspace, kind=HELP, key=key, again=True)
    try:
        yield True
    finally:
        with suppress(Error):
            Job.objects.filter(workspace=backlog.workspace, kind=HELP, key__in=keys).delete()


@contextmanager
def shared_with_a_thread(backlog: Backlog) -> Iterator[None]:
    """A second thread takes batches too, so that the models keep running while the first one reads and writes rows."""
    stop = threading.Event()

    def work() -> None:
        try:
            with in_bulk():
                while not stop.is_set() and backlog.take_batch():
                    pass
        finally:
            connection.close()

    with ThreadPoolExecutor(1, "backlog") as thread:
        working = thread.submit(work)
        try:
            yield
        finally:
            stop.set()
    working.result()


def help_with_backlog(job: Job) -> None:
    """Work for a while, and then go to the back of the queue, so that two imports take turns."""
    deadline = time.monotonic() + HELP_SECONDS
    stage = job.key.partition(":")[0]
    with suppress(ModelUnavailable), in_bulk():  # whoever asked for help reports that
        backlog = BACKLOGS[stage](job.workspace)
        while backlog.take_batch():
            give_way_if_stopping()
            if time.monotonic() > deadline:
                raise RetryLater(0)
