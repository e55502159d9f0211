"""Run models on ONNX Runtime: one text a call, with the calls spread over the cores."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

MOST_THREADS = 8
BULK_NICENESS = 3  # half the share of a question. At 15, other programs on a busy host leave an import almost nothing

is_bulk = ContextVar("is_bulk", default=False)


def open_session(path: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # it reads that variable as it is imported

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@contextmanager
def in_bulk() -> Iterator[None]:
    """Models run on other threads, of low priority, so that no question queues behind an import."""
    token = is_bulk.set(True)
    try:
        yield
    finally:
        is_bulk.reset(token)


def lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere it would be the whole process's
        os.nice(max(0, BULK_NICENESS - os.nice(0)))


@cache
def pool(for_bulk: bool) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS), "model", lower_priority if for_bulk else None)


def on_all_cores[T, R](work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` must not touch the database: these threads would keep their connections open."""
    return list(pool(is_bulk.get()).map(work, items)) if len(items) > 1 else [work(item) for item in items]
