"""Run models on ONNX Runtime: one text a call, with the calls spread over the cores."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

from memory.work.locks import file_lock

MAX_THREADS = 8
BULK_NICENESS = 3  # half the share of a question. At 15, other programs on a busy host leave an import almost nothing
# On a CPU, the fused operator takes six times as long as the addition and the normalisation that it replaces.
SLOW_FUSIONS = ["SkipLayerNormFusion"]

is_bulk = ContextVar("is_bulk", default=False)


def open_session(path: Path) -> Any:
    """The weights are mapped from a copy in the cache, so every process on the machine shares them."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime as ort  # it reads that variable as it is imported

    def session(model: Path, options: ort.SessionOptions) -> Any:
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        return ort.InferenceSession(
            model, options, providers=["CPUExecutionProvider"], disabled_optimizers=SLOW_FUSIONS
        )

    folder = optimised_folder(path, ort.__version__)
    if not (folder / "model.onnx").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with file_lock(folder / "lock"):
            if not (folder / "model.onnx").exists():
                saving = ort.SessionOptions()
                # A higher level would tie the copy to this processor.
                saving.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
                saving.optimized_model_filepath = str(folder / "draft.onnx")
                saving.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
                saving.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
                session(path, saving)
                (folder / "draft.onnx").rename(folder / "model.onnx")
    loading = ort.SessionOptions()
    loading.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return session(folder / "model.onnx", loading)


def optimised_folder(model: Path, runtime_version: str) -> Path:
    status = model.stat()
    source = repr((model.resolve(), status.st_size, status.st_mtime_ns, runtime_version, SLOW_FUSIONS))
    return Path(settings.LORE_CACHE, "optimised", hashlib.sha256(source.encode()).hexdigest()[:16])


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
    return ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS), "model", lower_priority if for_bulk else None)


os.register_at_fork(after_in_child=pool.cache_clear)  # a child inherits none of the threads


def on_all_cores[T, R](work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` must not touch the database: these threads would keep their connections open."""
    return list(pool(is_bulk.get()).map(work, items)) if len(items) > 1 else [work(item) for item in items]
