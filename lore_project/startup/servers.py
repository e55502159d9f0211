"""Give a command the servers that it needs, with an up-to-date schema."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.db import connection, connections

from lore_project.embedded.blank import BlankDatabase
from lore_project.embedded.postgres import Postgres
from lore_project.embedded.server import Server
from lore_project.embedded.valkey import Valkey
from lore_project.startup.schema import applied_migrations, apply_migrations, migration_files, unknown_migrations
from memory.errors import LoreError
from memory.ingest.rescreen import screen_if_due
from memory.work.locks import database_lock
from memory.work.progress import notice, progress

logger = logging.getLogger(__name__)
WATCH_SECONDS = 1

# A process that was forked in the middle of a check would keep the check's file lock for good.
checking = threading.Lock()
os.register_at_fork(before=checking.acquire, after_in_parent=checking.release, after_in_child=checking.release)


def embedded_servers(*, broker: bool) -> list[Server]:
    config = settings.CONFIG
    wanted = [(Postgres, not config.database_url), (Valkey, broker and not config.redis_url)]
    return [kind(config.home, config.cache) for kind, needed in wanted if needed]


@contextmanager
def running_servers(*, long_running: bool = False) -> Iterator[None]:
    """A long-running command also gets Valkey, and has an embedded server that dies started again."""
    with ExitStack() as stack:
        servers = embedded_servers(broker=long_running)
        for server in servers:
            stack.enter_context(server.lease())
        if long_running:
            stack.enter_context(watching(servers))
        stack.callback(connections.close_all)
        yield


@contextmanager
def watching(servers: list[Server]) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(WATCH_SECONDS):
            for server in servers:
                try:
                    with checking:
                        if server.process() is None:
                            server.ensure_running()
                except (LoreError, OSError) as error:
                    logger.error("%s", error)

    watcher = threading.Thread(target=watch, name="server-watch", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def migrate() -> None:
    config = settings.CONFIG
    files = migration_files()
    # Every command passes this lock before it stores anything, so a blank database is still blank when it is saved.
    with database_lock("migrate"):
        applied = applied_migrations()
        if later := unknown_migrations(applied):
            raise LoreError(f"A newer Lore has upgraded this database ({later[0]}). Upgrade this one too.")
        if pending := files.keys() - applied:
            is_new = not config.database_url and not connection.introspection.table_names()
            blank = BlankDatabase(config.home, config.cache, files.values()) if is_new else None
            if blank and blank.restore():
                return
            notice(f"Preparing the database ({len(pending)} migrations)...")
            apply_migrations()
            if blank:
                blank.save()
        screen_if_due(progress)
