"""REST routes for approvals. One is opened by asking, with the `write` scope, for something to be done."""

from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from approvals import approvers
from approvals.display import Shown
from approvals.gate import approval_decide, approval_get, approval_list, waiting_for
from approvals.models import Approval, ApproverRule
from memory.access import Actor
from memory.api.schemas import Source
from memory.rest.actors import reader, writer
from memory.rest.fields import Body, Id, RowId
from memory.rest.pagination import Page, Paging

router = Router(tags=["Approvals"])
ROUTERS = [router]


class ApprovalOut(BaseModel):
    id: UUID
    status: Approval.Status
    summary: str
    request: str
    asker: str
    channel: str | None
    action: str | None = Field(description="Null where no tool can carry it out")
    arguments: dict[str, Any]
    advice: list[str]
    sources: list[Source]
    may_approve: bool
    asked_at: datetime
    expires_at: datetime
    decided_by: str | None
    decided_at: datetime | None
    output: str
    url: str

    @classmethod
    def of(cls, actor: Actor, approval: Approval) -> Self:
        shown = Shown.to(actor, approval)
        return cls(
            **{name: getattr(shown, name) for name in ("summary", "advice", "sources", "may_approve", "output")},
            **{name: getattr(approval, name) for name in ("id", "request", "arguments", "url")},
            **{name: getattr(approval, name) for name in ("asked_at", "expires_at", "decided_at")},
            status=approval.state,
            asker=approval.asker.name,
            channel=approval.channel.name if approval.channel else None,
            action=approval.action or None,
            decided_by=approval.decided_by.name if approval.decided_by else None,
        )


class Decision(BaseModel):
    changed: bool = Field(description="False for a second or late decision")
    approval: ApprovalOut


class RuleIn(Body):
    channel_id: RowId | None = Field(None, description="Null for the workspace's default")
    operators: bool = False
    person_ids: list[RowId] = []
    group_ids: list[RowId] = []
    allows_own: bool = False


def rule_out(rule: ApproverRule) -> RuleIn:
    people = [each.pk for each in rule.people.all()]
    groups = [each.pk for each in rule.groups.all()]
    return RuleIn(
        channel_id=rule.channel_id,
        operators=rule.operators,
        person_ids=people,
        group_ids=groups,
        allows_own=rule.allows_own,
    )


def decide(request: HttpRequest, pk: UUID, *, approve: bool) -> Decision:
    actor = writer(request)
    approval, changed = approval_decide(actor=actor, approval_id=pk, approve=approve)
    return Decision(changed=changed, approval=ApprovalOut.of(actor, approval))


@router.get("/approvals", response=Page[ApprovalOut])
def list_approvals(request: HttpRequest, paging: Query[Paging], waiting: bool = False) -> Page[ApprovalOut]:
    """Latest first. With `waiting`, only those that you can approve now."""
    actor = reader(request)
    return paging.page(
        waiting_for(actor) if waiting else approval_list(actor), lambda each: ApprovalOut.of(actor, each)
    )


@router.get("/approvals/{id}", response=ApprovalOut)
def get_approval(request: HttpRequest, id: UUID) -> ApprovalOut:
    """The exact action, the advice, and what came of it."""
    actor = reader(request)
    return ApprovalOut.of(actor, approval_get(actor, id))


@router.post("/approvals/{id}/approve", response=Decision)
def approve_approval(request: HttpRequest, id: UUID) -> Decision:
    """A worker then makes the call, once."""
    return decide(request, id, approve=True)


@router.post("/approvals/{id}/reject", response=Decision)
def reject_approval(request: HttpRequest, id: UUID) -> Decision:
    """An approver or its asker may."""
    return decide(request, id, approve=False)


@router.get("/approvers", response=Page[RuleIn])
def list_approvers(request: HttpRequest, paging: Query[Paging]) -> Page[RuleIn]:
    """Who decides where. The workspace's default comes first."""
    return paging.page(approvers.rule_list(reader(request)), rule_out)


@router.put("/approvers", response=RuleIn)
def set_approvers(request: HttpRequest, body: RuleIn) -> RuleIn:
    """Replace a channel's approvers, or the workspace's."""
    return rule_out(approvers.rule_set(actor=writer(request), **dict(body)))


@router.delete("/approvers/{channel_id}", response={204: None})
def clear_approvers(request: HttpRequest, channel_id: Id) -> Status[None]:
    """The channel follows the workspace's default again."""
    approvers.rule_clear(actor=writer(request), channel_id=channel_id)
    return Status(204, None)
