from typing import Any

from django.core.management import CommandParser

from integrations.credentials.keys import key_create
from memory.access import Actor, Door
from memory.cli.base import LoreCommand, add_workspace_option
from memory.work.progress import notice
from memory.workspaces.lookups import person_find, workspace_find


class Command(LoreCommand):
    help = "Print a new API key for REST and MCP. It acts as one person."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--as", dest="person", metavar="USER", required=True, help="their id or handle")
        parser.add_argument("--scopes", default="read", help="any of read,propose,write (default read)")
        parser.add_argument("--name", default="Command line", help="what the Connect page calls it")
        parser.add_argument("--days", type=int, help="expire it after this many days (default never)")
        parser.add_argument("--json", action="store_true", help="print JSON Lines")
        add_workspace_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        workspace = workspace_find(options["workspace"])
        person = person_find(workspace, options["person"])
        scopes = options["scopes"].replace(",", " ").split()
        actor = Actor.system(workspace, Door.CLI)
        key = key_create(actor=actor, person=person, name=options["name"], scopes=scopes, days=options["days"])
        notice(f"This key acts as {person.name}, and is shown only now. The console's Connect page can revoke it.")
        if options["json"]:
            self.write_json({"key": key})
        else:
            self.stdout.write(key)
