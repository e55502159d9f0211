from datetime import UTC, datetime

from slackbot.timers import send_due


class Clock:
    """The time of Lore and of the fake Slack alike. Moving it also does what Beat would."""

    def __init__(self, traveller, lore):
        self.traveller, self.lore = traveller, lore

    def set(self, moment):
        self.traveller.move_to(datetime.fromisoformat(moment).replace(tzinfo=UTC))
        send_due()
        self.lore.settle()
