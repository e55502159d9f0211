from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from rich.filesize import decimal

from lore_project.backup.archive import require_writable
from lore_project.backup.save import backup_save
from lore_project.startup.schema import applied_migrations
from lore_project.startup.servers import migrate, running_servers
from memory.cli.base import LoreCommand
from memory.errors import LoreError
from memory.work.progress import progress


class Command(LoreCommand):
    help = "Save everything to one file. Lore may keep running."
    manages_servers = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="where to write; an earlier backup of that name is replaced")
        parser.add_argument("--json", action="store_true", help="print JSON Lines")

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["file"].expanduser().resolve()
        require_writable(path)
        with running_servers():
            if not applied_migrations():  # otherwise none is applied, so that this can undo an upgrade
                migrate()
            try:
                manifest = backup_save(path, progress)
            except OSError as error:
                raise LoreError(f"Could not write {path}: {error.strerror}.") from None
        size = path.stat().st_size
        if options["json"]:
            self.write_json({"file": str(path), "bytes": size, "rows": manifest.rows, "format": manifest.format})
            return
        key = "LORE_SECRET_KEY" if settings.CONFIG.secret_key else settings.CONFIG.home / "secret-key"
        self.stdout.write(f"Saved {manifest.rows:,} rows to {path} ({decimal(size)}). It holds private messages too.")
        self.stdout.write(f"Keep a copy of {key} elsewhere: stored tokens cannot be read without it.")
