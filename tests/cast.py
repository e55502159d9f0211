"""The standing cast. Every door's tests use these people, so that access is tried the same way everywhere."""

from datetime import UTC, datetime
from itertools import count

from memory.access import Actor, Door
from memory.ingest.erasure import messages_erase
from memory.ingest.messages import IncomingMessage, messages_store
from memory.models import Channel, Group, Person, Workspace
from memory.pipeline import catch_up


class Cast:
    """Acme has #general and #pricing (public), #partners (public, with the guest) and #exec (private).

    Only `insider` and `chief` are in #exec. `stranger` belongs to another workspace, Globex.
    """

    def __init__(self):
        self.serial = count(1)
        self.workspace = Workspace.objects.create(slug="acme", name="Acme", slack_id="TACME", domain="acme.slack.com")
        self.elsewhere = Workspace.objects.create(slug="globex", name="Globex", slack_id="TGLOBEX")
        self.member = self.person("Mina Park")
        self.colleague = self.person("Bo Lund")
        self.insider = self.person("Ines Duarte")
        self.chief = self.person("Cyrus Vale")
        self.guest = self.person("Gail Moss", is_guest=True)
        self.reviewer = self.person("Remy Stone", roles=["reviewer"])
        self.auditor = self.person("Aldo Ferri", roles=["auditor"])
        self.operator = self.person("Opal Reed", roles=["operator"])
        self.superuser = self.person("Suki Tan", roles=["superuser"])
        self.stranger = self.person("Stan Grey", workspace=self.elsewhere, roles=["reviewer", "auditor", "superuser"])
        self.staff = [self.member, self.colleague, self.insider, self.chief]
        self.staff += [self.reviewer, self.auditor, self.operator, self.superuser]
        self.general = self.channel("general", self.staff)
        self.pricing = self.channel("pricing", self.staff)
        self.partners = self.channel("partners", [self.member, self.insider, self.guest])
        self.exec = self.channel("exec", [self.insider, self.chief], is_private=True)
        self.lobby = self.channel("lobby", [self.stranger], workspace=self.elsewhere)
        self.group = Group.objects.create(workspace=self.workspace, name="finance")
        self.group.members.add(self.colleague, self.insider)

    @property
    def outside_exec(self):
        """Everyone who must learn nothing of #exec."""
        return [self.member, self.guest, self.reviewer, self.auditor, self.operator, self.superuser, self.stranger]

    def person(self, name, workspace=None, **more):
        handle = name.split()[0].lower()
        return Person.objects.create(
            workspace=workspace or self.workspace, slack_id=f"U{handle.upper()}", handle=handle, name=name, **more
        )

    def channel(self, name, members, workspace=None, is_private=False):
        channel = Channel.objects.create(
            workspace=workspace or self.workspace, slack_id=f"C{name.upper()}", name=name, is_private=is_private
        )
        channel.members.set(members)
        return channel

    def incoming(self, person, text, at="2026-03-02 10:00", reply_to=None, **more):
        seconds = int(datetime.fromisoformat(at).replace(tzinfo=UTC).timestamp())
        thread_ts = reply_to.ts if reply_to else ""
        more = {"by_model": False} | more
        return IncomingMessage(f"{seconds}.{next(self.serial):06}", text, person.slack_id, thread_ts=thread_ts, **more)

    def post(self, channel, person, text, at="2026-03-02 10:00", reply_to=None, **more):
        """Store a message, searchable by keyword only."""
        incoming = self.incoming(person, text, at, reply_to, **more)
        messages_store(channel=channel, messages=[incoming])
        return channel.messages.get(ts=incoming.ts)

    def say(self, channel, *args, **more):
        """Store a message, and embed, capture and link it."""
        message = self.post(channel, *args, **more)
        self.settle(channel.workspace)
        return message

    def edit(self, message, text, minutes_later=5, by_model=False):
        edited_ts = f"{float(message.ts) + 60 * minutes_later:.6f}"
        edit = IncomingMessage(
            message.ts, text, message.author.slack_id, "", message.thread_ts, edited_ts, by_model=by_model
        )
        messages_store(channel=message.channel, messages=[edit])
        self.settle()

    def erase(self, message):
        messages_erase(actor=Actor.system(self.workspace), channel=message.channel, stamps=[message.ts])

    def delete(self, message):
        self.erase(message)
        self.settle()

    def settle(self, workspace=None):
        assert catch_up(workspace or self.workspace) == []


def actor(person, door=Door.CONSOLE):
    return Actor.of(person, door)
