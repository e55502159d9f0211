"""The timers of digests and nudges, and the upkeep of what people asked Lore to keep for them."""

from datetime import timedelta

from celery import shared_task
from django.db.models import Q
from django.utils import timezone

from memory.capture.linking import unlinked
from memory.models import Job, Workspace
from memory.work.jobs import handles
from slackbot import lanes
from slackbot.delivery.limits import DAY
from slackbot.models import Gap, Interruption, Reminder
from slackbot.outreach.digests import queue_due_digests
from slackbot.outreach.follows import tell_followers
from slackbot.outreach.nudges import queue_due_nudges, review_nudges
from slackbot.reminders.services import review_reminders

SCHEDULES = {"slackbot.send_due": timedelta(minutes=1), "slackbot.prune": DAY}
SPENT_REMINDERS_KEPT = timedelta(days=30)


@shared_task(name="slackbot.send_due")  # type: ignore[untyped-decorator]
def send_due() -> None:
    queue_due_digests()
    queue_due_nudges()


@shared_task(name="slackbot.prune")  # type: ignore[untyped-decorator]
def prune() -> None:
    now = timezone.now()
    Interruption.objects.filter(at__lt=now - DAY).delete()
    long_ago = now - SPENT_REMINDERS_KEPT
    spent = Q(due_at__lt=long_ago) | Q(due_at=None, created_at__lt=long_ago)
    Reminder.objects.filter(spent).exclude(state=Reminder.State.PENDING).delete()
    for workspace in Workspace.objects.all():
        if days := workspace.policy.retention_days:
            old = Q(workspace=workspace, created_at__lt=now - timedelta(days=days))
            Gap.objects.filter(old).delete()
            Reminder.objects.filter(old).exclude(state=Reminder.State.PENDING).delete()


@handles("slack.follow_up", lanes.FOLLOW_UPS)
def run_follow_up(job: Job) -> None:
    # A chain that is half linked would look changed. Linking asks for this job again as it ends.
    if not unlinked(job.workspace).exists():
        tell_followers(job.workspace)
        review_nudges(job.workspace)
        review_reminders(job.workspace)
