"""When a fact is forgotten or erased, so is the guidance that was promoted from it."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.dispatch import receiver

from memory.access import Actor
from memory.audit import audit_each
from memory.ingest.erasure import facts_erase
from memory.models import Fact, Workspace
from memory.signals import changed, erasing


@receiver(erasing)
def erase_promotions(*, message_ids: list[int], fact_ids: list[UUID], is_reworded: bool = False, **_: Any) -> None:
    if is_reworded:  # a reviewer has made the entry's words their own
        return
    entries = Fact.objects.filter(origin=Fact.Origin.GOVERNED).exclude(state=Fact.State.ERASED)
    derived = list(entries.filter(Q(promoted_from__in=fact_ids) | Q(context__in=message_ids)).distinct())
    if derived:
        facts_erase(actor=Actor.system(derived[0].workspace), fact_ids=[entry.pk for entry in derived])


@receiver(changed)
def suspend_promotions(*, workspace: Workspace, fact_ids: list[UUID], **_: Any) -> None:
    """What was forgotten stops answering, so its entry goes back to the reviewers."""
    inactive = [Fact.State.FORGOTTEN, Fact.State.MISSING, Fact.State.DISMISSED]
    entries = Fact.objects.filter(
        state=Fact.State.ACTIVE, promoted_from__in=fact_ids, promoted_from__state__in=inactive
    )
    if suspended := list(entries):
        entries.update(state=Fact.State.PENDING_REVIEW)
        audit_each(actor=Actor.system(workspace), event="entry.suspended", targets=suspended)
