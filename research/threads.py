"""Work side by side, each piece on a database connection of its own."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context

from django.db import connection


def start_in_thread[T](work: Callable[[], T]) -> Future[T]:
    """Inside a transaction the work is done at once, since another connection would not see what that has written."""
    future: Future[T] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    def in_thread() -> None:
        try:
            settle()
        finally:
            connection.close()

    if connection.in_atomic_block:
        settle()
    else:
        threading.Thread(target=copy_context().run, args=[in_thread], name="agent", daemon=True).start()
    return future
