"""An import with one worker and with two, each on a core of its own, on external servers. It needs Linux.

    python -m lore_project.benchmark.workers EXPORT.zip

The importer shares the first worker's core, as if on its machine. Postgres and Valkey run on any core.
"""

import subprocess
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg

from lore_project.benchmark.installation import (
    Installation,
    add_program_option,
    cpu_seconds,
    free_port,
    wait_until_idle,
)
from lore_project.config import Core, load
from lore_project.embedded.postgres import Postgres


@contextmanager
def external_servers(program: Path, folder: Path) -> Iterator[Installation]:
    """An installation that has been given the addresses of new, empty servers, and has a home of its own."""
    Installation(program, {"LORE_HOME": str(folder)}).run("reencrypt")  # any command makes the schema
    postgres, port = Postgres(folder, load(Core).cache), free_port()
    command = [str(postgres.programs / "valkey-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    settings = {
        "LORE_HOME": str(folder / "machine"),
        "LORE_DATABASE_URL": f"postgres://lore@{quote(str(postgres.sockets), safe='')}/lore",
        "LORE_REDIS_URL": f"redis://127.0.0.1:{port}/0",
    }
    with postgres.lease(), subprocess.Popen(command, stdout=subprocess.DEVNULL) as valkey:
        try:
            yield Installation(program, settings)
        finally:
            valkey.terminate()


def print_import(lore: Installation, export: Path, count: int) -> None:
    with ExitStack() as stack:
        parts = ["--only", "worker", "--only", "beat"]
        workers = [stack.enter_context(lore.serving(*parts, core=core)) for core in range(count)]
        wait_until_idle(workers[-1], 1)
        cpu_before, started = list(map(cpu_seconds, workers)), time.monotonic()
        with lore.started("importslack", str(export), "--local", core=0) as importer:
            importer.communicate()
        elapsed = time.monotonic() - started
        if importer.returncode:
            raise SystemExit("The import failed. The lines above say why.")
        shares = [f"{cpu_seconds(each) - before:.1f}" for each, before in zip(workers, cpu_before, strict=True)]
    with psycopg.connect(lore.settings["LORE_DATABASE_URL"]) as database:
        counts = "SELECT (SELECT count(*) FROM memory_message), (SELECT count(*) FROM memory_fact)"
        [(messages, facts)] = database.execute(counts).fetchall()
    print(f"workers: {count}. {messages:,} messages and {facts:,} facts in {elapsed:.1f} s,", end=" ")
    print(f"{messages / elapsed:,.0f} messages a second. CPU of each worker: {' and '.join(shares)} s")


def main() -> None:
    parser = ArgumentParser(description="Measure an import with one worker and with two.")
    parser.add_argument("export", type=Path, help="a Slack export. Workers help from 2,000 messages")
    add_program_option(parser)
    options = parser.parse_args()
    for count in (1, 2):
        # Under root, the database's account could not enter a private TMPDIR.
        with tempfile.TemporaryDirectory(dir="/tmp") as folder, external_servers(options.lore, Path(folder)) as lore:
            print_import(lore, options.export, count)


if __name__ == "__main__":
    main()
