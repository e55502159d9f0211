"""Retire the facts that a better reading no longer finds. They leave every list, and their ids still resolve."""

from collections.abc import Collection, Mapping
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.dispatch import receiver

from memory.access import Actor
from memory.audit import audit_each
from memory.capture.linking import unlink
from memory.checker.quotations import quotation_in
from memory.models import Fact, Message, Ruling
from memory.signals import changed, retiring, vouched


def relied_on_by_people(facts: Collection[Fact]) -> set[UUID]:
    """Those that somebody remembered, confirmed, corrected, closed, promoted, ruled on or follows."""
    if not facts:
        return set()
    rows, anchors = Fact.objects.filter(pk__in=[fact.pk for fact in facts]), [fact.anchor for fact in facts]
    rulings = Ruling.objects.filter(Q(earlier__in=anchors) | Q(later__in=anchors))
    touched = ~Q(origin=Fact.Origin.CAPTURED) | Q(anchor__in=rulings.values("earlier"))
    touched |= Q(anchor__in=rulings.values("later")) | Q(done_at__isnull=False)
    for relation in ("confirmations", "amendments", "promotions"):
        touched |= Q(**{f"{relation}__isnull": False})
    held = set(rows.filter(touched).values_list("pk", flat=True))
    replies: list[tuple[Any, Any]] = retiring.send(sender=Fact, fact_ids=[fact.pk for fact in facts])
    return held.union(*(ids for _, ids in replies))


def kept_through_edit(facts: Collection[Fact], messages: Mapping[int, Message]) -> set[UUID]:
    """Those that people hold, and whose words the edited message still has. They now count as of that wording."""
    held = relied_on_by_people(facts)
    kept = [
        (fact, message)
        for fact in facts
        if fact.pk in held and quotation_in((message := messages[fact.message_id or 0]).text, fact.quote or fact.text)
    ]
    for fact, message in kept:
        Fact.objects.filter(pk=fact.pk).update(edited_at=message.edited_at)
    return {fact.pk for fact, _ in kept}


def facts_retire(actor: Actor, facts: Collection[Fact]) -> None:
    if active := [fact for fact in facts if fact.state == Fact.State.ACTIVE]:
        ids = [fact.pk for fact in active]
        unlink(actor.workspace, ids)
        Fact.objects.filter(pk__in=ids).update(state=Fact.State.RETIRED, vector=None)
        audit_each(actor=actor, event="fact.retired", targets=active)
        changed.send(sender=Fact, workspace=actor.workspace, fact_ids=ids)


@receiver(vouched)
def bring_back(*, facts: Collection[Fact], **_: Any) -> None:
    """Someone who confirms or corrects a retired fact, from an old card or link, outranks the reader."""
    Fact.objects.filter(pk__in=[fact.pk for fact in facts], state=Fact.State.RETIRED).update(state=Fact.State.ACTIVE)
