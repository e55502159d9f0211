from typing import Any

from lore_project.serving.address import Address
from lore_project.serving.supervisor import serve
from memory.cli.base import LoreCommand
from memory.errors import InvalidInput
from slackbot.client import SlackUnavailable
from slackbot.install.connection import connect_from_settings
from slackbot.models import Installation


class Command(LoreCommand):
    help = "Run the Slack bot with its background work. Beside separate workers, use `runlore --only slack`."
    long_running = True

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            connect_from_settings()
        except SlackUnavailable:
            pass  # the bot says so, and keeps trying
        else:
            if not Installation.objects.active().exists():
                raise InvalidInput(
                    "No workspace is connected. Run `lore setup`, or set LORE_SLACK_BOT_TOKEN and LORE_SLACK_APP_TOKEN."
                )
        serve(["slack", "worker", "beat"], Address("127.0.0.1", 0), self.announce)

    def announce(self) -> None:
        self.stdout.write("Lore is running (slack, worker, beat). Ctrl-C stops it.")
        self.stdout.flush()
