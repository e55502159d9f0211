"""The reads and writes by which operators set up integrations. An argument left out keeps its value."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from integrations.mcp.models import QUERY_SLOT, Integration
from integrations.secrets import MASK, SecretUnreadable, encrypt
from integrations.web.addresses import is_web_address
from memory.access import Actor
from memory.audit import State, audit_change, state_of
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.models import Group, Role
from memory.screening.redact import clean, screen
from memory.work.locks import lock_until_commit

FIELDS = (
    *("name", "description", "transport", "url", "command", "arguments", "tool", "query_argument", "query_template"),
    *("fixed_arguments", "is_read_only", "timeout", "most_characters", "is_enabled"),
)
MAX_INTEGRATIONS = 20
LONGEST_FIXED_ARGUMENTS = 2000
SECRET_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,99}")
SECRET_VALUE = re.compile(r"[ -~]{0,8000}")


def integration_list(actor: Actor) -> QuerySet[Integration]:
    actor.require_role(Role.OPERATOR)
    return Integration.objects.filter(workspace=actor.workspace).prefetch_related("groups")


def integration_get(actor: Actor, integration_id: int) -> Integration:
    if integration := integration_list(actor).filter(pk=integration_id).first():
        return integration
    raise NotFound("There is no such integration.")


def masked_secrets(integration: Integration) -> dict[str, str]:
    return dict.fromkeys(readable_secrets(integration), MASK)


def readable_secrets(integration: Integration) -> dict[str, str]:
    """After a change of `LORE_SECRET_KEY` there are none, and they can be entered again."""
    try:
        return integration.secret_values()
    except SecretUnreadable:
        return {}


def integration_draft(
    actor: Actor,
    integration_id: int | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    environment: Mapping[str, str] | None = None,
    **values: Any,
) -> Integration:
    """The integration as it would be with these values, checked and not saved."""
    actor.require_role(Role.OPERATOR)
    draft = integration_get(actor, integration_id) if integration_id else Integration(workspace=actor.workspace)
    destination = draft.destination
    stored = readable_secrets(draft)
    masked = masked_secrets(draft)
    for name in values.keys() & FIELDS:
        setattr(draft, name, values[name])
    if draft.is_stdio:
        draft.url = ""
    else:
        draft.command, draft.arguments = "", []
    given = environment if draft.is_stdio else headers
    secrets = masked if given is None else given
    has_moved = draft.destination != destination
    if draft.is_stdio and (has_moved or secrets != masked) and not actor.has_role(Role.SUPERUSER):
        raise NotAllowed("Only a superuser sets a stdio command, its arguments or its environment.")
    kept = {name: secret_for(name, value, {} if has_moved else stored) for name, value in secrets.items()}
    draft.secrets = encrypt(json.dumps(kept)) if kept else ""
    validate(draft)
    return draft


def secret_for(name: str, value: str, stored: dict[str, str]) -> str:
    if not SECRET_NAME.fullmatch(name):
        raise InvalidInput("The name of a header or a variable holds only letters, digits, - and _.")
    if not value.strip():
        raise InvalidInput(f"Enter the value of {name}.")
    if not SECRET_VALUE.fullmatch(value):
        raise InvalidInput(f"The value of {name} must be one line of plain ASCII.")
    if value == MASK and name not in stored:
        raise InvalidInput(f"Enter {name} again: a stored secret is kept only while its destination stays the same.")
    return stored[name] if value == MASK else value.strip()


def validate(draft: Integration) -> None:
    try:
        draft.clean_fields()
    except ValidationError as error:
        raise InvalidInput.of_fields(error) from None
    if draft.is_stdio and not draft.command:
        raise InvalidInput("A stdio integration needs a command.")
    if not draft.is_stdio and not is_web_address(draft.url):
        raise InvalidInput("The URL must start with http:// or https://, and hold no space or password.")
    if not QUERY_SLOT.search(draft.query_template):
        raise InvalidInput("The query template must hold {question} or {keywords}.")
    fixed = json.dumps(draft.fixed_arguments, ensure_ascii=False)
    if not isinstance(draft.fixed_arguments, dict) or len(fixed) > LONGEST_FIXED_ARGUMENTS or "\\u0000" in fixed:
        raise InvalidInput(f"Fixed arguments are one JSON object of at most {LONGEST_FIXED_ARGUMENTS:,} characters.")
    if draft.query_argument in draft.fixed_arguments:
        raise InvalidInput(f"{draft.query_argument} is the query argument, so it cannot be fixed too.")
    shown = " ".join([*draft.destination, draft.description, draft.tool, draft.query_argument, draft.query_template])
    if clean(shown + fixed) != shown + fixed:
        raise InvalidInput("One of its settings holds a character that cannot be stored.")
    if screen(shown + fixed) != shown + fixed:
        raise InvalidInput("That holds a credential where it would be shown. Put it in a header or the environment.")


def audited(integration: Integration) -> State:
    return state_of(integration, *FIELDS, "groups") | {"secret_names": sorted(masked_secrets(integration))}


@transaction.atomic
def integration_save(
    *, actor: Actor, integration_id: int | None = None, group_ids: Sequence[int] | None = None, **values: Any
) -> Integration:
    lock_until_commit(f"integrations:{actor.workspace.pk}")
    integration = integration_draft(actor, integration_id, **values)
    stored = integration_list(actor).filter(pk=integration.pk).first()
    before = audited(stored) if stored else {}
    others = integration_list(actor).exclude(pk=integration.pk)
    if not integration.tool:
        raise InvalidInput("Name the tool to call. Test lists those that the server has.")
    if others.filter(name=integration.name).exists():
        raise InvalidInput(f"Another integration is already called {integration.name}.")
    if others.count() >= MAX_INTEGRATIONS:
        raise InvalidInput(f"A workspace has at most {MAX_INTEGRATIONS} integrations.")
    groups = list(Group.objects.visible_to(actor).filter(pk__in=group_ids or []))
    if len(groups) != len(set(group_ids or [])):
        raise NotFound("There is no such group.")
    sets_groups = group_ids is not None or not integration.pk
    if sets_groups:
        integration.for_everyone = not groups
    integration.failure = ""
    integration.save()
    if sets_groups:
        integration.groups.set(groups)
    is_replaced = stored and readable_secrets(stored) != readable_secrets(integration)
    details = {"secret_values": "changed"} if is_replaced else {}
    after = audited(integration)
    audit_change(actor=actor, event="integration.saved", target=integration, before=before, after=after, **details)
    return integration


@transaction.atomic
def integration_delete(*, actor: Actor, integration_id: int) -> None:
    integration = integration_get(actor, integration_id)
    audit_change(actor=actor, event="integration.deleted", target=integration, before=audited(integration), after={})
    integration.delete()
