"""Erase the text of approvals. Who asked, who decided and the outcome are kept."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import receiver

from approvals.gate import Status, move, moved
from approvals.models import Approval
from memory.access import Actor
from memory.models import Message
from memory.signals import erasing
from memory.work.locks import take_turn_with_erasure


@transaction.atomic
def approvals_erase(approvals: QuerySet[Approval]) -> None:
    """A request that has not begun to run is withdrawn."""
    for approval in approvals.exclude(request="").select_for_update():
        approval.request = ""
        approval.arguments = {}
        approval.briefing = {}
        approval.output = ""
        system = Actor.system(approval.workspace)
        if approval.status == Status.APPROVED:
            move(system, approval, Status.NOT_RUN, outcome="The request was deleted.")
        elif approval.status == Status.PENDING:
            move(system, approval, Status.REJECTED)
        else:
            approval.save()
            moved.send(sender=Approval, approval=approval)


@receiver(erasing)
def follow_erasure(*, message_ids: Collection[int], fact_ids: Collection[UUID], **_: Any) -> None:
    take_turn_with_erasure()
    asked = Message.objects.filter(pk__in=message_ids).values_list("channel__workspace", "channel__slack_id", "ts")
    if rows := list(asked):
        names = [f"{channel}/{ts}" for _, channel, ts in rows]
        approvals_erase(Approval.objects.filter(workspace=rows[0][0], asked_in__in=names))
    for briefed in (Q(messages__in=message_ids), Q(facts__in=fact_ids)):
        Approval.objects.filter(briefed).update(briefing={})
