from datetime import datetime, timedelta

from django.utils import timezone

from memory.models import Workspace
from memory.work.jobs import job_add

# Tier 3 allows 50 calls a minute.
PACE_SECONDS = 1.2


def schedule_sync(workspace: Workspace) -> None:
    job_add(workspace=workspace, kind="slack.sync", again=True)


def time_of_turn(turn: int) -> datetime:
    return timezone.now() + timedelta(seconds=turn * PACE_SECONDS)


def schedule_channel(workspace: Workspace, slack_id: str, *, turn: int = 0) -> None:
    """Ask Slack about a channel again. Of many at once, each takes its `turn`."""
    run_after = time_of_turn(turn)
    job_add(workspace=workspace, kind="slack.channel", key=slack_id, run_after=run_after, urgent=not turn, again=True)


def schedule_homes_review(workspace: Workspace) -> None:
    """After access has narrowed."""
    job_add(workspace=workspace, kind="slack.homes", again=True)
