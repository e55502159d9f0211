"""Run Lore's parts as processes, start one again when it ends, and stop them all together."""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from django.conf import settings
from django.db import connections

from lore_project.cli import importing
from lore_project.serving.address import Address
from lore_project.serving.part import SECONDS_TO_FINISH, WATCHDOG, run_part
from lore_project.serving.presence import PARTS
from lore_project.serving.schedules import create_missing_schedules
from memory.errors import LoreError
from memory.models import Workspace
from memory.neural import encoders
from memory.neural.hub import local_folder
from memory.pipeline import schedule_catch_up
from memory.search.embedder import FILES, configured_local_embedder
from memory.signals import workspace_opened
from memory.work.jobs import load_handlers
from memory.work.progress import notice

POLL_SECONDS = 0.2
LONGEST_PAUSE_SECONDS = 60
TITLES = PARTS | {WATCHDOG: "Watchdog"}
# Forked parts share the memory of all that the supervisor has imported. The libraries of macOS do not survive a fork.
FORKS = sys.platform == "linux"
Process = multiprocessing.get_context("fork").Process if FORKS else multiprocessing.get_context("spawn").Process


class Part:
    def __init__(self, name: str, address: Address) -> None:
        self.name = name
        self.address = address
        self.pause = 1
        self.start()

    def start(self) -> None:
        self.process = Process(target=run_part, args=(self.name, self.address.host, self.address.port, os.getpid()))
        self.process.start()
        self.started_at = time.monotonic()
        self.restart_at: float | None = None

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.restart_at is None and not self.process.is_alive():
            ran_well = now - self.started_at > LONGEST_PAUSE_SECONDS
            self.pause = 1 if ran_well else min(2 * self.pause, LONGEST_PAUSE_SECONDS)
            self.restart_at = now + self.pause
            notice(f"{TITLES[self.name]} stopped (status {self.process.exitcode}). Starting it in {self.pause} s.")
        elif self.restart_at is not None and now >= self.restart_at:
            self.start()


def serve(names: Collection[str], address: Address, when_ready: Callable[[], None]) -> None:
    """Runs until Ctrl-C or SIGTERM. The caller holds the servers, and has migrated."""
    create_missing_schedules()
    for workspace in Workspace.objects.all():
        workspace_opened.send(sender=Workspace, workspace=workspace)
        schedule_catch_up(workspace)  # for whatever an import left, as when a model could not be fetched
    parts: list[Part] = []
    if FORKS:
        prepare_to_fork(names)
    try:
        if "web" in names:  # first and alone, so that it answers sooner
            parts.append(Part("web", address))
            wait_for_web(parts[0], address)
        parts.extend(Part(name, address) for name in [*names, WATCHDOG] if name != "web")
        when_ready()
        connections.close_all()
        while True:
            time.sleep(POLL_SECONDS)
            for part in parts:
                part.keep_running()
    except SystemExit:  # being told to stop is a server's normal end
        notice("Stopping...")
    finally:
        stop(parts)


def prepare_to_fork(names: Collection[str]) -> None:
    """The imports are frozen, or each child's garbage collector would write to every shared page."""
    with importing():
        load_handlers()  # between them, they import most of Lore
        if len({"web", "worker", "slack"} & set(names)) > 1:
            load_cached_models()
    connections.close_all()


def load_cached_models() -> None:
    """The parts then share their graphs and tokenizers too. A model that must be fetched waits until it is needed."""
    if local_folder(settings.LORE_EMBEDDING_MODEL, FILES):
        configured_local_embedder()
    for name in encoders.PARTS:
        if (encoders.built_folder(name) / "model.onnx").exists():
            encoders.encoder(name)


def wait_for_web(web: Part, address: Address) -> None:
    while not address.answers():
        if not web.process.is_alive():
            raise LoreError("The web server did not start. The lines above say why.")
        time.sleep(POLL_SECONDS)


def stop(parts: list[Part]) -> None:
    for part in parts:
        part.process.terminate()
    deadline = time.monotonic() + SECONDS_TO_FINISH
    with suppress(SystemExit):  # a second Ctrl-C cuts the wait short
        for part in parts:
            part.process.join(max(0, deadline - time.monotonic()))
    for part in parts:
        part.process.kill()
        part.process.join()
