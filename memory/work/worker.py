"""Run the jobs of some lanes, on threads that last only while there is work."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import Error, connection
from django.db.models import Count

from memory.work.jobs import Lane, describe_failure, due_jobs, lane_of, run_due_jobs, work_arrived

logger = logging.getLogger(__name__)


class Worker:
    """Any number of workers may serve a lane. The claim in Postgres keeps them apart."""

    def __init__(self, lanes: Collection[Lane], poll_seconds: float | None) -> None:
        self.poll_seconds = poll_seconds
        self.threads: dict[Lane, set[threading.Thread]] = {lane: set() for lane in lanes}
        self.stopped = threading.Event()
        self.dispatcher = threading.Thread(target=self.dispatch, name="job-dispatcher", daemon=True)

    def dispatch(self) -> None:
        """Each round adds at most one thread to a lane. A thread that finds a job calls for the next round."""
        while not self.stopped.is_set():
            work_arrived.clear()
            with own_connection():
                for lane, count in due_by_lane().items():
                    if lane in self.threads and len(self.threads[lane]) < min(count, lane.threads):
                        thread = threading.Thread(target=self.work, args=[lane], name=lane.name, daemon=True)
                        self.threads[lane].add(thread)
                        thread.start()
            work_arrived.wait(self.poll_seconds)

    def work(self, lane: Lane) -> None:
        count = 0
        try:
            with own_connection():
                count = run_due_jobs(lane, until=self.stopped, on_claim=work_arrived.set)
        finally:
            self.threads[lane].discard(threading.current_thread())
        if count:  # the last job may have added one to another lane
            work_arrived.set()

    def stop(self, seconds: float) -> None:
        """A job that is still running after that long is abandoned, and runs again at the next start."""
        deadline = time.monotonic() + seconds
        self.stopped.set()
        work_arrived.set()
        self.dispatcher.join(seconds)
        for threads in self.threads.values():
            for thread in threads.copy():
                thread.join(max(0, deadline - time.monotonic()))


def due_by_lane() -> Counter[Lane]:
    counts: Counter[Lane] = Counter()
    for kind, count in due_jobs().values_list("kind").annotate(Count("pk")):
        counts[lane_of(kind)] += count
    return counts


@contextmanager
def own_connection() -> Iterator[None]:
    """A failure ends this round only. The next starts on another connection."""
    try:
        yield
    except Error as error:
        logger.info("Waiting for the database: %s", describe_failure(error))
    except Exception as error:
        logger.error("Could not look for jobs: %s", describe_failure(error))
    finally:
        connection.close()


@contextmanager
def running_worker(
    lanes: Collection[Lane], *, seconds_to_finish: float, poll_seconds: float | None = None
) -> Iterator[None]:
    """With no `poll_seconds` it looks for work only when `work_arrived` is set."""
    worker = Worker(lanes, poll_seconds)
    worker.dispatcher.start()
    try:
        yield
    finally:
        worker.stop(seconds_to_finish)
