from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from integrations.key_rotation import UNREADABLE_REMEDY, describe_unreadable, secrets_reencrypt, unreadable_secrets
from lore_project.backup.archive import open_for_reading
from lore_project.backup.restore import backup_restore
from lore_project.startup.servers import running_servers
from memory.access import Actor, Door
from memory.audit import audit
from memory.cli.base import LoreCommand
from memory.models import Workspace
from memory.work.progress import notice, progress


class Command(LoreCommand):
    help = "Bring a backup back, into an empty home or database."
    manages_servers = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="what `lore backup` wrote")
        parser.add_argument("--json", action="store_true", help="print JSON Lines")

    def handle(self, *args: Any, **options: Any) -> None:
        with open_for_reading(options["file"].expanduser()) as (archive, manifest), running_servers():
            backup_restore(archive, manifest, progress)
            taken_at = manifest.taken_at.isoformat(timespec="seconds")
            for workspace in Workspace.objects.all():
                actor = Actor.system(workspace, Door.CLI)
                audit(actor=actor, event="backup.restored", target=workspace, taken_at=taken_at)
            secrets_reencrypt()
            unreadable = unreadable_secrets()
        if unreadable:
            notice(f"{describe_unreadable(unreadable)} {UNREADABLE_REMEDY}")
        if options["json"]:
            self.write_json({"rows": manifest.rows, "taken_at": taken_at, "unreadable_secrets": unreadable.total()})
        else:
            self.stdout.write(f"Restored {manifest.rows:,} rows, as they were at {taken_at}.")
            self.stdout.write("Whatever was erased, forgotten or revoked since then is back. See docs/operating.md.")
