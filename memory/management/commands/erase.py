from typing import Any

from django.core.management import CommandParser

from memory.access import Actor, Door
from memory.cli.base import LoreCommand, add_workspace_option, command_actor
from memory.pipeline import catch_up
from memory.privacy.messages import message_erase
from memory.work.progress import notice, progress
from memory.workspaces.lookups import workspace_find


class Command(LoreCommand):
    help = "Erase one message, and all that came from it, for good."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ref", metavar="REF", help="its link in Slack, or CHANNEL_ID/ts")
        add_workspace_option(parser)
        parser.add_argument("--as", dest="person", metavar="USER", help="act with only this person's rights")
        parser.add_argument("--json", action="store_true", help="print JSON Lines")

    def handle(self, *args: Any, **options: Any) -> None:
        workspace = workspace_find(options["workspace"])
        person = options["person"]
        actor = command_actor(workspace, person) if person else Actor.system(workspace, Door.CLI)
        message = message_erase(actor=actor, reference=options["ref"])
        if options["json"]:
            self.write_json({"message": message.ref})
        else:
            self.stdout.write(f"Erased {message.ref} from {message.channel}. No import brings it back.")
        for waiting in catch_up(workspace, meter=progress):  # what it had replaced is current again
            notice(waiting)
