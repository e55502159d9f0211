"""Read a channel's history, to find what events missed: all of it at first and monthly, and the recent part often.

Each run of the job makes one call and commits its progress, so a restart or a rate limit loses nothing.
"""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from memory.ingest.messages import EPOCH, time_of_ts
from memory.models import Job
from memory.work.jobs import RetryLater, handles
from slackbot import lanes
from slackbot.client import PAGE, Slack, SlackRefused, next_cursor
from slackbot.markup import Json, mappings
from slackbot.models import Presence, Thread
from slackbot.records import stamp
from slackbot.sync import schedule
from slackbot.sync.channels import is_watched, system_actor
from slackbot.sync.deletions import ask_about_absent
from slackbot.sync.messages import records_store
from slackbot.sync.recovery import unmark_lost_replies

# An edited reply changes nothing in its parent, so threads that were active this lately are always read again.
ACTIVE_WITHIN = timedelta(days=3)
WHOLE_EVERY = timedelta(days=30)


@handles("slack.history", lanes.SYNC)
def run_history(job: Job) -> None:
    slack = Slack.of(job.workspace)
    presence = Presence.objects.select_related("channel").filter(pk=int(job.key)).first()
    if not (slack and presence and is_watched(slack, presence.channel)):
        return
    if presence.reading_since is None:
        save(presence, reading_since=timezone.now(), cursor="", reached=None, has_more=True)
    try:
        if presence.has_more:
            read_page(slack, presence)
        elif thread := presence.threads.filter(is_due=True).order_by("-ts").first():
            read_replies(slack, presence, thread)
    except SlackRefused as refusal:
        if refusal.code not in ("not_in_channel", "channel_not_found"):
            raise
        schedule.schedule_channel(slack.workspace, presence.channel.slack_id, turn=1)
        return
    if not presence.has_more and not presence.threads.filter(is_due=True).exists():
        whole_at = presence.reading_since if reads_whole(presence) else presence.read_whole_at
        save(presence, read_at=presence.reading_since, read_whole_at=whole_at, reading_since=None)
        if not predates_outage(slack, presence):
            return
    readers = Job.objects.filter(workspace=job.workspace, kind=job.kind, status=Job.Status.PENDING).count()
    raise RetryLater(schedule.PACE_SECONDS * readers)  # the channels share one rate limit


def predates_outage(slack: Slack, presence: Presence) -> bool:
    """A reading that was resumed after a restart has not seen what was said while Lore was down."""
    connected_at = slack.installation.connected_at
    return bool(connected_at and presence.read_at and presence.read_at < connected_at)


def save(row: Presence | Thread, **changes: object) -> None:
    for name, value in changes.items():
        setattr(row, name, value)
    row.save(update_fields=list(changes))


def reads_whole(presence: Presence) -> bool:
    """Whether the reading that is under way takes in every message and every thread."""
    last, began = presence.read_whole_at, presence.reading_since
    return not (presence.read_at and last and began) or began - last > WHOLE_EVERY


def oldest_to_read(presence: Presence) -> datetime:
    """How far back this reading goes."""
    now = timezone.now()
    days = presence.channel.workspace.policy.retention_days
    kept_since = now - timedelta(days=days) if days else EPOCH
    if presence.read_at is None or reads_whole(presence):
        return kept_since
    return max(kept_since, min(now, presence.read_at) - timedelta(days=settings.LORE_SLACK_RECONCILE_DAYS))


def fetch(slack: Slack, row: Presence | Thread, method: str, **arguments: str) -> Json | None:
    """None when the cursor has expired, and the list must start again."""
    try:
        return slack.call(method, limit=PAGE, cursor=row.cursor, **arguments)
    except SlackRefused as refusal:
        if refusal.code == "thread_not_found":
            return {}
        if refusal.code != "invalid_cursor" or not row.cursor:
            raise
        if isinstance(row, Thread):
            save(row, cursor="", seen=[])
        else:
            save(row, cursor="", reached=None)
        return None


def messages_by_ts(reply: Json) -> dict[str, Json]:
    return {ts: record for record in mappings(reply.get("messages")) if (ts := stamp(record.get("ts")))}


def read_page(slack: Slack, presence: Presence) -> None:
    channel = presence.channel
    if (reply := fetch(slack, presence, "conversations.history", channel=channel.slack_id)) is None:
        return
    page = messages_by_ts(reply)
    cursor = next_cursor(reply)
    since = oldest_to_read(presence)
    records_store(slack, channel, [each for ts, each in page.items() if is_kept(presence, ts)])
    oldest = min(map(time_of_ts, page), default=presence.reached)
    # Slack may hold less than an export did, so only a gap in what it shows counts as a deletion.
    floor = oldest if cursor or reply.get("is_limited") else min(filter(None, (oldest, presence.joined_at)))
    covered = channel.messages.filter(thread_ts="", at__gte=floor or timezone.now())
    with transaction.atomic():
        gone = ask_about_absent(slack, covered.filter(at__lt=presence.reached or timezone.now()), page)
        note_threads(presence, page | {ts: {} for ts in gone})
        save(presence, cursor=cursor, reached=oldest, has_more=bool(cursor) and (oldest is None or oldest > since))


def is_kept(presence: Presence, ts: str) -> bool:
    days = presence.channel.workspace.policy.retention_days
    return not days or time_of_ts(ts) > timezone.now() - timedelta(days=days)


def note_threads(presence: Presence, parents: dict[str, Json]) -> None:
    known = dict(presence.threads.filter(ts__in=parents).values_list("ts", "summary"))
    replied_to = set(presence.channel.messages.filter(thread_ts__in=parents).values_list("thread_ts", flat=True))
    due = []
    for ts, record in parents.items():
        latest = stamp(record.get("latest_reply"))
        summary = f"{record.get('reply_count') or 0} {latest}"
        is_active = latest and presence.read_at and time_of_ts(latest) > presence.read_at - ACTIVE_WITHIN
        has_replies = record.get("reply_count") or ts in replied_to
        if has_replies and (summary != known.get(ts) or is_active or reads_whole(presence)):
            due.append(Thread(presence=presence, ts=ts, summary=summary))
    Thread.objects.bulk_create(
        due,
        update_conflicts=True,
        unique_fields=["presence", "ts"],
        update_fields=["summary", "is_due", "cursor", "seen"],
    )


def read_replies(slack: Slack, presence: Presence, thread: Thread) -> None:
    """Slack may give the latest replies first or last, so only the last page shows what is absent."""
    channel = presence.channel
    if (reply := fetch(slack, thread, "conversations.replies", channel=channel.slack_id, ts=thread.ts)) is None:
        return
    page = messages_by_ts(reply)
    cursor = next_cursor(reply)
    kept = {ts: record for ts, record in page.items() if is_kept(presence, ts)}
    if presence.read_whole_at is None and presence.reading_since:
        unmark_lost_replies(system_actor(slack), channel, kept, erased_before=presence.reading_since)
    records_store(slack, channel, list(kept.values()))
    seen = sorted({*thread.seen, *page})
    with transaction.atomic():
        if not (cursor or reply.get("has_more") or reply.get("is_limited")):
            ask_about_absent(slack, channel.messages.filter(thread_ts=thread.ts), seen)
        save(thread, cursor=cursor, seen=seen if cursor else [], is_due=bool(cursor))
