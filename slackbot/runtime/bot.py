"""The running bot: a socket for each connected workspace, and the workers that deal with what arrives."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from memory.errors import LoreError, ModelUnavailable
from memory.neural.encoders import encoder
from memory.search.embedder import current_embedder
from memory.work.jobs import RetryLater, describe_failure
from memory.work.progress import notice
from memory.work.worker import running_worker
from slackbot.client import SlackUnavailable
from slackbot.install.connection import connect_from_settings
from slackbot.lanes import BOT_LANES
from slackbot.models import Installation
from slackbot.models.connection import HEARTBEAT
from slackbot.sync.schedule import schedule_sync

if TYPE_CHECKING:
    from slackbot.runtime.socket import Socket

logger = logging.getLogger(__name__)
WATCH_SECONDS = 1
POLL_SECONDS = 0.5
SECONDS_TO_FINISH_JOBS = 15
SYNC_SECONDS = 3600
# The SDK reconnects by itself. After this long with no socket or no database, Lore starts afresh and catches up.
RESTART_AFTER_SECONDS = 30
LONGEST_WAIT_SECONDS = 60


@dataclass
class SocketState:
    """One workspace's socket, and when it next needs something.

    The times are by the wall clock, because that keeps running while the machine is suspended.
    """

    tokens: tuple[str, str]
    socket: "Socket | None" = None
    last_open_at: float = 0
    failures: int = 0
    next_try: float = 0
    next_heartbeat: float = 0
    next_sync: float = 0

    def close(self) -> None:
        if self.socket:  # the SDK takes seconds to close one
            threading.Thread(target=self.socket.close, name="slack-close").start()
            self.socket = None


class Bot:
    def __init__(self) -> None:
        import_module("slackbot.tasks")
        self.stopping = threading.Event()
        self.sockets: dict[int, SocketState] = {}
        self.settings_due: float | None = 0

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                self.check_workspaces()
            except Error as error:
                logger.info("Waiting for the database: %s", describe_failure(error))
                connection.close()
            except Exception as error:
                logger.error("%s", describe_failure(error))
            self.stopping.wait(WATCH_SECONDS)
        for state in self.sockets.values():
            state.close()
        connection.close()

    def connect_settings(self) -> None:
        """A Slack that cannot be reached is tried again. Tokens that it refuses stop no other workspace."""
        if self.settings_due is None or time.time() < self.settings_due:
            return
        self.settings_due = time.time() + RESTART_AFTER_SECONDS
        try:
            connect_from_settings()
            self.settings_due = None
        except SlackUnavailable as error:
            logger.warning("%s Lore keeps trying.", error)
        except LoreError as error:
            logger.error("%s", error)
            self.settings_due = None

    def check_workspaces(self) -> None:
        self.connect_settings()
        wanted = Installation.objects.active().in_bulk()
        for pk, state in list(self.sockets.items()):
            if pk not in wanted or state.tokens != (wanted[pk].bot_token, wanted[pk].app_token):
                self.sockets.pop(pk).close()
        for pk, installation in wanted.items():
            state = self.sockets.setdefault(pk, SocketState((installation.bot_token, installation.app_token)))
            self.check_socket(installation, state)

    def check_socket(self, installation: Installation, state: SocketState) -> None:
        now = time.time()
        if state.socket and now - state.last_open_at > RESTART_AFTER_SECONDS:
            state.close()
        if state.socket is None and now >= state.next_try:
            self.open_socket(installation, state)
        if state.socket and state.socket.is_open:
            try:
                state.socket.check_app()
            except LoreError as error:
                self.back_off(installation, state, error)
                return
            state.last_open_at = now
            if state.socket.sockets_app:
                state.failures = 0
            if now >= state.next_heartbeat:
                Installation.objects.filter(pk=installation.pk).update(seen_at=timezone.now(), error="")
                state.next_heartbeat = now + HEARTBEAT.total_seconds()
        if now >= state.next_sync:  # also with no socket: this is how an unheard uninstall is noticed
            schedule_sync(installation.workspace)
            state.next_sync = now + SYNC_SECONDS

    def open_socket(self, installation: Installation, state: SocketState) -> None:
        from slackbot.runtime.socket import Socket  # Bolt is slow to import

        Installation.objects.filter(pk=installation.pk).update(connected_at=timezone.now())
        try:
            state.socket = Socket(installation)
            state.socket.open()
        except (LoreError, RetryLater) as error:
            self.back_off(installation, state, error)
        else:
            state.last_open_at = time.time()
            state.next_heartbeat = 0
            state.next_sync = 0
            if state.socket.is_open:
                notice(f"Connected to Slack: {installation}.")

    def back_off(self, installation: Installation, state: SocketState, error: LoreError | RetryLater) -> None:
        state.close()
        state.failures += 1
        wait = error.seconds if isinstance(error, RetryLater) else min(2**state.failures, LONGEST_WAIT_SECONDS)
        state.next_try = time.time() + wait
        cause = "Slack asks Lore to wait." if isinstance(error, RetryLater) else str(error)
        logger.warning("%s is not connected. %s", installation, cause)
        Installation.objects.filter(pk=installation.pk).update(error=cause, seen_at=None)


def warm_up() -> None:
    """So that the first question is answered as quickly as the rest."""
    try:
        current_embedder()
        for name in ("reader", "subjects", "links", "answers"):
            encoder(name)
    except ModelUnavailable as error:
        logger.warning("%s", error)


@contextmanager
def running_bot() -> Iterator[None]:
    """Serve every connected workspace, and any that is connected meanwhile. Capture needs a Celery worker too."""
    bot = Bot()
    if settings.LORE_SLACK_BOT_TOKEN or Installation.objects.active().exists():
        threading.Thread(target=warm_up, name="slack-warm-up", daemon=True).start()
    watcher = threading.Thread(target=bot.run, name="slack-bot", daemon=True)
    # It polls, so that Slack goes on with no broker.
    with running_worker(BOT_LANES, seconds_to_finish=SECONDS_TO_FINISH_JOBS, poll_seconds=POLL_SECONDS):
        watcher.start()
        try:
            yield
        finally:
            bot.stopping.set()
            watcher.join(timeout=5)
