"""Channels, as Slack describes them. Events come in any order, so most only prompt a fresh look."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from memory.access import Actor, Door
from memory.audit import audit
from memory.documents.mirrors import topic_store
from memory.ingest.directory import IncomingChannel, channel_store, members_change
from memory.models import Channel, Job
from memory.models.documents import TOPICS
from memory.work.jobs import handles, job_add
from memory.work.locks import database_lock
from slackbot import lanes
from slackbot.client import Slack, SlackRefused
from slackbot.markup import Json, Names, mapping
from slackbot.models import Presence
from slackbot.outgoing.blocks import Card, section
from slackbot.outgoing.posts import Place, post_add
from slackbot.people import names_in, people_for
from slackbot.records import canvas_tabs, channel_from, topics_from
from slackbot.sync.files import note_canvases
from slackbot.sync.purge import channel_leave
from slackbot.sync.schedule import schedule_homes_review

TRUSTED_FOR = timedelta(minutes=5)
READ_EVERY = timedelta(hours=6)
GREETING = (
    "Hello, I'm Lore. I read this channel, its history included, and remember the decisions, commitments and facts "
    "in it. I mark those with :brain: and otherwise keep quiet.\nMention me to ask a question, or try `/lore help`. "
    "What is said here reaches only people who can read this channel, and what is deleted here leaves my memory too."
)


def system_actor(slack: Slack) -> Actor:
    return Actor.system(slack.workspace, Door.SLACK)


def channel_known(slack: Slack, slack_id: str) -> Channel | None:
    return slack.workspace.channels.select_related("presence").filter(slack_id=slack_id).first()


def presence_in(channel: Channel | None) -> Presence | None:
    presence: Presence | None = getattr(channel, "presence", None)
    return presence if presence and not presence.left_at else None


def is_watched(slack: Slack, channel: Channel) -> bool:
    return bool(presence_in(channel)) and slack.installation.allows(channel.slack_id, channel.name)


def channel_watched(slack: Slack, slack_id: str, *, to_speak: bool = False) -> Channel | None:
    """The channel, if Lore is in it and may be. Before Lore speaks there, it makes sure of who is listening."""
    if not slack_id or slack_id.startswith("D"):
        return None
    channel = channel_known(slack, slack_id)
    presence = presence_in(channel)
    if presence is None or (to_speak and not is_fresh(slack, presence)):
        channel = channel_refresh(slack, slack_id)
    return channel if channel and is_watched(slack, channel) else None


def is_fresh(slack: Slack, presence: Presence) -> bool:
    since = max(filter(None, (timezone.now() - TRUSTED_FOR, slack.installation.connected_at)))
    return bool(presence.checked_at and presence.checked_at >= since)


@handles("slack.channel", lanes.FOLLOW_UPS)
def run_channel_refresh(job: Job) -> None:
    if slack := Slack.of(job.workspace):
        channel_refresh(slack, job.key)


def channel_lock(slack: Slack, slack_id: str) -> str:
    """Held from asking Slack until storing its reply, so that an older reply never lands on a newer one."""
    return f"slack-channel:{slack.workspace.pk}:{slack_id}"


def channel_refresh(slack: Slack, slack_id: str) -> Channel | None:
    with database_lock(channel_lock(slack, slack_id)):
        known = channel_known(slack, slack_id)
        try:
            record = mapping(slack.call("conversations.info", channel=slack_id).get("channel"))
        except SlackRefused as refusal:
            # A group DM takes a scope that Lore does not ask for.
            if refusal.code != "channel_not_found" and (known or refusal.code != "missing_scope"):
                raise
            if known:
                channel_leave(system_actor(slack), known)
            return None
        incoming = channel_from(record)
        is_member = bool(record.get("is_member"))
        if incoming is None or not (known or (is_member and slack.installation.allows(slack_id, incoming.name))):
            return None
        # Archiving a channel may empty it, and is no request to forget it.
        if known and hasattr(known, "presence") and not (is_member or incoming.is_archived):
            channel_leave(system_actor(slack), known)
            return None
        members = list(slack.items("conversations.members", "members", channel=slack_id, limit=1000))
        people_for(slack, members)
        names = names_in(slack, [record.get(slot) for slot in TOPICS])
        with transaction.atomic():
            if known and has_narrowed(known, incoming, members):
                schedule_homes_review(slack.workspace)
            channel = channel_store(workspace=slack.workspace, channel=incoming)
            members_change(actor=system_actor(slack), channel=channel, joined=members, replace=True)
            if is_member and slack.installation.allows(slack_id, channel.name):
                note_presence(slack, channel, record, names)
        return channel_known(slack, slack_id)


def has_narrowed(known: Channel, incoming: IncomingChannel, members: list[str]) -> bool:
    return (incoming.is_private and not known.is_private) or known.members.exclude(slack_id__in=members).exists()


def note_presence(slack: Slack, channel: Channel, record: Json, names: Names) -> None:
    now = timezone.now()
    presence, is_new = Presence.objects.get_or_create(channel=channel)
    changes: dict[str, object] = {"checked_at": now}
    if is_new or presence.left_at:
        changes |= {"joined_at": now, "left_at": None}
        audit(actor=system_actor(slack), event="slack.channel_joined", target=channel)
    if not channel.is_archived:
        post_add(key=f"hello:{channel.pk}", place=Place.in_channel(channel), card=Card(GREETING, [section(GREETING)]))
    since = max(filter(None, (now - READ_EVERY, slack.installation.connected_at)))
    if presence.left_at or presence.reading_since or not presence.read_at or presence.read_at < since:
        job_add(workspace=slack.workspace, kind="slack.history", key=str(presence.pk), again=True)
        note_canvases(channel, canvas_tabs(record))
    for topic in topics_from(record, names, as_of=now):
        topic_store(actor=system_actor(slack), channel=channel, topic=topic)
    Presence.objects.filter(pk=presence.pk).update(**changes)
