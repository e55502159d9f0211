"""Questions take turns at the cores, so that a crowd of them leaves a process able to do anything else."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from memory.errors import Busy

# In one process, whether they are being worked on, wait for a turn, or wait for a language model.
MAX_QUESTIONS = 32
# One more than the cores keeps them busy while a question waits for Postgres. Past four, the interpreter is the limit.
TURNS = min(os.cpu_count() or 1, 4) + 1
# Long research goes on after this, but no longer keeps others waiting.
TURN_SECONDS = 5

lock = threading.Lock()
admitted: set[threading.Event] = set()
"""For each question, the event that ends its turn."""
current_turn: ContextVar[threading.Event | None] = ContextVar("current_turn", default=None)


@cache
def turns() -> ThreadPoolExecutor:
    """Each of its threads stands for one turn, and its queue keeps the order of arrival."""
    return ThreadPoolExecutor(TURNS, "question-turn")


os.register_at_fork(after_in_child=turns.cache_clear)


def require_room() -> None:
    if len(admitted) >= MAX_QUESTIONS:
        raise Busy


def is_crowded() -> bool:
    """Whether a question is waiting for its turn."""
    with lock:
        return sum(not ended.is_set() for ended in admitted) > TURNS


@contextmanager
def question_turn() -> Iterator[None]:
    """Wait for a turn. Raises `Busy` at once when the queue is full."""
    begun, ended = threading.Event(), threading.Event()

    def hold_turn() -> None:
        begun.set()
        ended.wait(TURN_SECONDS)
        ended.set()

    with lock:
        require_room()
        turns().submit(hold_turn)
        admitted.add(ended)
    token = current_turn.set(ended)
    try:
        begun.wait()
        yield
    finally:
        ended.set()
        current_turn.reset(token)
        with lock:
            admitted.remove(ended)


def end_turn() -> None:
    """Call this before waiting for another machine, so that the next question can use the core meanwhile."""
    if ended := current_turn.get():
        ended.set()
