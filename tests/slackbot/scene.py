"""Lore connected to the fake Slack through real Bolt. Jobs run only when a test calls `settle`."""

import threading
import time

from django.db import connections
from django.utils import timezone

from memory.models import Fact, Job
from memory.work.jobs import load_handlers, run_due_jobs
from slackbot.install.connection import workspace_connect
from slackbot.models import Installation
from slackbot.runtime.socket import THREADS, Socket
from slackbot.sync.schedule import schedule_sync
from tests.slackbot.fake.limits import shown

MEMBER, COLLEAGUE, INSIDER, CHIEF = "UMINA", "UBO", "UINES", "UCYRUS"
GUEST, REVIEWER, OPERATOR = "UGAIL", "UREMY", "UOPAL"
PRICE = "how much is the Pro plan?"


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.005)
    return result


def acme(server, **options):
    """The standing cast's people and channels, as Slack has them. Lore is in all four channels."""
    team = server.team("Acme", **options)
    names = ["Mina Park", "Bo Lund", "Ines Duarte", "Cyrus Vale", "Remy Stone", "Opal Reed"]
    staff = [team.user(name) for name in names]
    team.user("Gail Moss", is_restricted=True)
    team.general = team.channel("general", [*staff, team.bot])
    team.pricing = team.channel("pricing", [*staff, team.bot])
    team.partners = team.channel("partners", [MEMBER, INSIDER, GUEST, team.bot])
    team.exec = team.channel("exec", [INSIDER, CHIEF, team.bot], family="groups")
    return team


class Scene:
    def __init__(self, team):
        self.team, self.socket = team, None

    def connect(self):
        return self.listen(workspace_connect(actor=None, bot_token=self.team.bot_token, app_token=self.team.app_token))

    def listen(self, installation):
        load_handlers()
        self.workspace = installation.workspace
        self.socket = Socket(installation)
        self.socket.open()
        until(lambda: self.team.sockets)
        return self

    def close(self):
        if self.socket:
            pool, all_in = self.socket.handler.client.message_workers, threading.Barrier(THREADS)
            list(pool.map(lambda _: (all_in.wait(), connections.close_all()), range(THREADS)))
            threading.Thread(target=self.socket.close, daemon=True).start()

    def restart(self):
        """What the bot does when it comes back."""
        Installation.objects.update(connected_at=timezone.now())
        schedule_sync(self.workspace)
        self.settle()

    def accept(self):
        while acks := self.team.acks():
            assert None not in acks, "Something was never acked."

    def settle(self, patience=2):
        """Run jobs until none is due within `patience` seconds."""
        while True:
            self.accept()
            if run_due_jobs():
                continue
            waiting = Job.objects.filter(status=Job.Status.PENDING).order_by("run_after").first()
            if not waiting or (wait := (waiting.run_after - timezone.now()).total_seconds()) > patience:
                return
            time.sleep(max(wait, 0))

    def say(self, *arguments, **more):
        message = self.team.say(*arguments, **more)
        self.settle()
        return message

    def ask(self, channel, user, text, thread=None):
        """Mention Lore, and return its card."""
        question = self.say(channel, user, f"@Lore {text}", thread)
        return self.team.posts(channel, thread or question)[-1]

    def tell(self, user, text, **more):
        """Send a direct message, and return Lore's reply."""
        self.say(self.team.direct(user), user, text, **more)
        return self.directs(user)[-1]

    def command(self, channel, user, text):
        self.team.command(channel, user, text)
        return self.whispered(user)

    def click(self, channel, user, card, label):
        self.team.click(channel, user, card, label)
        return shown(self.whispered(user))

    def whispered(self, user):
        """The one ephemeral message that follows."""
        self.settle()
        (message,), self.team.ephemerals = self.team.ephemerals, []
        assert message["user"] == user
        return message

    def opened(self):
        """The modal that a click opens."""
        until(lambda: self.team.views)
        return self.team.views.pop()

    def home(self, user):
        self.team.emit({"type": "app_home_opened", "user": user, "channel": self.team.direct(user).id, "tab": "home"})
        self.settle()
        return self.team.homes[user]

    def directs(self, user):
        return self.team.posts(self.team.direct(user))

    def person(self, user):
        return self.workspace.people.get(slack_id=user)

    def channel(self, conversation):
        return self.workspace.channels.get(slack_id=conversation.id)

    def facts(self):
        return list(Fact.objects.filter(workspace=self.workspace).in_force().order_by("said_at", "edited_at"))

    def texts(self, conversation):
        return list(self.channel(conversation).messages.live().order_by("at").values_list("text", flat=True))
