"""The steps of an approval. Each locks the row, is audited, and sends `moved`, all in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from approvals.approvers import may_approve
from approvals.models import Approval
from memory.access import Actor
from memory.audit import audit
from memory.citations.sources import Source, all_stand, stored
from memory.errors import NotAllowed, NotFound, OverLimit
from memory.models import Fact, Message
from memory.work.jobs import job_add
from memory.work.locks import lock_until_commit, take_turn_with_erasure

Status = Approval.Status
EXPIRE = "approvals.expire"
CARRY_OUT = "approvals.carry_out"
"""The app that has the tools handles this job, with `approval_begin` and `approval_finish`."""
MAX_OPEN_FOR_EACH = 10
RESTORED = "Lore was restored from a backup, and this may have run after the backup was taken. Check that first."
NO_TOOL = "Lore has no tool for this, and has done nothing. Someone must carry it out by hand."

# With `approval`, whenever what a card shows of it has changed.
moved = Signal()


@dataclass(frozen=True)
class Action:
    """With no name, it stands for a request that no tool can carry out."""

    name: str = ""
    target: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Briefing:
    advice: list[str] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    messages: Sequence[Message] = ()
    facts: Sequence[Fact] = ()
    """With `messages`, all that its words may have come from."""


def approval_list(actor: Actor) -> QuerySet[Approval]:
    approvals = Approval.objects.visible_to(actor).select_related("workspace", "channel", "asker", "decided_by")
    return approvals.order_by("-asked_at", "pk")


def approval_get(actor: Actor, approval_id: UUID, *, lock: bool = False) -> Approval:
    approvals = approval_list(actor).select_for_update(of=["self"]) if lock else approval_list(actor)
    if approval := approvals.filter(pk=approval_id).first():
        return approval
    raise NotFound("There is no such approval.")


def waiting_for(actor: Actor) -> list[Approval]:
    return [
        each for each in approval_list(actor).filter(pk__in=Approval.objects.open()) if may_approve(actor.person, each)
    ]


def move(actor: Actor, approval: Approval, status: Status, **changes: Any) -> None:
    for name, value in (changes | {"status": status}).items():
        setattr(approval, name, value)
    approval.save()
    audit(actor=actor, event=f"approval.{'requested' if status == Status.PENDING else status}", target=approval)
    moved.send(sender=Approval, approval=approval)


@transaction.atomic
def approval_request(*, actor: Actor, request: str, action: Action, briefing: Briefing, asked_in: str = "") -> Approval:
    """Open an approval. If this message has one already, or the person's same request is still open, return that."""
    person = actor.require_person()
    if not (actor.is_active and person.is_full_member):
        raise NotAllowed("Only a full member can ask for an action.")
    lock_until_commit(f"approvals:{person.pk}")
    own = Approval.objects.filter(asker=person)
    same_request = Q(pk__in=own.open(), channel=actor.audience, request=request, target=action.target)
    if existing := own.filter(same_request | Q(asked_in=asked_in) if asked_in else same_request).first():
        return existing
    if own.open().count() >= MAX_OPEN_FOR_EACH:
        raise OverLimit(f"You already have {MAX_OPEN_FOR_EACH} requests waiting for approval.")
    approval = Approval(
        workspace=actor.workspace,
        channel=actor.audience,
        private_to=None if actor.audience else person,
        asker=person,
        asked_in=asked_in,
        request=request,
        action=action.name,
        target=action.target,
        arguments=action.arguments,
    )
    ask_approvers(actor, approval)
    attach(approval, briefing)
    return approval


def ask_approvers(actor: Actor, approval: Approval, **changes: Any) -> None:
    until = timezone.now() + timedelta(minutes=settings.LORE_APPROVAL_MINUTES)
    move(actor, approval, Status.PENDING, expires_at=until, **changes)
    job_add(workspace=actor.workspace, kind=EXPIRE, key=str(approval.pk), run_after=until, urgent=True, again=True)


@transaction.atomic
def approvals_ask_again() -> None:
    """After a restore: a call that was about to run, or to be approved, may have run since the backup was taken."""
    for approval in Approval.objects.filter(status=Status.APPROVED):
        ask_approvers(Actor.system(approval.workspace), approval, decided_by=None, decided_at=None, outcome=RESTORED)
    Approval.objects.filter(status=Status.PENDING).exclude(target="").update(outcome=RESTORED)


def attach(approval: Approval, briefing: Briefing) -> None:
    """Save the briefing with the approval, unless one of its sources was erased while it was being written."""
    take_turn_with_erasure()
    if all_stand(briefing.messages, briefing.facts):
        approval.briefing = {"advice": briefing.advice, "sources": briefing.sources}
        approval.save(update_fields=["briefing"])
        approval.messages.set(briefing.messages)
        approval.facts.set(stored(briefing.facts))


@transaction.atomic
def approval_decide(*, actor: Actor, approval_id: UUID, approve: bool) -> tuple[Approval, bool]:
    """The approval, and whether this decided it: a second or late click changes nothing. Its asker may reject it."""
    person = actor.require_person()
    approval = approval_get(actor, approval_id, lock=True)
    if not approval.is_open:
        return approval, False
    is_own = person.pk == approval.asker_id
    if not (may_approve(person, approval) or (is_own and not approve)):
        raise NotAllowed("Someone else must approve your request." if is_own else "You are not one of its approvers.")
    move(actor, approval, Status.APPROVED if approve else Status.REJECTED, decided_by=person, decided_at=timezone.now())
    if approve and approval.target:
        job_add(workspace=actor.workspace, kind=CARRY_OUT, key=str(approval.pk), urgent=True, again=True)
    elif approve:
        move(actor, approval, Status.NOT_RUN, outcome=NO_TOOL)
    return approval, True


def locked(approval_id: UUID, *statuses: Status) -> Approval | None:
    return Approval.objects.select_for_update().filter(pk=approval_id, status__in=statuses).first()


@transaction.atomic
def approval_expire(approval_id: UUID) -> None:
    if approval := locked(approval_id, Status.PENDING):
        move(Actor.system(approval.workspace), approval, Status.EXPIRED)


@transaction.atomic
def approval_begin(approval_id: UUID) -> Approval | None:
    """Record that the call is starting, before it is made. Returns None if it must not be made, or not made again."""
    if (approval := locked(approval_id, Status.APPROVED, Status.RUNNING)) is None:
        return None
    system = Actor.system(approval.workspace)
    if approval.status == Status.RUNNING:
        move(system, approval, Status.UNKNOWN, outcome="Lore was stopped during the call.")
        return None
    move(system, approval, Status.RUNNING)
    return approval


@transaction.atomic
def approval_finish(approval_id: UUID, status: Status, outcome: str, output: str = "", is_shared: bool = False) -> None:
    if approval := locked(approval_id, Status.RUNNING):
        output = output if approval.request else ""  # erased during the call
        move(
            Actor.system(approval.workspace),
            approval,
            status,
            outcome=outcome,
            output=output,
            is_output_shared=is_shared,
        )
