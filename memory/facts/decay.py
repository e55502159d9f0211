"""The daily passes that mark faded facts and, where retention is switched on, erase old ones."""

from datetime import datetime, timedelta
from itertools import batched

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit, audited_once
from memory.ingest.erasure import facts_erase, messages_erase
from memory.models import Fact, Message, Workspace
from memory.pipeline import schedule_catch_up
from memory.timeline.selectors import chains_without_sources, views_of

BATCH = 500


def decay(workspace: Workspace) -> int:
    """Mark the facts that have faded even with all their support counted, and so for every reader.

    Strength itself is worked out on reading. The mark only lets lists skip these rows. Returns how many changed.
    """
    actor = Actor.system(workspace)
    now = timezone.now()
    changed = 0
    facts = Fact.objects.visible_to(actor)
    for page in batched(list(facts.values_list("pk", "faded_at")), BATCH):
        views = views_of(chains_without_sources(actor, [pk for pk, _ in page]))
        for faded in (True, False):
            ids = [pk for pk, at in page if pk in views and views[pk].strength.is_faded == faded and bool(at) != faded]
            changed += Fact.objects.filter(pk__in=ids).update(faded_at=now if faded else None)
    if changed:
        audit(actor=actor, event="facts.decayed", target=workspace, count=changed)
    return changed


def said_before(cutoff: datetime) -> Q:
    """A document counts from when it was added, whatever its own date."""
    return Q(at__lt=cutoff) & ~Q(document__added_at__gte=cutoff)


def apply_retention(workspace: Workspace) -> int:
    """Erase what was said longer ago than the workspace keeps it. Returns how many messages and facts went."""
    if not (days := workspace.policy.retention_days):
        return 0
    actor = Actor.system(workspace)
    erased = 0
    cutoff = timezone.now() - timedelta(days=days)
    with audited_once(actor=actor, event="retention.applied", days=days):
        for channel in workspace.channels.all():
            old = channel.messages.filter(said_before(cutoff)).exclude(state=Message.State.ERASED).order_by("-at")
            while stamps := list(old.values_list("ts", flat=True)[:BATCH]):
                erased += messages_erase(actor=actor, channel=channel, stamps=stamps)
        without_message = Fact.objects.filter(workspace=workspace, message=None, said_at__lt=cutoff)
        old_facts = without_message.exclude(state=Fact.State.ERASED).exclude(origin=Fact.Origin.GOVERNED)
        with transaction.atomic():
            ids = list(old_facts.values_list("pk", flat=True))
            facts_erase(actor=actor, fact_ids=ids)
            schedule_catch_up(workspace)
    return erased + len(ids)
