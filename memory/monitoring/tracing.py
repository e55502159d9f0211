"""One id from an event to its answer, and the steps on the way, which feed both the log and the metrics."""

import logging
import threading
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from auditlog.cid import correlation_id

logger = logging.getLogger("memory.tracing")  # operators filter their logs by this name
BUCKET_SECONDS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)

tally: Counter[str] = Counter()
"""By `step|kind|outcome|bucket`, where the bucket `ms` holds the time. `take_tally` empties it."""
tally_lock = threading.Lock()


def current_trace() -> str:
    return str(correlation_id.get() or "")


@contextmanager
def traced(trace: str = "") -> Iterator[str]:
    """Log lines, jobs and audit entries that are made inside carry this id, or a new one."""
    token = correlation_id.set(trace or uuid4().hex[:16])
    try:
        yield current_trace()
    finally:
        correlation_id.reset(token)


def record_step(step: str, kind: str, outcome: str, seconds: float, **ids: str | int) -> None:
    """`kind` and `outcome` become labels, so each has few values. Nothing here may be a person's text."""
    ms = round(seconds * 1000)
    with tally_lock:
        tally[f"{step}|{kind}|{outcome}|{bisect_left(BUCKET_SECONDS, seconds)}"] += 1
        tally[f"{step}|{kind}|{outcome}|ms"] += ms
    logger.info(step, extra={"fields": {"kind": kind, "outcome": outcome, "ms": ms, **ids}})


def take_tally() -> Counter[str]:
    with tally_lock:
        taken = tally.copy()
        tally.clear()
    return taken
