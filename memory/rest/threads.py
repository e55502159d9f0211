"""Run blocking work for an asynchronous door."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from channels.db import database_sync_to_async

from memory.work.question_queue import MAX_QUESTIONS

# The event loop's own pool has only six threads on two cores, and six slow questions would take them all.
threads = ThreadPoolExecutor(2 * MAX_QUESTIONS, "request")


async def in_thread[T](work: Callable[[], T]) -> T:
    result: T = await database_sync_to_async(work, thread_sensitive=False, executor=threads)()
    return result
