import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
import psycopg

from lore_project.embedded.account import make_private_folder
from lore_project.embedded.server import POLL_SECONDS, Server, is_alive
from memory.work.progress import notice

TUNING = {
    "listen_addresses": "",
    "shared_buffers": "512MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "512MB",
    "max_wal_size": "2GB",
    "max_connections": "200",
    "random_page_cost": "1.1",
    "jit": "off",
    # Failed statements and their details would put message text into the log, where erasure cannot reach it.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
}
# Postgres's own C.UTF-8: macOS has none before version 15.
LOCALE = ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
ORPHAN_TIMEOUT_SECONDS = 5


class Postgres(Server):
    name = "postgres"
    stop_signal = signal.SIGINT  # its "fast" shutdown

    @property
    def data(self) -> Path:
        return self.home / "postgres"

    def launch(self) -> subprocess.Popen[bytes]:
        if not self.data.exists():
            self.create_cluster()
        self.clean_up_after_crash()
        options = [f"--{name}={value}" for name, value in TUNING.items()]
        return self.spawn("postgres", "-D", self.data, "-k", self.sockets, *options)

    def create_cluster(self) -> None:
        """The folder gets its name last, so an interrupted start leaves no half-made cluster."""
        notice(f"Creating a database in {self.home}...")
        for abandoned in self.home.glob(".new-cluster-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft = Path(tempfile.mkdtemp(prefix=".new-cluster-", dir=self.home))
        make_private_folder(draft, self.account)
        if self.spawn("initdb", "-D", draft, "-U", "lore", "-A", "trust", "-E", "UTF8", *LOCALE).wait():
            raise self.failure()
        draft.rename(self.data)

    def clean_up_after_crash(self) -> None:
        """A killed postmaster leaves lock files, and backends that hold its shared memory until they notice."""
        if not (self.data / "postmaster.pid").exists():
            return
        orphans = [each for each in psutil.process_iter(["cwd", "name"]) if self.is_backend(each)]
        for orphan in orphans:
            try:
                orphan.send_signal(signal.SIGQUIT)
            except psutil.NoSuchProcess:
                continue
        deadline = time.monotonic() + ORPHAN_TIMEOUT_SECONDS
        while any(map(is_alive, orphans)) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        (self.sockets / ".s.PGSQL.5432.lock").unlink(missing_ok=True)

    def is_backend(self, process: psutil.Process) -> bool:
        return bool(process.info["cwd"] == str(self.data) and process.info["name"].startswith("postgres"))

    def answers(self) -> bool:
        try:
            with psycopg.connect(
                host=str(self.sockets), port=5432, user="lore", dbname="postgres", autocommit=True
            ) as server:
                if not server.execute("SELECT FROM pg_database WHERE datname = 'lore'").rowcount:
                    server.execute("CREATE DATABASE lore")
        except psycopg.OperationalError:
            return False
        return True

    def process(self) -> psutil.Process | None:
        return self.process_in(self.data / "postmaster.pid", self.data)
