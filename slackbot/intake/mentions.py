"""Telling what is said to Lore from what is said near it."""

import re

from memory.ingest.messages import time_of_ts
from memory.models import Message
from slackbot.client import Slack
from slackbot.markup import Json, string
from slackbot.models import Question
from slackbot.records import slack_id, stamp

REMEMBER = re.compile(r"(?:please )?remember(?: that| this)?(?:[:,]\s*|\s+|$)(?P<text>.*)", re.IGNORECASE | re.DOTALL)


def mention(slack: Slack) -> str:
    return rf"<@{re.escape(slack.installation.bot_user_id)}(?:\|[^>]*)?>"


def is_for_lore(slack: Slack, text: str) -> bool:
    """Not so "as @Lore said, we ship on Friday", which is still something that the team said."""
    if not re.search(mention(slack), text):
        return False
    return "?" in text or bool(
        re.search(rf"^\W*(?:(?i:hey|hi|hello|ok|okay)\W+)?{mention(slack)}|{mention(slack)}\W*$", text)
    )


def is_follow_up(slack: Slack, event: Json) -> bool:
    """A question needs no mention while the thread is still between its asker and Lore."""
    text = string(event.get("text"))
    thread_ts = stamp(event.get("thread_ts"))
    if not thread_ts or not text.rstrip().endswith("?") or "<@" in text or "<!" in text:
        return False
    channel = slack_id(event.get("channel"))
    asked = Question.objects.filter(workspace=slack.workspace, channel_slack_id=channel, thread_ts=thread_ts)
    last = asked.select_related("asker").order_by("pk").last()
    if last is None or last.asker.slack_id != event.get("user"):
        return False
    thread = Message.objects.filter(channel__workspace=slack.workspace, channel__slack_id=channel, thread_ts=thread_ts)
    return not thread.filter(at__gt=time_of_ts(last.ts)).exclude(author=last.asker).exists()


def without_mention(slack: Slack, text: str) -> str:
    text = re.sub(rf"^\s*(?:(?i:hey|hi|hello|ok|okay)\W+)?{mention(slack)}[\s,:]*", "", text)
    return re.sub(mention(slack), "Lore", re.sub(rf"\s*{mention(slack)}(\W*)$", r"\1", text)).strip()


def to_remember(text: str) -> str:
    """What a "remember ..." asks Lore to keep. "Remember what we chose?" is a question."""
    match = REMEMBER.fullmatch(text)
    return match["text"].strip() if match and not text.endswith("?") else ""
