from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from memory.access import Actor, Door
from memory.auth.signin import LINK_MINUTES, SETUP_MINUTES, setup_link, sign_in_link
from memory.cli.base import LoreCommand, add_workspace_option
from memory.errors import InvalidInput
from memory.models import Role, Workspace
from memory.work.progress import notice
from memory.workspaces.lookups import person_find, workspace_find
from memory.workspaces.people import person_set_roles


class Command(LoreCommand):
    help = "Print a one-time link that signs a person in to the console, or that sets up an empty Lore."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--as", dest="person", metavar="USER", help="their id or handle")
        parser.add_argument(
            "--role", action="append", default=[], choices=Role.values, help="grant this role first; may be repeated"
        )
        parser.add_argument("--next", default="", metavar="PATH", help="the page to open after signing in")
        add_workspace_option(parser)

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> None:
        if not Workspace.objects.exists():
            notice(
                f"Lore is empty. This link sets it up, once, within {SETUP_MINUTES} minutes, while `lore runlore` runs:"
            )
            self.stdout.write(setup_link())
            return
        if not options["person"]:
            raise InvalidInput("Say whom the link is for: lore login --as YOUR_HANDLE")
        workspace = workspace_find(options["workspace"])
        actor = Actor.system(workspace, Door.CLI)
        person = person_find(workspace, options["person"])
        person_set_roles(actor=actor, person_id=person.pk, roles=[*person.roles, *options["role"]])
        link = sign_in_link(actor=actor, person=person, next_path=options["next"])
        notice(f"This link signs in {person.name} once, within {LINK_MINUTES} minutes, while `lore runlore` runs:")
        self.stdout.write(link)
