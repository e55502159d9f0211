"""A question as its handler sees it, and the register of commands."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from integrations.secrets import decrypt
from memory.access import Actor, Door
from memory.models import Channel, Message
from slackbot.client import Slack
from slackbot.markup import readable
from slackbot.models import Question
from slackbot.outgoing.posts import Place
from slackbot.people import names_in

FILTER_TOKEN = re.compile(r"\b(in|from): ?<[@#](\w+)(?:\|[^>]*)?>", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    slack: Slack
    question: Question
    channel: Channel | None
    """Where it was said or, in the agent view, what the asker is looking at; if they can see it."""

    @property
    def actor(self) -> Actor:
        """The asker with all of their access. Use it only for what goes to `private_place`."""
        return Actor.of(self.question.asker, Door.SLACK)

    @property
    def reader(self) -> Actor:
        """Who the reply is made for. In a channel it may use only what everyone there can see."""
        return self.actor.speaking_in(self.channel) if self.is_public and self.channel else self.actor

    @property
    def is_public(self) -> bool:
        return self.question.surface == Question.Surface.CHANNEL and self.channel is not None

    @property
    def channel_asked_in(self) -> Channel | None:
        """None in a direct message, whichever channel the asker is looking at."""
        return None if self.question.surface == Question.Surface.DIRECT else self.channel

    @property
    def place(self) -> Place:
        """Where the reply goes."""
        if self.is_public and self.channel:
            return Place.in_channel(self.channel, self.question.thread_ts, self.question.asker)
        return self.private_place

    @property
    def private_place(self) -> Place:
        question = self.question
        if question.surface == Question.Surface.DIRECT:
            return Place.direct(question.asker, question.channel_slack_id, question.thread_ts)
        # Nobody sees an ephemeral reply in a thread that has no other.
        thread_ts = "" if question.thread_ts == question.ts else question.thread_ts
        return Place.only_for(question.asker, question.channel_slack_id, thread_ts, decrypt(question.response_url))

    @property
    def conversation(self) -> str:
        """Its thread, as `CHANNEL_ID/thread_ts`. A slash command has none."""
        question = self.question
        return f"{question.channel_slack_id}/{question.thread_ts}" if question.ts or question.thread_ts else ""

    @property
    def reply_key(self) -> str:
        return f"answer:{self.question.key}"

    @property
    def permalink(self) -> str:
        """The link to the message that asked. A slash command has none."""
        question = self.question
        channel = Channel(workspace=self.slack.workspace, slack_id=question.channel_slack_id)
        thread_ts = "" if question.thread_ts == question.ts else question.thread_ts
        return Message(channel=channel, ts=question.ts, thread_ts=thread_ts).permalink if question.ts else ""

    def readable(self, markup: str) -> str:
        markup = FILTER_TOKEN.sub(r"\1:\2", markup)
        return readable(markup, names_in(self.slack, markup))


CommandHandler = Callable[[Request, re.Match[str]], None]


@dataclass(frozen=True)
class Command:
    pattern: re.Pattern[str]
    usage: str
    about: str
    handler: CommandHandler


COMMANDS: list[Command] = []


def command(pattern: str | re.Pattern[str], usage: str, about: str) -> Callable[[CommandHandler], CommandHandler]:
    """Text that matches the whole pattern is this command, after `/lore`, in a mention or in a direct message.

    The handler replies through `slackbot.asking.replying`. A refusal that it raises goes to the asker alone.
    """

    def register(handler: CommandHandler) -> CommandHandler:
        compiled = re.compile(pattern, re.IGNORECASE | re.DOTALL) if isinstance(pattern, str) else pattern
        COMMANDS.append(Command(compiled, usage, about, handler))
        return handler

    return register
