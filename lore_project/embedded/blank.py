"""A dump of a database that has just been migrated, kept in the cache. It spares each new home the migrations."""

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lore_project.embedded.install import server_programs
from lore_project.home import socket_folder


class BlankDatabase:
    """Only ever a shortcut: where it fails, the migrations run."""

    def __init__(self, home: Path, cache: Path, migrations: Iterable[Path]) -> None:
        digest = hashlib.sha256(b"".join(path.name.encode() + path.read_bytes() for path in migrations)).hexdigest()
        self.dump = cache / "blank" / f"{digest[:16]}.sql"
        self.programs = server_programs(cache)
        self.sockets = socket_folder(home)

    def restore(self) -> bool:
        return self.dump.exists() and self.run("psql", "-X", "-1", "-v", "ON_ERROR_STOP=1", "-f", self.dump)

    def save(self) -> None:
        """The caller makes sure that nothing has been stored yet."""
        with suppress(OSError):
            self.dump.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.dump.parent) as folder:
                draft = Path(folder, "draft")
                if self.run("pg_dump", "-f", draft):
                    draft.rename(self.dump)

    def run(self, program: str, *arguments: str | Path) -> bool:
        command = [self.programs / program, "-h", self.sockets, "-U", "lore", "-d", "lore", *arguments]
        return subprocess.run(command, env={"PATH": os.defpath}, capture_output=True).returncode == 0
