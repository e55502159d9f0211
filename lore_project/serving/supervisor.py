"""Run Lore's parts as processes, start one again when it ends, and stop them all together."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from django.db import connections

from lore_project.serving.address import Address
from lore_project.serving.part import SECONDS_TO_FINISH
from lore_project.serving.presence import PARTS
from lore_project.serving.schedules import create_missing_schedules
from lore_project.serving.watchdog import keep_watch
from memory.errors import LoreError
from memory.models import Workspace
from memory.pipeline import schedule_catch_up
from memory.signals import workspace_opened
from memory.work.progress import notice

POLL_SECONDS = 0.2
LONGEST_PAUSE_SECONDS = 60


class Part:
    def __init__(self, name: str, address: Address) -> None:
        # -P keeps a folder called `memory` in the working directory from standing in for Lore's.
        self.command = [sys.executable, "-P", "-m", "lore_project.serving.part", name, address.host, str(address.port)]
        self.name, self.pause = name, 1
        self.start()

    def start(self) -> None:
        # Ctrl-C misses a group of its own. Not a session: Linux weighs priorities only within one.
        self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, process_group=0)
        self.started_at = time.monotonic()
        self.restart_at: float | None = None

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.restart_at is None and self.process.poll() is not None:
            ran_well = now - self.started_at > LONGEST_PAUSE_SECONDS
            self.pause = 1 if ran_well else min(2 * self.pause, LONGEST_PAUSE_SECONDS)
            self.restart_at = now + self.pause
            self.release()
            notice(f"{PARTS[self.name]} stopped (status {self.process.returncode}). Starting it in {self.pause} s.")
        elif self.restart_at is not None and now >= self.restart_at:
            self.start()

    def release(self) -> None:
        """The part stops when its standard input closes."""
        if self.process.stdin:
            self.process.stdin.close()


def serve(names: Collection[str], address: Address, when_ready: Callable[[], None]) -> None:
    """Runs until Ctrl-C or SIGTERM. The caller holds the servers, and has migrated."""
    create_missing_schedules()
    for workspace in Workspace.objects.all():
        workspace_opened.send(sender=Workspace, workspace=workspace)
        schedule_catch_up(workspace)  # for whatever an import left, as when a model could not be fetched
    parts: list[Part] = []
    stopping = threading.Event()
    try:
        if "web" in names:  # first and alone, so that it answers sooner
            parts.append(Part("web", address))
            wait_for_web(parts[0], address)
        parts.extend(Part(name, address) for name in names if name != "web")
        when_ready()
        connections.close_all()
        threading.Thread(target=keep_watch, args=[stopping], name="watchdog", daemon=True).start()
        while True:
            time.sleep(POLL_SECONDS)
            for part in parts:
                part.keep_running()
    except SystemExit:  # being told to stop is a server's normal end
        notice("Stopping...")
    finally:
        stopping.set()
        stop(parts)


def wait_for_web(web: Part, address: Address) -> None:
    while not address.answers():
        if web.process.poll() is not None:
            raise LoreError("The web server did not start. The lines above say why.")
        time.sleep(POLL_SECONDS)


def stop(parts: list[Part]) -> None:
    for part in parts:
        part.release()
    deadline = time.monotonic() + SECONDS_TO_FINISH
    with suppress(subprocess.TimeoutExpired, SystemExit):  # a second Ctrl-C cuts the wait short
        for part in parts:
            part.process.wait(max(0, deadline - time.monotonic()))
    for part in parts:
        part.process.kill()
        part.process.wait()
