from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from memory.access import Door
from memory.cli.base import LoreCommand
from memory.models import Fact, Workspace
from memory.pipeline import catch_up
from memory.text.dates import parse_day
from memory.work.progress import progress
from slackbot.export.importer import Options, export_import


class Command(LoreCommand):
    help = "Import a Slack export (a ZIP or a folder). It is safe to run again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--domain", default="", help="the NAME in NAME.slack.com, for links to the messages")
        parser.add_argument("--workspace", default="", help="the workspace to import into; made if it is new")
        parser.add_argument("--since", metavar="DATE", help="leave out messages from before this day (UTC)")
        parser.add_argument("--partial", action="store_true", help="the export leaves channels or messages out")
        parser.add_argument("--local", action="store_true", help="capture with no language model, even if one is set")
        parser.add_argument("--dry-run", action="store_true", help="count it and estimate the cost, but store nothing")
        parser.add_argument("--json", action="store_true", help="print the summary as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        since = parse_day(options["since"], "--since") if options["since"] else None
        chosen = Options(
            options["workspace"], options["domain"], since, options["dry_run"], options["partial"], options["local"]
        )
        workspace, summary = export_import(path=Path(options["path"]), options=chosen, door=Door.CLI, meter=progress)
        if workspace:
            summary.notices += catch_up(workspace, meter=progress, waits_for_model=not chosen.local)
            summary.facts = Fact.objects.filter(workspace=workspace).in_force().count()
        if options["json"]:
            self.write_json(vars(summary))
            return
        self.stdout.write(f"Imported into the workspace {workspace.slug}:" if workspace else "A real run would import:")
        self.stdout.write("\n".join(summary.lines()))
        if workspace:
            which = f" --workspace {workspace.slug}" if Workspace.objects.count() > 1 else ""
            self.stdout.write(f'Next: lore ask{which} "what did we decide about ...?"')
