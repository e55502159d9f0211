from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from lore_project.serving.address import Address, add_address_options
from lore_project.serving.presence import PARTS
from lore_project.serving.supervisor import serve
from lore_project.startup.servers import migrate, running_servers
from memory.auth.signin import SETUP_MINUTES, setup_link
from memory.cli.base import LoreCommand
from memory.models import Workspace


class Command(LoreCommand):
    help = "Run everything: the web server, the worker, the scheduler, and Slack where it is configured."
    manages_servers = True

    def add_arguments(self, parser: CommandParser) -> None:
        add_address_options(parser)
        parser.add_argument(
            "--only",
            action="append",
            choices=PARTS,
            help="run just this part, as on one machine of several; may be repeated",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        parts = list(dict.fromkeys(options["only"] or PARTS))
        address = Address(options["host"], options["port"])
        if "web" in parts:
            address.require_free()
            address.publish()
        with running_servers(long_running=True):
            migrate()
            serve(parts, address, lambda: self.announce(parts))

    def announce(self, parts: list[str]) -> None:
        self.stdout.write(f"Lore is running ({', '.join(parts)}). Ctrl-C stops it.")
        if "web" in parts:
            self.stdout.write(f"Console: {settings.LORE_PUBLIC_URL}/console/")
            if Workspace.objects.exists():
                self.stdout.write("To sign in, type /lore console in Slack, or run: lore login --as YOUR_HANDLE")
            else:
                self.stdout.write(f"Set Lore up here. The link works once, within {SETUP_MINUTES} minutes:")
                self.stdout.write(setup_link())
        self.stdout.flush()
