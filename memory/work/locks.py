"""Locks that are released by themselves when a process is killed."""

import fcntl
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.db import Error, connection
from django.db.models import Model


@contextmanager
def file_lock(path: Path) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def lock_number(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)


def lock_until_commit(name: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [lock_number(name)])


def take_turn_with_erasure() -> None:
    """Whatever stores an answer's text takes turns with its erasure, so that none slips in while it is just going."""
    lock_until_commit("runs")


@contextmanager
def database_lock(name: str, *, wait: bool = True) -> Iterator[bool]:
    """Hold a lock across transactions and machines. Yields whether it was had."""
    call = "pg_advisory_lock(%s) IS NOT NULL" if wait else "pg_try_advisory_lock(%s)"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {call}", [lock_number(name)])
        (held,) = cursor.fetchone()
    try:
        yield held
    finally:
        if held:
            with suppress(Error), connection.cursor() as cursor:  # a lost connection has released it already
                cursor.execute("SELECT pg_advisory_unlock(%s)", [lock_number(name)])


@contextmanager
def claimed(name: str, ids: list[int], most: int) -> Iterator[list[int]]:
    """Hold the first of these ids that nobody else holds under that name."""
    space, each = lock_number(name) >> 32, "unnest(%s::bigint[]) id"
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT id FROM {each} WHERE pg_try_advisory_lock(%s, id::bit(32)::int) LIMIT %s", [ids, space, most]
        )
        held = [pk for (pk,) in cursor.fetchall()]
    try:
        yield held
    finally:
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute(f"SELECT pg_advisory_unlock(%s, id::bit(32)::int) FROM {each}", [space, held])


def lock_channel(channel: Model) -> None:
    """Writers of one channel take turns, which keeps its term counts exact."""
    lock_until_commit(f"channel:{channel.pk}")
