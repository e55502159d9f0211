"""The write that changes a workspace's policy."""

from typing import Any

from django.db import transaction
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from memory.access import Actor
from memory.audit import audit_change
from memory.errors import InvalidInput
from memory.models import Role, Workspace
from memory.models.policy import PLAN, Policy, defaults
from memory.work.jobs import job_add


@transaction.atomic
def policy_change(*, actor: Actor, values: dict[str, Any]) -> Policy:
    """Setting a value to None, or to the server's own value, makes it follow the server's setting again."""
    actor.require_role(Role.OPERATOR)
    workspace = Workspace.objects.select_for_update(no_key=True).get(pk=actor.workspace.pk)
    before = dict(workspace.policy)
    server = defaults()
    given = {name: server[name] if value is None else value for name, value in values.items()}
    try:
        policy = Policy(**before | given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(describe_valid_values(Policy.model_fields[str(fault["loc"][0])])) from None
    changes = {name: value for name, value in policy if value != before[name]}
    if changes.keys() & PLAN:
        actor.require_role(Role.SUPERUSER)
    if changes.keys() & {"fading_below", "faded_below"} and policy.faded_below > policy.fading_below:
        raise InvalidInput("A fact is fading before it has faded, so 'Faded below' cannot be the greater.")
    choices = workspace.choices | changes
    workspace.choices = {name: value for name, value in choices.items() if name not in given or value != server[name]}
    workspace.save(update_fields=["choices"])
    actor.workspace.choices = workspace.choices
    audit_change(actor=actor, event="settings.changed", target=workspace, before=before, after=dict(policy))
    if changes.keys() & {"half_life_days", "faded_below"}:
        job_add(workspace=workspace, kind="memory.decay", key="settings", again=True)
    return policy


def describe_valid_values(field: FieldInfo) -> str:
    if field.annotation is bool:
        return f"{field.title} is on or off."
    bounds = {
        name: getattr(each, name) for each in field.metadata for name in ("ge", "gt", "le") if hasattr(each, name)
    }
    number = "whole number" if field.annotation is int else "number"
    least = f"from {bounds['ge']:,}" if "ge" in bounds else f"above {bounds['gt']:,} and up"
    return f"{field.title}: enter a {number} {least} to {bounds['le']:,}."
