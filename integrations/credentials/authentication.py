"""From a bearer token to its caller. Nothing is cached, so revoking and deactivating count at once."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from oauth2_provider.models import AccessToken

from integrations.credentials.keys import digest
from integrations.credentials.models import ApiKey, Grant
from memory.access import Actor, Door
from memory.auth.callers import Caller, NotSignedIn, capabilities_of

LAST_USE_PRECISION = timedelta(minutes=1)
MCP_PATH = "/mcp"
SSE_PATH = "/sse"
REST_PATH = "/api/v1"


def site_url(host: str) -> str:
    """Where a client reached Lore. Until an address is set, `localhost` serves as well as `127.0.0.1`.

    The caller has checked `host` against the allowed hosts.
    """
    return str(settings.CONFIG.public_url or f"http://{host.lower()}")


def bearer_of(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def caller_for(token: str, door: Door, audience: str | None = None) -> Caller:
    """An API key works for both REST and MCP. An OAuth token works only at the `audience` that it was issued for."""
    if not token:
        raise NotSignedIn("Send an API key or an OAuth token, as `Authorization: Bearer ...`.")
    credential = key_for(token) or grant_for(token, audience)
    if credential is None:
        raise NotSignedIn("That key or token is unknown, expired or revoked. Sign in again, or make a new key.")
    now = timezone.now()
    person = credential.person
    if not person.workspace.policy.ai_tools:
        raise NotSignedIn("This workspace has switched off keys and apps. An operator can undo that under Settings.")
    if not credential.last_used_at or now - credential.last_used_at > LAST_USE_PRECISION:
        credential.last_used_at = now
        credential.save(update_fields=["last_used_at"])
    return Caller(
        Actor.of(person, door),
        capabilities_of(person, credential.scopes),
        f"{credential._meta.model_name}:{credential.pk}",
        lambda: caller_for(token, door, audience),
    )


def key_for(token: str) -> ApiKey | None:
    key = ApiKey.objects.live().select_related("person__workspace").filter(digest=digest(token)).first()
    return None if key is None or key.is_expired else key


def grant_for(token: str, audience: str | None) -> Grant | None:
    """With only the scopes that both the token and the latest consent hold. A token with no person has no grant."""
    issued = AccessToken.objects.filter(token_checksum=digest(token), expires__gt=timezone.now()).first()
    if issued is None or issued.user_id is None or audience not in [each.rstrip("/") for each in issued.resource or []]:
        return None
    grants = Grant.objects.live().select_related("person__workspace")
    if grant := grants.filter(person__user=issued.user_id, client=issued.application_id).first():
        grant.scopes = [each for each in issued.scope.split() if each in capabilities_of(grant.person, grant.scopes)]
    return grant
