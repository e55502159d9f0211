"""The reaction that marks a captured message."""

from django.db.models import QuerySet

from memory.models import Job, Message
from memory.work.jobs import handles, job_add
from slackbot import lanes
from slackbot.client import Slack, SlackRefused
from slackbot.sync.channels import is_watched

CAPTURED = "brain"
NOTHING_TO_DO = {
    *("already_reacted", "no_reaction", "message_not_found", "channel_not_found", "not_in_channel", "is_archived"),
    *("too_many_emoji", "too_many_reactions", "not_reactable", "thread_locked"),
}


def schedule_reaction(message: Message) -> None:
    job_add(workspace=message.channel.workspace, kind="slack.reaction", key=str(message.pk), again=True)


def unmark(messages: QuerySet[Message]) -> None:
    """Of these, only the ones that Lore has marked cost a call."""
    by_key = {str(message.pk): message for message in messages.select_related("channel")}
    workspaces = {message.channel.workspace_id for message in by_key.values()}
    marked = Job.objects.filter(workspace__in=workspaces, kind="slack.reaction", key__in=by_key)
    for key in marked.order_by("pk").values_list("key", flat=True):
        schedule_reaction(by_key[key])


def react(slack: Slack, message: Message, name: str, *, remove: bool = False) -> None:
    """Harmless to repeat."""
    try:
        method = "reactions.remove" if remove else "reactions.add"
        slack.call(method, channel=message.channel.slack_id, timestamp=message.ts, name=name)
    except SlackRefused as refusal:
        if refusal.code not in NOTHING_TO_DO:
            raise


@handles("slack.reaction", lanes.FOLLOW_UPS)
def run_reaction(job: Job) -> None:
    """The message has the reaction for as long as Lore keeps a fact from it."""
    slack = Slack.of(job.workspace)
    message = Message.objects.filter(pk=int(job.key)).first()
    if slack and message and is_watched(slack, message.channel):
        react(slack, message, CAPTURED, remove=not message.facts.in_force().exists())
