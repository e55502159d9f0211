"""A server that runs while at least one command holds a lease on it."""

import fcntl
import os
import shutil
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from lore_project.embedded.account import make_private_folder, server_account
from lore_project.embedded.install import server_programs
from lore_project.home import socket_folder
from memory.errors import LoreError
from memory.work.locks import file_lock

TIMEOUT_SECONDS = 120
POLL_SECONDS = 0.02
FULL_BYTES = 2**24


class Server(ABC):
    name: str
    stop_signal: int

    def __init__(self, home: Path, cache: Path) -> None:
        self.home, self.cache = home, cache
        self.programs = server_programs(cache)
        self.sockets = socket_folder(home)
        self.log = home / f"{self.name}.log"
        self.account = server_account(home)
        self.child: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def launch(self) -> subprocess.Popen[bytes]: ...

    @abstractmethod
    def answers(self) -> bool: ...

    @abstractmethod
    def process(self) -> psutil.Process | None:
        """The running server, whichever command started it."""

    @contextmanager
    def lease(self) -> Iterator[None]:
        """Keep the server up. Holders share a file lock, so a killed one needs no clean-up."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.home / f".{self.name}.users").open("a") as users:
            os.register_at_fork(after_in_child=users.close)  # a child takes a lease of its own
            try:
                with self.control():
                    fcntl.flock(users, fcntl.LOCK_SH)
                self.ensure_running()
                yield
            finally:
                with self.control():
                    try:
                        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        pass
                    else:
                        self.stop()
                    fcntl.flock(users, fcntl.LOCK_UN)

    @contextmanager
    def control(self) -> Iterator[None]:
        with file_lock(self.home / f".{self.name}.control"):
            yield

    def ensure_running(self) -> None:
        """Start the server unless it runs. Long-running commands call this again to revive one that died."""
        with self.control():
            deadline = time.monotonic() + TIMEOUT_SECONDS
            child = None
            while not self.answers():
                if child is None and self.process() is None:
                    self.prepare_folders()
                    child = self.child = self.launch()
                if (child and child.poll() is not None) or time.monotonic() > deadline:
                    raise self.failure()
                time.sleep(POLL_SECONDS)

    def prepare_folders(self) -> None:
        if self.account:
            self.account.admit(self.home, "LORE_HOME")
            self.account.admit(self.cache, "LORE_CACHE")
        make_private_folder(self.sockets, self.account)

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            # One that was launched a moment ago has not written its pid file yet.
            starting = psutil.Process(self.child.pid) if self.child and self.child.poll() is None else None
            if process := self.process() or starting:
                process.send_signal(self.stop_signal)
                deadline = time.monotonic() + TIMEOUT_SECONDS
                while is_alive(process) and time.monotonic() < deadline:
                    time.sleep(POLL_SECONDS)

    def spawn(self, program: str, *arguments: str | Path) -> subprocess.Popen[bytes]:
        """Run one of the server's programs in a session of its own, so that Ctrl-C reaches Lore first."""
        with open(self.log, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            return subprocess.Popen(
                [self.programs / program, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"PATH": os.defpath},
                start_new_session=True,
                **(self.account.popen_options() if self.account else {}),
            )

    def process_in(self, pid_file: Path, folder: Path) -> psutil.Process | None:
        """After a crash or a reboot the file may name an unrelated process, so its working folder is checked too."""
        try:
            process = psutil.Process(int(pid_file.read_text().split("\n")[0]))
            return process if is_alive(process) and self.name in process.name() and works_in(process, folder) else None
        except (OSError, ValueError, psutil.Error):
            return None

    def failure(self) -> LoreError:
        if shutil.disk_usage(self.home).free < FULL_BYTES:  # and so the log may not say why
            return LoreError(f"The embedded {self.name} did not start: the disk of {self.home} is full. Make room.")
        lines = self.log.read_text(errors="replace").strip().splitlines() if self.log.exists() else []
        causes = [line for line in lines[-8:] if "FATAL" in line or "error" in line] or lines or ["no output"]
        return LoreError(f"The embedded {self.name} did not start: {causes[-1].strip()} (see {self.log})")


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def works_in(process: psutil.Process, folder: Path) -> bool:
    try:
        return Path(process.cwd()) == folder
    except psutil.AccessDenied:  # root in a container may not look into another account's process
        return process.uids().real == folder.stat().st_uid
