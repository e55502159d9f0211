"""Lore as real processes."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

from tests.helpers import LORE, environment

PATIENCE_SECONDS = 180


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.2)
    return outcome


@contextmanager
def started(home, *arguments, until, stderr=None, **settings):
    """A command that has printed a line holding `until`. What it had printed by then is its `said`."""
    command = [*LORE, *map(str, arguments)]
    variables = environment(home, **settings)
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=stderr, text=True) as process:
        try:
            process.said = ""
            while until not in process.said:
                line = process.stdout.readline()
                assert line, f"It ended early, having said: {process.said}"
                process.said += line
            yield process
        finally:
            process.terminate()


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            living += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
    return living
