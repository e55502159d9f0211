import json
import sys
from contextlib import suppress
from getpass import getpass
from typing import Any

from django.core.management import CommandParser

from integrations.llm.setup import choose_model
from memory.access import Actor, Door
from memory.cli.base import LoreCommand, add_workspace_option
from memory.errors import InvalidInput, LoreError
from memory.models import Workspace
from memory.workspaces.lookups import workspace_find
from slackbot.install.channels import channels_join, joinable_channels
from slackbot.install.connection import (
    APP_TOKEN,
    BOT_TOKEN,
    PRIVATE_CHANNELS_CLOSE,
    TokenKind,
    names_in,
    token_check,
    workspace_connect,
)
from slackbot.manifest import creation_link, manifest, missing_scopes

NEXT_STEPS = """
Next:
  1. Run `lore runlore`.
  2. In a Slack channel, type /invite @Lore, or pick public channels with `lore setup --join`.
  3. To open the console with every right, run `lore login --as YOUR_HANDLE --role superuser --workspace {slug}`."""


class Command(LoreCommand):
    help = "Connect a Slack workspace and a language model, step by step."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--guests", action="store_true", help="leave out the agent view, which shuts guests out")
        parser.add_argument("--manifest", action="store_true", help="only print the app's manifest")
        parser.add_argument("--model", action="store_true", help="only choose the language model")
        parser.add_argument("--join", nargs="*", metavar="CHANNEL", help="only join these public channels, or `all`")
        add_workspace_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["model"]:
            choose_model(Actor.system(workspace_find(options["workspace"]), Door.CLI), self.stdout.write)
            return
        if options["join"] is not None:
            self.join(Actor.system(workspace_find(options["workspace"]), Door.CLI), " ".join(options["join"]))
            return
        agent = not options["guests"]
        if options["manifest"]:
            self.stdout.write(json.dumps(manifest(agent=agent), indent=2))
            return
        self.stdout.write("1. Open this link, pick your workspace and create the app:\n")
        self.stdout.write(f"\n{creation_link(agent=agent)}\n\n")
        if agent:
            self.stdout.write(
                "   Slack keeps guests from this kind of app. If they need Lore, run `lore setup --guests`."
            )
        self.stdout.write("2. Under Basic Information, generate an app-level token with the scope connections:write.")
        self.stdout.write("3. Under Install App, install it in the workspace. That gives the bot token.")
        if Workspace.objects.filter(is_connected=False).exclude(directory_as_of=None).exists():
            self.stdout.write(f"\n{PRIVATE_CHANNELS_CLOSE}")
        tokens = self.read_tokens()
        installation = workspace_connect(actor=None, bot_token=tokens[BOT_TOKEN], app_token=tokens[APP_TOKEN])
        self.stdout.write(f"\nConnected {installation}. The tokens are stored encrypted.")
        for scope, reason in missing_scopes(installation.scopes).items():
            self.stdout.write(f"The app lacks the scope {scope}, which Lore needs to {reason}. Add it, and reinstall.")
        if sys.stdin.isatty():
            actor = Actor.system(installation.workspace, Door.CLI)
            try:
                self.join(actor, "")
            except LoreError as error:
                self.stdout.write(str(error))
            choose_model(actor, self.stdout.write)
        else:
            self.stdout.write("Lore answers far better with a language model. Choose one with `lore setup --model`.")
        self.stdout.write(NEXT_STEPS.format(slug=installation.workspace.slug))

    def join(self, actor: Actor, wanted: str) -> None:
        channels = joinable_channels(actor)
        if not wanted:
            listed = ", ".join(f"#{each.name}" for each in channels) or "none"
            self.stdout.write(f"\nPublic channels that Lore is not in, the largest first: {listed}")
            if channels and sys.stdin.isatty():
                with suppress(EOFError):
                    wanted = input("Which should it join? Give names, `all`, or nothing: ").strip()
        names = [each.slack_id for each in channels if not each.is_shared] if wanted == "all" else names_in(wanted)
        if names:
            joined = ", ".join(f"#{each.name}" for each in channels_join(actor=actor, names=names))
            self.stdout.write(f"While `lore runlore` runs, Lore joins {joined} and reads the history.")

    def read_tokens(self) -> dict[TokenKind, str]:
        self.stdout.flush()
        if sys.stdin.isatty():
            return {kind: self.prompt_for(kind) for kind in (APP_TOKEN, BOT_TOKEN)}
        words = sys.stdin.read(10_000).split()
        found = {kind: word for kind in (APP_TOKEN, BOT_TOKEN) for word in words if word.startswith(kind.prefix)}
        if len(found) < 2:
            raise InvalidInput("Give both tokens, xapp-... and xoxb-..., on standard input, or run this in a terminal.")
        return found

    def prompt_for(self, kind: TokenKind) -> str:
        while True:
            try:
                token_check(token := getpass(f"{kind.name} ({kind.prefix}..., not shown): ").strip(), kind)
                return token
            except InvalidInput as error:
                self.stderr.write(str(error))
            except EOFError:
                raise InvalidInput("No token was given, so nothing was connected.") from None
