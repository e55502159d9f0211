"""What Lore learned in a channel or workspace that it has left is hidden at once, and erased after a while.

The wait, `LORE_SLACK_PURGE_DAYS`, lets a removal by mistake be undone by inviting Lore again.
"""

from datetime import datetime, timedelta
from itertools import batched

from django.apps import apps
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memory.access import Actor, Door
from memory.audit import audit
from memory.ingest.directory import members_change
from memory.ingest.erasure import facts_erase, messages_erase
from memory.models import Channel, Fact, Job, Message
from memory.models.documents import LIBRARY
from memory.models.scoped import Scoped
from memory.pipeline import schedule_catch_up
from memory.work.jobs import handles, job_add
from slackbot.erasure import erase_asked_in_channel
from slackbot.models import Event, Installation, Post, Presence, Question, Thread
from slackbot.sync.schedule import schedule_homes_review

BATCH = 500


def purge_time() -> datetime:
    return timezone.now() + timedelta(days=settings.LORE_SLACK_PURGE_DAYS)


@transaction.atomic
def channel_leave(actor: Actor, channel: Channel) -> None:
    """Slack will no longer say who may read the channel, so nobody may. One that came from an export is only hidden."""
    Channel.objects.filter(pk=channel.pk).update(is_private=True)
    members_change(actor=actor, channel=channel, replace=True)
    schedule_homes_review(actor.workspace)
    if Presence.objects.filter(channel=channel, left_at=None).update(left_at=timezone.now()):
        audit(actor=actor, event="slack.channel_left", target=channel)
        job_add(workspace=actor.workspace, kind="slack.purge", key=str(channel.pk), run_after=purge_time(), again=True)


@transaction.atomic
def workspace_leave(actor: Actor, installation: Installation) -> None:
    row = Installation.objects.filter(pk=installation.pk, removed_at=None)
    if row.update(removed_at=timezone.now(), bot_token="", app_token="", seen_at=None):
        for channel in actor.workspace.channels.exclude(slack_id=LIBRARY):
            channel_leave(actor, channel)
        audit(actor=actor, event="slack.disconnected", target=installation)
        job_add(workspace=actor.workspace, kind="slack.purge_workspace", run_after=purge_time(), again=True)


@handles("slack.purge")
def run_purge(job: Job) -> None:
    """Archiving a channel may put Lore out of it, and is no request to erase it. It stays hidden."""
    left = Presence.objects.filter(channel=int(job.key), left_at__isnull=False, channel__is_archived=False)
    if presence := left.first():
        channel_purge(Actor.system(job.workspace, Door.SLACK), presence.channel)


@handles("slack.purge_workspace")
def run_workspace_purge(job: Job) -> None:
    if Installation.objects.active().filter(workspace=job.workspace).exists():
        return
    actor = Actor.system(job.workspace, Door.SLACK)
    for channel in job.workspace.channels.exclude(slack_id=LIBRARY):
        channel_purge(actor, channel)
    scoped_purge(actor, Q(private_to__workspace=job.workspace))
    told = Question.objects.filter(workspace=job.workspace, remembered__isnull=False)
    facts_erase(actor=actor, fact_ids=list(told.values_list("remembered", flat=True)))
    for model in (Event, Question, Post):
        model.objects.filter(workspace=job.workspace).delete()
    audit(actor=actor, event="slack.workspace_purged", target=job.workspace)


def channel_purge(actor: Actor, channel: Channel, *, for_good: bool = False) -> None:
    """Erase a channel's text. Unless it is `for_good`, a later invitation may read the same messages again."""
    stamps = list(channel.messages.exclude(state=Message.State.ERASED).order_by("-at").values_list("ts", flat=True))
    for page in batched(stamps, BATCH):
        with transaction.atomic():
            # What a person had Lore forget or erase keeps its marker, and so stays gone.
            unmarked = (
                [] if for_good else list(channel.messages.live().filter(ts__in=page).values_list("pk", flat=True))
            )
            messages_erase(actor=actor, channel=channel, stamps=page)
            Message.objects.filter(pk__in=unmarked).delete()
    with transaction.atomic():
        erase_asked_in_channel(channel)
        scoped_purge(actor, Q(channel=channel))
        channel.documents.all().delete()
        Event.objects.filter(workspace=actor.workspace, channel_slack_id=channel.slack_id).update(payload=None)
        Question.objects.filter(workspace=actor.workspace, channel_slack_id=channel.slack_id).update(text=None)
        Thread.objects.filter(presence__channel=channel).delete()
        Presence.objects.filter(channel=channel).update(read_at=None, reading_since=None)
        audit(actor=actor, event="slack.channel_purged", target=channel)


@transaction.atomic
def scoped_purge(actor: Actor, scope: Q) -> None:
    """Remembered facts, and every app's rows that have this audience."""
    told = Fact.objects.filter(scope).exclude(state=Fact.State.ERASED)
    facts_erase(actor=actor, fact_ids=list(told.values_list("pk", flat=True)))
    for model in apps.get_models():
        if issubclass(model, Scoped) and model is not Fact:
            model._default_manager.filter(scope).delete()
    schedule_catch_up(actor.workspace)
