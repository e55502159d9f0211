"""Who may decide an approval, and the writes by which operators set that."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.dispatch import receiver

from approvals.models import Approval, ApproverRule
from memory.access import Actor
from memory.audit import audit_change, state_of
from memory.errors import InvalidInput, NotFound
from memory.models import Channel, Group, Person, Role, Workspace
from memory.signals import workspace_opened
from memory.work.locks import lock_until_commit

AUDITED = ("operators", "people", "groups", "allows_own")


@receiver(workspace_opened)
def on_workspace(*, workspace: Workspace, **_: Any) -> None:
    ApproverRule.objects.get_or_create(workspace=workspace, channel=None)


def approvers_of(approval: Approval) -> QuerySet[Person]:
    """The people who may decide. In a private channel, an approver must also be a member."""
    rule = ApproverRule.of(approval.workspace, approval.channel)
    channel = approval.channel
    people = rule.named() if rule.allows_own else rule.named().exclude(pk=approval.asker_id)
    return (people.filter(channels=channel) if channel and channel.is_private else people).order_by("name")


def may_approve(person: Person | None, approval: Approval) -> bool:
    return person is not None and approvers_of(approval).filter(pk=person.pk).exists()


def rule_list(actor: Actor) -> list[ApproverRule]:
    """The workspace's default comes first, whether or not it has ever been changed."""
    actor.require_role(Role.OPERATOR)
    is_visible = Q(channel=None) | Q(channel__in=Channel.objects.visible_to(actor))
    rules = ApproverRule.objects.filter(is_visible, workspace=actor.workspace).select_related("channel")
    return list(rules.prefetch_related("people", "groups").order_by(F("channel__name").asc(nulls_first=True)))


@transaction.atomic
def rule_set(
    *,
    actor: Actor,
    channel_id: int | None = None,
    operators: bool = False,
    person_ids: Sequence[int] = (),
    group_ids: Sequence[int] = (),
    allows_own: bool = False,
) -> ApproverRule:
    """Replaces the whole of a channel's rule or, with no channel, the workspace's default."""
    actor.require_role(Role.OPERATOR)
    lock_until_commit(f"approvers:{actor.workspace.pk}")
    channel = Channel.objects.visible_to(actor).filter(pk=channel_id).first() if channel_id is not None else None
    if channel_id is not None and channel is None:
        raise NotFound("There is no such channel.")
    people = list(Person.objects.visible_to(actor).filter(pk__in=person_ids))
    groups = list(Group.objects.visible_to(actor).filter(pk__in=group_ids))
    if (len(people), len(groups)) != (len(set(person_ids)), len(set(group_ids))):
        raise NotFound("There is no such person or group.")
    if not (operators or people or groups):
        raise InvalidInput("Name at least one approver: the operators, a person or a group.")
    if unfit := [each for each in people if each.is_bot or not each.is_full_member]:
        raise InvalidInput(f"{unfit[0].name} is not a full member, and so cannot approve.")
    before = state_of(ApproverRule.objects.filter(workspace=actor.workspace, channel=channel).first(), *AUDITED)
    rule, _ = ApproverRule.objects.update_or_create(
        workspace=actor.workspace, channel=channel, defaults={"operators": operators, "allows_own": allows_own}
    )
    rule.people.set(people)
    rule.groups.set(groups)
    audit_change(actor=actor, event="approvers.set", target=rule, before=before, after=state_of(rule, *AUDITED))
    return rule


@transaction.atomic
def rule_clear(*, actor: Actor, channel_id: int) -> None:
    """The channel follows the workspace's default again."""
    for rule in rule_list(actor):
        if rule.channel_id == channel_id:
            audit_change(actor=actor, event="approvers.cleared", target=rule, before=state_of(rule, *AUDITED), after={})
            rule.delete()
