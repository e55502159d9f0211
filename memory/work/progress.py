"""Notices and progress go to standard error, so that standard output holds only results."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

Advance = Callable[[int], None]
Meter = Callable[[str, int], AbstractContextManager[Advance]]
SECONDS_BETWEEN_LOG_LINES = 10


def notice(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def no_progress(label: str, total: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda count: None)


def time_left(done: int, total: int, seconds: float) -> str:
    """At the rate so far. Empty where that is not known yet, or nothing is left."""
    if not 0 < done < total:
        return ""
    minutes = round(seconds * (total - done) / done / 60)
    if minutes < 1:
        return "less than a minute left"
    return f"about {minutes} min left" if minutes < 120 else f"about {round(minutes / 60)} hours left"


@contextmanager
def progress(label: str, total: int) -> Iterator[Advance]:
    """A bar on a terminal; elsewhere a line now and then."""
    console = Console(stderr=True)
    if console.is_terminal and total:
        columns = TextColumn(f"{label:<20}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(True, True)
        with Progress(*columns, console=console, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total)
            yield lambda count: bar.advance(task, count)
        return
    done = 0
    started = shown = time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, shown
        done += count
        if (count and done >= total) or time.monotonic() - shown > SECONDS_BETWEEN_LOG_LINES:
            shown = time.monotonic()
            left = time_left(done, total, shown - started)
            notice(f"{label}: {min(done, total):,} of {total:,}" + (f", {left}" if left else ""))

    yield advance
