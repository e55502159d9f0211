"""Drive an installed Lore from outside, so that one measure serves for any version."""

import os
import socket
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

THIS_LORE = Path(sys.executable).with_name("lore")
IDLE_CORES = 0.1
IDLE_PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Installation:
    program: Path
    settings: dict[str, str] = field(default_factory=dict)

    def run(self, *arguments: str) -> str:
        command = [str(self.program), *arguments]
        return subprocess.check_output(command, env=os.environ | self.settings, text=True)

    @contextmanager
    def started(self, *arguments: str, core: int | None = None) -> Iterator[psutil.Popen]:
        """With `core`, the command and its children run on that core alone."""
        pinning = [] if core is None else ["taskset", "--cpu-list", str(core)]
        command = [*pinning, str(self.program), *arguments]
        with psutil.Popen(command, env=os.environ | self.settings, stdout=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()

    @contextmanager
    def serving(self, *arguments: str, core: int | None = None) -> Iterator[psutil.Popen]:
        with self.started("runlore", *arguments, core=core) as runlore:
            if not runlore.stdout.readline():
                sys.exit("Lore did not start. The lines above say why.")
            yield runlore


def add_program_option(parser: ArgumentParser) -> None:
    parser.add_argument("--lore", type=Path, default=THIS_LORE, help="the program to measure (default: this one)")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def cpu_seconds(process: psutil.Process) -> float:
    """Of it and all its descendants, the ended ones included."""
    total = 0.0
    for each in family(process):
        with suppress(psutil.NoSuchProcess):
            times = each.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def wait_until_idle(process: psutil.Process, seconds: float) -> None:
    """Until it has used almost no CPU for that long."""
    deadline = time.monotonic() + IDLE_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        before = cpu_seconds(process)
        time.sleep(seconds)
        if cpu_seconds(process) - before < IDLE_CORES * seconds:
            return
    sys.exit("Lore did not come to rest.")
