from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import Error as DatabaseError
from rich.text import Text

from lore_project.cli import describe
from lore_project.monitoring.doctor import findings
from lore_project.startup.servers import migrate, running_servers
from memory.cli.base import LoreCommand
from memory.errors import LoreError
from memory.monitoring.checks import Finding

STYLES = {"ok": "green", "warning": "yellow", "error": "bold red"}


class Command(LoreCommand):
    help = "Check the set-up, and say how to mend it."
    manages_servers = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON Lines")

    def handle(self, *args: Any, **options: Any) -> None:
        with ExitStack() as stack:
            try:
                stack.enter_context(running_servers())
                migrate()
            except (LoreError, DatabaseError, OSError) as error:
                remedy = "Check LORE_DATABASE_URL, and that its server runs." if settings.CONFIG.database_url else ""
                found = [Finding("error", "database", describe(error), f"{remedy} The other checks need it.".strip())]
            else:
                found = list(findings(may_spend=True))
        for finding in found:
            if options["json"]:
                self.write_json(asdict(finding))
            else:
                self.show(finding)
        if broken := dict.fromkeys(finding.topic for finding in found if finding.level == "error"):
            raise LoreError(f"These need mending: {', '.join(broken)}.")

    def show(self, finding: Finding) -> None:
        parts = (f"{finding.level:<8}", STYLES[finding.level]), (f"{finding.topic:<15} ", "bold"), finding.detail
        self.console.print(Text.assemble(*parts), soft_wrap=True)
        if finding.remedy:
            self.console.print(" " * 24 + finding.remedy, style="dim", soft_wrap=True)
