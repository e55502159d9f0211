from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from lore_project.demo.load import load_sample
from lore_project.serving.address import Address, add_address_options
from lore_project.serving.presence import needed_parts
from lore_project.serving.supervisor import serve
from lore_project.startup.servers import migrate, running_servers
from memory.access import Actor, Door
from memory.auth.signin import sign_in_link
from memory.cli.base import LoreCommand
from memory.cli.sources import print_link
from memory.models import Workspace
from memory.workspaces.lookups import person_find
from research.answering.ask import ask
from research.respond import respond
from research.terminal.answers import print_answer
from research.terminal.reports import print_report

QUESTION = "How much is the Pro plan?"
REQUESTS = ["Catch me up on #launch for the last two weeks", "Decision log on the Pro plan"]
VISITORS = {"maya": "who has every role and is in the private #leadership", "sam": "a member who is not"}


class Command(LoreCommand):
    """`lore_project.cli` has given this command a temporary home, and none of the user's servers or tokens."""

    help = "Load a sample workspace into a temporary home, show what Lore answers, and serve the console."
    manages_servers = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--no-serve", action="store_true", help="stop after the answers")
        add_address_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        address = Address(options["host"], options["port"])
        serves = not options["no_serve"]
        if serves:
            address.require_free()
            address.publish()
        with running_servers(long_running=serves):
            migrate()
            workspace = load_sample()
            self.console.print(f'\n$ lore ask "{QUESTION}"', style="bold")
            print_answer(self.console, ask(actor=Actor(workspace, None, Door.CLI), question=QUESTION).as_json())
            for request in REQUESTS:
                self.console.print(f'$ lore ask "{request}"', style="bold")
                print_report(self.console, respond(actor=Actor(workspace, None, Door.CLI), question=request).as_json())
            if serves:
                serve(needed_parts(slack=False), address, lambda: self.invite(workspace))

    def invite(self, workspace: Workspace) -> None:
        self.console.print(f"The console is at {settings.LORE_PUBLIC_URL}/console/", style="bold")
        for handle, description in VISITORS.items():
            person = person_find(workspace, handle)
            self.console.print(f"Sign in as {person.name}, {description}:", soft_wrap=True)
            print_link(self.console, sign_in_link(actor=Actor.system(workspace, Door.CLI), person=person))
        again = f"LORE_ENV_FILE=/dev/null LORE_HOME={settings.CONFIG.home} lore login --as maya"
        self.console.print(f"Each link works once. For another: {again}", style="dim", soft_wrap=True)
        self.console.print("Ctrl-C stops the demo and removes its data.")
