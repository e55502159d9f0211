"""The commands and the shortcut that ask for a summary. Each puts its request into plain words."""

import re
from datetime import timedelta

from django.utils import timezone

from memory.errors import NotAllowed
from slackbot.answers.job import answer
from slackbot.asking.events import question_add
from slackbot.asking.request import Request, command
from slackbot.commands.general import CHANNEL, channel_meant
from slackbot.intake.handlers import Interaction, on_interaction
from slackbot.manifest import SUMMARY_SHORTCUT
from slackbot.markup import mapping, string
from slackbot.models import Question
from slackbot.records import slack_id, stamp
from slackbot.sync.channels import channel_watched

USUAL_DAYS = 7


@command(
    r"catch ?(?:me )?up\b(?P<rest>.*)",
    "catch me up [on #channel] [since Monday]",
    "what you missed. Or ask me to summarise a thread, for open items, for a status, or who knows about something",
)
def catch_up(request: Request, match: re.Match[str]) -> None:
    answer(request, f"catch me up{match['rest']}")


@command(
    rf"changes(?: {CHANNEL})?(?: (?P<days>\d{{1,4}})(?: days?)?)?\??",
    "changes [#channel] [DAYS]",
    f"what was decided or changed, over {USUAL_DAYS} days unless you say",
)
def show_changes(request: Request, match: re.Match[str]) -> None:
    first = timezone.localdate(timezone=request.actor.zone) - timedelta(days=int(match["days"] or USUAL_DAYS))
    channel = channel_meant(request, match)
    answer(request, f"what changed {f'in <#{channel.slack_id}> ' if channel else ''}since {first}")


@command(
    r"(?:decisions|log)(?P<rest> (?:<?#|(?:on|for|about|in|since|last|this|as a canvas)\b).*)?",
    "log [#channel] [on TOPIC] [for March]",
    "the decision log, as a message or, when it is long, a canvas",
)
def show_log(request: Request, match: re.Match[str]) -> None:
    answer(request, f"decision log{match['rest'] or ''}")


@on_interaction(SUMMARY_SHORTCUT)
def summarise_this(shortcut: Interaction) -> None:
    """It becomes a question, since a model must not be waited for within the shortcut's transaction."""
    payload = shortcut.payload
    record = mapping(shortcut.payload.get("message"))
    channel = channel_watched(shortcut.slack, slack_id(mapping(payload.get("channel")).get("id")))
    if channel is None:
        raise NotAllowed("I don't read this conversation, so I can't summarise it. Invite me first.")
    question_add(
        shortcut.slack,
        key=string(payload.get("trigger_id")),
        surface=Question.Surface.COMMAND,
        asker=shortcut.actor.require_person(),
        channel_slack_id=channel.slack_id,
        thread_ts=stamp(record.get("thread_ts")) or stamp(record.get("ts")),
        text="summarise this thread",
        response_url=string(payload.get("response_url")),
    )
