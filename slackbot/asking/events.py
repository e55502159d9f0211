"""Turn mentions, direct messages and slash commands into questions: one for each message, however often it comes."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from memory.models import Message
from memory.work.jobs import job_add
from slackbot.asking.agent_view import note_viewing
from slackbot.client import Slack
from slackbot.intake.handlers import on_event
from slackbot.intake.inbox import SLASH_COMMAND
from slackbot.intake.mentions import is_follow_up, without_mention
from slackbot.markup import Json, blocks_markup, mapping, string
from slackbot.models import Question
from slackbot.people import person_for
from slackbot.records import CONTENT_SUBTYPES, slack_id, stamp


@on_event("app_mention")
def on_mention(slack: Slack, event: Json) -> None:
    is_direct = string(event.get("channel")).startswith("D")
    question_from_event(slack, event, Question.Surface.DIRECT if is_direct else Question.Surface.CHANNEL)


@on_event("message")
def on_message(slack: Slack, event: Json) -> None:
    if string(event.get("subtype")) not in CONTENT_SUBTYPES:
        return
    if event.get("channel_type") == "im":
        question_from_event(slack, event, Question.Surface.DIRECT)
    elif is_follow_up(slack, event):
        question_from_event(slack, event, Question.Surface.CHANNEL)


def question_from_event(slack: Slack, event: Json, surface: Question.Surface) -> None:
    channel = slack_id(event.get("channel"))
    ts = stamp(event.get("ts"))
    user = slack_id(event.get("user"))
    if event.get("bot_id") or not (channel and ts and user) or (asker := person_for(slack, user)).is_bot:
        return
    text = string(event.get("text")) or blocks_markup(event.get("blocks"))
    deleted = Message.objects.filter(channel__workspace=slack.workspace, state=Message.State.ERASED)
    if (event.get("files") and not text.strip()) or deleted.filter(channel__slack_id=channel, ts=ts).exists():
        return
    if "app_context" in event:
        note_viewing(asker, mapping(event["app_context"]))
    # The agent view keeps each conversation in a thread. An ordinary direct message is answered below it.
    starts_thread = surface == Question.Surface.CHANNEL or slack.installation.is_agent
    question_add(
        slack,
        key=f"{channel}/{ts}",
        has_files=bool(event.get("files")),
        surface=surface,
        asker=asker,
        channel_slack_id=channel,
        ts=ts,
        thread_ts=stamp(event.get("thread_ts")) or (ts if starts_thread else ""),
        text=without_mention(slack, text),
        action_token=string(event.get("action_token") or mapping(event.get("assistant_thread")).get("action_token")),
    )


@on_event(SLASH_COMMAND)
def on_slash_command(slack: Slack, command: Json) -> None:
    question_add(
        slack,
        key=command["trigger_id"],
        surface=Question.Surface.COMMAND,
        asker=person_for(slack, slack_id(command.get("user_id"))),
        channel_slack_id=slack_id(command.get("channel_id")),
        text=string(command.get("text")).strip(),
        response_url=string(command.get("response_url")),
    )


@transaction.atomic
def question_add(slack: Slack, *, key: str, has_files: bool = False, **fields: object) -> None:
    question, is_new = Question.objects.get_or_create(workspace=slack.workspace, key=key, defaults=fields)
    if is_new:
        at = timezone.now() + timedelta(seconds=1 if has_files else 0)  # time for its files to be noticed
        job_add(workspace=slack.workspace, kind="slack.question", key=str(question.pk), run_after=at, urgent=True)
