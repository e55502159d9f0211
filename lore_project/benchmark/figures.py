import resource
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from memory.work.progress import progress


@dataclass(frozen=True)
class Figure:
    measure: str
    value: float
    unit: str
    note: str = ""


def seconds_for(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def percentiles(measure: str, seconds: Sequence[float]) -> Iterator[Figure]:
    for rank in (50, 95):
        yield Figure(f"{measure} p{rank}", 1000 * float(np.percentile(seconds, rank)), "ms", f"of {len(seconds):,}")


def latency[T](measure: str, work: Callable[[T], object], inputs: Sequence[T]) -> Iterator[Figure]:
    """The first input only loads the models."""
    work(inputs[0])
    seconds = []
    with progress(measure.capitalize(), len(inputs) - 1) as advance:
        for each in inputs[1:]:
            started = time.perf_counter()
            work(each)
            seconds.append(time.perf_counter() - started)
            advance(1)
    yield from percentiles(measure, seconds)


def peak_memory(moment: str) -> Figure:
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Figure(f"peak memory {moment}", kilobytes / 1024, "MiB", "without Postgres")
