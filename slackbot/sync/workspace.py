"""Bring a workspace's people and channels into step with Slack. Events that were missed are never sent again."""

from django.db import transaction

from memory.ingest.directory import people_store
from memory.models import Job
from memory.models.documents import LIBRARY
from memory.work.jobs import RetryLater, handles, job_add
from slackbot import lanes
from slackbot.client import Slack, SlackRefused, next_cursor
from slackbot.intake.inbox import inbox_prune
from slackbot.markup import mappings, string
from slackbot.models import Installation
from slackbot.people import person_in_record
from slackbot.records import slack_id
from slackbot.sync import schedule
from slackbot.sync.channels import system_actor
from slackbot.sync.purge import workspace_leave

UNINSTALLED = ("account_inactive", "token_revoked")


@handles("slack.sync", lanes.SYNC)
def run_sync(job: Job) -> None:
    """A page of people at a time, with its cursor kept in the job, and then the channels."""
    if not (slack := Slack.of(job.workspace)):
        return
    progress = job.payload
    if not progress.get("has_people"):
        if not progress and not is_installed(slack):
            return
        progress = read_people(slack, progress)
        Job.objects.filter(pk=job.pk, generation=job.generation).update(payload=progress)
        if not progress.get("has_people"):
            raise RetryLater(2.5 * schedule.PACE_SECONDS)  # Tier 2
    joined = slack.items("users.conversations", "channels", types="public_channel,private_channel", limit=999)
    ids = [slack_id(each.get("id")) for each in joined]
    closed = slack.workspace.channels.filter(presence__left_at__isnull=False)
    ids += (
        slack.workspace.channels.exclude(slack_id=LIBRARY)
        .exclude(pk__in=closed)
        .order_by("-is_private")
        .values_list("slack_id", flat=True)
    )
    with transaction.atomic():
        for turn, each in enumerate(filter(None, dict.fromkeys(ids))):
            schedule.schedule_channel(slack.workspace, each, turn=turn)
    schedule.schedule_homes_review(slack.workspace)  # someone may have become a guest
    inbox_prune(slack.workspace)


def is_installed(slack: Slack) -> bool:
    try:
        scopes = slack.call("auth.test")["granted_scopes"]
    except SlackRefused as refusal:
        if refusal.code not in UNINSTALLED:
            raise
        workspace_leave(system_actor(slack), slack.installation)
        return False
    Installation.objects.filter(pk=slack.installation.pk).update(scopes=scopes)
    return True


def read_people(slack: Slack, progress: dict[str, object]) -> dict[str, object]:
    try:
        reply = slack.call("users.list", limit=999, cursor=string(progress.get("cursor")))
    except SlackRefused as refusal:
        if refusal.code != "invalid_cursor":
            raise
        return {}
    people = [person for record in mappings(reply.get("members")) if (person := person_in_record(slack, record))]
    people_store(workspace=slack.workspace, people=people)
    earlier = progress.get("listed")
    listed = [*(earlier if isinstance(earlier, list) else []), *(person.slack_id for person in people)]
    if cursor := next_cursor(reply):
        return {"cursor": cursor, "listed": listed}
    # Someone from an export whom Slack does not list, or who joined a moment ago: ask about each.
    for unlisted in slack.workspace.people.filter(is_outsider=False, is_active=True).exclude(slack_id__in=listed):
        job_add(workspace=slack.workspace, kind="slack.person", key=unlisted.slack_id, again=True)
    return {"has_people": True}
