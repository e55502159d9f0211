"""Ask Slack about each message that a history page lacks. A page can be cut short, so a gap proves no deletion."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from memory.models import Job, Message
from memory.work.jobs import handles, job_add
from slackbot.client import Slack, SlackRefused
from slackbot.markup import mapping
from slackbot.sync import schedule
from slackbot.sync.channels import is_watched
from slackbot.sync.messages import messages_delete


def ask_about_absent(slack: Slack, covered: QuerySet[Message], shown: Collection[str]) -> list[str]:
    """Have Slack asked about each of these messages that it did not show. Returns their stamps."""
    said = covered.filter(document=None).exclude(state=Message.State.ERASED)
    absent = dict(said.exclude(ts__in=shown).values_list("pk", "ts"))
    for turn, pk in enumerate(absent):
        run_after = timezone.now() + timedelta(seconds=turn * schedule.PACE_SECONDS)
        job_add(workspace=slack.workspace, kind="slack.absent", key=str(pk), run_after=run_after, again=True)
    return list(absent.values())


@handles("slack.absent")
def erase_if_deleted(job: Job) -> None:
    slack = Slack.of(job.workspace)
    message = Message.objects.filter(pk=int(job.key)).first()
    if not (slack and message and message.state != Message.State.ERASED and is_watched(slack, message.channel)):
        return
    channel_id, ts = message.channel.slack_id, message.ts
    only_this = {"ts": message.thread_ts or ts, "oldest": ts, "latest": ts, "inclusive": True}
    try:
        shown = slack.items("conversations.replies", "messages", channel=channel_id, **only_this)
        if any(mapping(each).get("ts") == ts for each in shown):
            return
    except SlackRefused as refusal:
        if refusal.code in ("not_in_channel", "channel_not_found"):
            return
        if refusal.code != "thread_not_found":
            raise
    messages_delete(slack, channel_id, [ts])
