from typing import Any

from django.core.management import CommandParser
from rich.text import Text

from memory.access import Actor, Door
from memory.audit import audit
from memory.citations.sources import statement_source
from memory.cli.base import LoreCommand, add_reader_options, command_actor
from memory.cli.sources import print_link
from memory.facts.selectors import fact_list
from memory.facts.serializers import fact_json
from memory.text.dates import spelled
from memory.timeline.selectors import FactView
from memory.workspaces.lookups import workspace_find


class Command(LoreCommand):
    help = "List the current facts and those that are to come, latest first."

    def add_arguments(self, parser: CommandParser) -> None:
        add_reader_options(parser)
        parser.add_argument(
            "--all",
            action="store_true",
            help="add superseded, expired, faded and disputed facts and, without --as, private ones",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        workspace = workspace_find(options["workspace"])
        actor = command_actor(workspace, options["reader"])
        if options["all"] and not options["reader"]:
            actor = Actor.system(workspace, Door.CLI)
            audit(actor=actor, event="cli.read_all_facts", target=workspace)
        count = 0
        for view in fact_list(actor=actor, statuses=None if options["all"] else ["current", "upcoming"]):
            count += 1
            if options["json"]:
                self.write_json(fact_json(view))
            else:
                self.show(view)
        if not options["json"]:
            self.console.print(
                f"{count:,} facts."
                + ("" if options["all"] else " --all adds replaced, expired, faded and disputed ones.")
            )

    def show(self, view: FactView) -> None:
        fact = view.fact
        source = statement_source(view.fact)
        title = ": ".join(filter(None, (fact.subject, fact.value))) or fact.text
        days = (("from", view.step.starts_on), ("until", view.step.ends_on))
        status = view.status + "".join(f" {word} {spelled(day)}" for word, day in days if day)
        details = f"  {fact.kind}, {status}, {source['author']}, {spelled(fact.said_at.date())}"
        self.console.print(Text.assemble((title, "bold"), (details, "dim")))
        self.console.print(f"    {fact.text}", soft_wrap=True)
        print_link(self.console, source["permalink"])
