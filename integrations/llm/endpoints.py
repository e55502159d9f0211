"""Which endpoint a workspace uses, and the writes that register others."""

from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from integrations.llm.models import Endpoint
from integrations.secrets import MASK, encrypt
from integrations.web.addresses import is_web_address
from memory.access import Actor
from memory.audit import audit_change, state_of
from memory.errors import InvalidInput, NotFound
from memory.models import Role, Workspace

FROM_SETTINGS = "(settings)"
FIELDS = (
    "name",
    "provider",
    "base_url",
    "model",
    "reads_private",
    "is_default",
    "context_tokens",
    "input_price",
    "output_price",
)


def configured_endpoint(workspace: Workspace) -> Endpoint | None:
    config = settings.LORE_MODELS
    if config.model_provider == "none":
        return None
    is_anthropic = config.model_provider == "anthropic"
    return Endpoint(
        workspace=workspace,
        name=FROM_SETTINGS,
        provider=config.model_provider,
        base_url=config.anthropic_base_url if is_anthropic else config.openai_base_url,
        api_key=encrypt(config.anthropic_api_key if is_anthropic else config.openai_api_key),
        model=config.model,
        reads_private=config.model_reads_private,
        context_tokens=config.model_context,
        input_price=config.model_input_price,
        output_price=config.model_output_price,
    )


def default_endpoint(workspace: Workspace) -> Endpoint | None:
    if not workspace.policy.language_models:
        return None
    return Endpoint.objects.filter(workspace=workspace, is_default=True).first() or configured_endpoint(workspace)


def endpoint_list(actor: Actor) -> QuerySet[Endpoint]:
    endpoints = Endpoint.objects.filter(workspace=actor.workspace)
    return endpoints if actor.has_role(Role.OPERATOR) else endpoints.none()


def known_endpoints(actor: Actor) -> list[Endpoint]:
    """The one in the server's settings, then the workspace's own."""
    actor.require_role(Role.OPERATOR)
    return [*filter(None, [configured_endpoint(actor.workspace)]), *endpoint_list(actor).order_by("name")]


def endpoint_get(actor: Actor, endpoint_id: int) -> Endpoint:
    if endpoint := endpoint_list(actor).filter(pk=endpoint_id).first():
        return endpoint
    raise NotFound("There is no such model endpoint.")


@transaction.atomic
def endpoint_save(*, actor: Actor, endpoint_id: int | None = None, api_key: str = MASK, **values: Any) -> Endpoint:
    """`***` keeps the stored key, unless the address changes: it would then go to another server."""
    actor.require_role(Role.SUPERUSER)
    endpoint = endpoint_get(actor, endpoint_id) if endpoint_id else Endpoint(workspace=actor.workspace)
    before = state_of(endpoint, *FIELDS)
    old_key = endpoint.api_key
    if api_key != MASK:
        endpoint.api_key = encrypt(api_key.strip())
    elif endpoint.api_key and values.get("base_url", endpoint.base_url) != endpoint.base_url:
        raise InvalidInput("The address has changed, so enter the API key again.")
    for name in values.keys() & FIELDS:
        setattr(endpoint, name, values[name])
    endpoint.context_tokens = endpoint.context_tokens or 0
    if endpoint.provider != Endpoint.Provider.FAKE and not is_web_address(endpoint.base_url):
        raise InvalidInput("The base URL must start with http:// or https://, and hold no space or password.")
    if endpoint_list(actor).filter(name=endpoint.name).exclude(pk=endpoint.pk).exists():
        raise InvalidInput(f"Another endpoint is already called {endpoint.name}.")
    if endpoint.is_default:
        endpoint_list(actor).exclude(pk=endpoint.pk).update(is_default=False)
    try:
        endpoint.full_clean()
    except ValidationError as error:
        raise InvalidInput.of_fields(error) from None
    endpoint.save()
    after = state_of(endpoint, *FIELDS)
    details = {} if endpoint.api_key == old_key else {"key": describe_key_change(old_key, endpoint.api_key)}
    audit_change(actor=actor, event="endpoint.saved", target=endpoint, before=before, after=after, **details)
    return endpoint


def describe_key_change(old: str, new: str) -> str:
    if not new:
        return "cleared"
    return "replaced" if old else "set"


def endpoint_draft(*, actor: Actor, **values: Any) -> Endpoint:
    """An endpoint to test. It passes every check of a save, and is not kept."""
    with transaction.atomic():
        draft = endpoint_save(actor=actor, **values)
        transaction.set_rollback(True)
    draft.name += " (test)"  # so that its failures do not trip the stored endpoint's circuit breaker
    return draft


@transaction.atomic
def endpoint_delete(*, actor: Actor, endpoint_id: int) -> None:
    actor.require_role(Role.SUPERUSER)
    endpoint = endpoint_get(actor, endpoint_id)
    audit_change(actor=actor, event="endpoint.deleted", target=endpoint, before=state_of(endpoint, *FIELDS), after={})
    endpoint.delete()
