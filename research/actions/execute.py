"""Carry out an approved call, at most once."""

from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from approvals.approvers import may_approve
from approvals.gate import Status, approval_begin, approval_finish
from approvals.models import Approval
from integrations.mcp.client import CallFailed, call, note_outcome
from integrations.mcp.models import Integration
from integrations.mcp.results import cut
from memory.access import Actor, Door
from memory.errors import NotAllowed
from memory.models import Channel
from memory.models.exposure import Exposure, exposure_of

# What was right to do when it was approved may not be after a long outage.
STILL_FRESH = timedelta(hours=1)


def carry_out(approval_id: UUID) -> None:
    if (approval := approval_begin(approval_id)) is None:
        return
    try:
        integration = checked_again(approval)
    except NotAllowed as refusal:
        approval_finish(approval_id, Status.NOT_RUN, str(refusal))
        return
    everyone_there = Actor(approval.workspace, None, Door.SYSTEM, audience=approval.channel)
    is_shared = Integration.objects.visible_to(everyone_there).filter(pk=integration.pk).exists()
    try:
        output = call(integration, approval.arguments).result()
    except CallFailed as failure:
        status = Status.UNKNOWN if failure.may_have_run else Status.FAILED
        approval_finish(approval_id, status, str(failure), failure.said, is_shared)
        note_outcome(integration, failure)
    else:
        approval_finish(approval_id, Status.DONE, "", cut(output, integration.most_characters), is_shared)
        note_outcome(integration, None)


def checked_again(approval: Approval) -> Integration:
    asker = Actor.of(approval.asker, Door.SYSTEM)
    has_left = approval.channel and not Channel.objects.visible_to(asker).filter(pk=approval.channel.pk).exists()
    if has_left or not (asker.is_active and approval.asker.is_full_member):
        raise NotAllowed("The person who asked no longer has access.")
    if exposure_of(approval) == Exposure.SLACK_ONLY:
        raise NotAllowed("Its channel is now marked Slack only.")
    if not may_approve(approval.decided_by, approval):
        raise NotAllowed("The person who approved it is no longer an approver.")
    if not approval.decided_at or timezone.now() - approval.decided_at > STILL_FRESH:
        raise NotAllowed("It could not start within an hour of being approved.")
    for integration in Integration.objects.usable_by(asker):
        if integration.fingerprint == approval.target:
            return integration
    raise NotAllowed("The integration has changed since, or the person who asked may no longer use it.")
