"""Accept, reject and roll back. A change is made by the same write that an operator's own edit would call."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from harness.models import Proposal
from harness.setups import SETTINGS, SetupPreview, current_setup
from memory.access import Actor
from memory.audit import audit
from memory.errors import InvalidInput, NotFound
from memory.models import Role, Workspace
from memory.workspaces.settings import policy_change
from research.agents.services import agent_get, agent_save, begin_change, routing_set, team_save

Status = Proposal.Status


def proposal_list(actor: Actor) -> QuerySet[Proposal]:
    actor.require_role(Role.OPERATOR)
    withdraw_outdated(actor.workspace)
    return Proposal.objects.visible_to(actor).select_related("finding", "before", "after", "decided_by").order_by("-pk")


def proposal_get(actor: Actor, proposal_id: int) -> Proposal:
    if proposal := proposal_list(actor).filter(pk=proposal_id).first():
        return proposal
    raise NotFound("There is no such proposal.")


@transaction.atomic
def withdraw_outdated(workspace: Workspace) -> None:
    """A replay speaks only for the set-up that it was made on."""
    if (proposals := Proposal.objects.filter(workspace=workspace, status=Status.OPEN)).exists():
        for proposal in proposals.exclude(finding__setup=current_setup(workspace)).select_for_update(of=["self"]):
            set_status(Actor.system(workspace), proposal, Status.WITHDRAWN)


def locked(actor: Actor, proposal_id: int) -> Proposal:
    """Edits to the set-up wait until the decision is made."""
    begin_change(actor)
    Workspace.objects.select_for_update(no_key=True).get(pk=actor.workspace.pk)
    return proposal_get(actor, proposal_id)


def require_status(proposal: Proposal, *wanted: Proposal.Status) -> None:
    if proposal.status == Status.WITHDRAWN:
        raise InvalidInput("That proposal was withdrawn, since the set-up has changed. Look for improvements again.")
    if proposal.status not in wanted:
        raise InvalidInput(f"That proposal is {proposal.get_status_display().lower()}.")


@transaction.atomic
def proposal_accept(*, actor: Actor, proposal_id: int) -> Proposal:
    require_status(proposal := locked(actor, proposal_id), Status.OPEN, Status.ACCEPTED)
    if proposal.status == Status.OPEN:
        make_change(actor, proposal.key, proposal.value)
        set_status(actor, proposal, Status.ACCEPTED)
        if proposal.undoes:
            set_status(actor, proposal.undoes, Status.ROLLED_BACK)
    return proposal


@transaction.atomic
def proposal_reject(*, actor: Actor, proposal_id: int) -> Proposal:
    require_status(proposal := locked(actor, proposal_id), Status.OPEN, Status.REJECTED)
    if proposal.status == Status.OPEN:
        set_status(actor, proposal, Status.REJECTED)
    return proposal


@transaction.atomic
def proposal_roll_back(*, actor: Actor, proposal_id: int) -> Proposal:
    require_status(proposal := locked(actor, proposal_id), Status.ACCEPTED, Status.ROLLED_BACK)
    if proposal.status == Status.ACCEPTED:
        if current_setup(actor.workspace).get(proposal.key, object()) != proposal.value:
            raise InvalidInput("That has been changed again since, and rolling back would undo the later change.")
        make_change(actor, proposal.key, proposal.old_value)
        set_status(actor, proposal, Status.ROLLED_BACK)
    return proposal


def set_status(actor: Actor, proposal: Proposal, status: Proposal.Status) -> None:
    proposal.status = status
    proposal.decided_by = actor.person
    proposal.decided_at = timezone.now()
    proposal.save(update_fields=["status", "decided_by", "decided_at"])
    audit(actor=actor, event=f"proposal.{status}", target=proposal, key=proposal.key)


def make_change(actor: Actor, key: str, value: Any) -> None:
    match key.split(":"):
        case [name] if name in SETTINGS:
            policy_change(actor=actor, values={name: value})
        case ["routing", channel]:
            routing_set(
                actor=actor,
                channel_id=int(channel) if channel.isdigit() else None,
                agent_id=value["agent"],
                team_id=value["team"],
                every_question=value["every_question"],
            )
        case ["team", pk, "mode"]:
            team_save(actor=actor, team_id=int(pk), mode=value)
        case ["team", pk, "members"]:
            team_save(actor=actor, team_id=int(pk), member_ids=value)
        case ["agent", pk, "prompt"]:
            agent_save(actor=actor, agent_id=int(pk), prompt=agent_get(actor, int(pk)).prompts.get(version=value).text)
        case ["agent", pk, "model"]:
            endpoint = SetupPreview(actor.workspace, current_setup(actor.workspace)).endpoint(value)
            agent_save(actor=actor, agent_id=int(pk), endpoint_id=endpoint.pk if endpoint else None)
