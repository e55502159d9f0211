"""Which parts are running, on any machine, and what they have done. Each process renews a short-lived key."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast
from uuid import uuid4

from django.conf import settings
from redis import Redis, RedisError

from memory.monitoring.tracing import take_tally

RENEW_SECONDS = 5
PARTS = {"web": "Web server", "worker": "Worker", "beat": "Scheduler", "slack": "Slack bot"}
TALLY = "lore:tally"


def broker() -> Redis:
    client: Redis = Redis.from_url(settings.LORE_REDIS_URL, socket_connect_timeout=2, socket_timeout=2)
    return client


def broker_answers() -> bool:
    with suppress(RedisError, OSError), broker() as client:
        return bool(client.ping())
    return False


@contextmanager
def reporting_presence(part: str) -> Iterator[None]:
    key = f"lore:running:{part}:{uuid4().hex}"
    ended = threading.Event()

    def renew() -> None:
        report(key)
        while not ended.wait(RENEW_SECONDS):
            report(key)
        report(key, is_running=False)

    reporter = threading.Thread(target=renew, name="presence", daemon=True)
    reporter.start()
    try:
        yield
    finally:
        ended.set()
        reporter.join()


def report(key: str, *, is_running: bool = True) -> None:
    with suppress(RedisError, OSError), broker() as client:
        client.set(key, 1, px=3000 * RENEW_SECONDS if is_running else 1)
        with client.pipeline() as writes:
            for name, count in take_tally().items():
                writes.hincrby(TALLY, name, count)
            writes.execute()


def running_parts() -> Counter[str]:
    """How many processes of each."""
    with suppress(RedisError, OSError), broker() as client:
        names = (key.decode().split(":")[2] for key in set(client.scan_iter("lore:running:*", 1000)))
        return Counter(name for name in names if name in PARTS)
    return Counter()


def shared_tally() -> dict[str, int]:
    with suppress(RedisError, OSError), broker() as client:
        return {name.decode(): int(count) for name, count in cast(dict[bytes, bytes], client.hgetall(TALLY)).items()}
    return {}


def needed_parts(*, slack: bool) -> list[str]:
    """The bot only waits until a workspace is connected."""
    return [part for part in PARTS if slack or part != "slack"]
