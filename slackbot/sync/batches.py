"""New messages that have queued up are stored together, which costs little more than storing one."""

import logging
import time
from collections import defaultdict
from itertools import takewhile

from memory.models import Job
from memory.work.jobs import describe_failure, handles
from memory.work.locks import database_lock
from slackbot import lanes
from slackbot.client import Slack
from slackbot.intake.inbox import CHANNEL_MESSAGE, run_event
from slackbot.intake.mentions import is_follow_up
from slackbot.markup import Json, mapping
from slackbot.models import Event
from slackbot.sync.channels import channel_watched
from slackbot.sync.messages import records_store

logger = logging.getLogger(__name__)
MAX_AT_ONCE = 200
MIN_FOR_A_PAUSE = 5
GATHER_SECONDS = 0.5


@handles(CHANNEL_MESSAGE, lanes.MESSAGES)
def run_channel_message(job: Job) -> None:
    """Workers take turns, or each would store the same queue."""
    with database_lock(f"chatter:{job.workspace_id}"):
        if not Event.objects.filter(workspace=job.workspace, key=job.key, payload__isnull=False).exists():
            return
        try:
            stored = store_queue(job)
        except Exception as error:  # each event still has a job of its own, so only the one at fault will fail
            logger.info("Storing messages one at a time: %s", describe_failure(error))
            stored = 0
        run_event(job)
        if MIN_FOR_A_PAUSE <= stored < MAX_AT_ONCE:
            time.sleep(GATHER_SECONDS)


def store_queue(job: Job) -> int:
    """Store the waiting messages up to the first that needs more than storing, and return how many."""
    jobs = Job.objects.filter(workspace=job.workspace, kind=CHANNEL_MESSAGE, status=Job.Status.PENDING, error="")
    keys = list(jobs.order_by("pk").values_list("key", flat=True)[:MAX_AT_ONCE])
    if len(keys) < 2 or not (slack := Slack.of(job.workspace)):
        return 0
    waiting = Event.objects.filter(workspace=job.workspace, key__in=keys, payload__isnull=False)
    events = list(takewhile(lambda event: is_plain(slack, mapping(event.payload)), waiting.order_by("pk")))
    by_channel: dict[str, list[Json]] = defaultdict(list)
    for event in events:
        by_channel[event.channel_slack_id].append(mapping(event.payload))
    for slack_id, records in by_channel.items():
        if channel := channel_watched(slack, slack_id):
            records_store(slack, channel, records)
    done = [event.key for event in events]
    waiting.filter(key__in=done).update(payload=None)
    jobs.filter(key__in=done).update(status=Job.Status.DONE)
    return len(done)


def is_plain(slack: Slack, message: Json) -> bool:
    return message.get("channel_type") != "mpim" and not is_follow_up(slack, message)
