from datetime import UTC, datetime, time
from typing import Any

from django.core.management import CommandParser
from django.db.models import Q

from memory.access import Actor, Door
from memory.capture.recapture import capturable_messages, estimate_for, messages_recapture
from memory.cli.base import LoreCommand
from memory.errors import NotFound
from memory.models import Fact
from memory.pipeline import catch_up
from memory.text.dates import parse_day
from memory.work.progress import notice, progress
from memory.workspaces.lookups import workspace_find


class Command(LoreCommand):
    help = "Read stored conversations again with the best reader that is set. Nothing is posted in Slack."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--since", metavar="DATE", help="leave out messages from before this day (UTC)")
        parser.add_argument("--channel", help="read only this channel, by its name or id")
        parser.add_argument("--dry-run", action="store_true", help="estimate tokens and cost, and change nothing")
        parser.add_argument("--workspace", default="", help="needed only when there are several")
        parser.add_argument("--json", action="store_true", help="print the summary as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        workspace = workspace_find(options["workspace"])
        channel = None
        if name := (options["channel"] or "").removeprefix("#"):
            channel = workspace.channels.filter(Q(name__iexact=name) | Q(slack_id=name)).first()
            if channel is None:
                raise NotFound(f"There is no channel #{name}.")
        day = parse_day(options["since"], "--since") if options["since"] else None
        messages = capturable_messages(workspace, datetime.combine(day, time.min, UTC) if day else None, channel)
        estimate = estimate_for(workspace, messages)
        facts = Fact.objects.filter(workspace=workspace).in_force()
        summary: dict[str, Any] = {"messages": messages.count(), "facts_before": facts.count(), "notices": []}
        summary |= {"tokens": estimate.tokens, "dollars": estimate.dollars} if estimate else {"tokens": 0, "dollars": 0}
        notice(f"Messages to read: {summary['messages']:,}. {estimate or 'No language model is set.'}")
        if not options["dry_run"]:
            messages_recapture(actor=Actor.system(workspace, Door.CLI), messages=messages)
            summary |= {"notices": catch_up(workspace, meter=progress), "facts": facts.count()}
        if options["json"]:
            self.write_json(summary)
        elif not options["dry_run"]:
            done = f"Facts: {summary['facts']:,}, where there were {summary['facts_before']:,}."
            self.stdout.write("\n".join([*summary["notices"], done]))
