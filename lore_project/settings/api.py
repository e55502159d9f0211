"""REST, MCP and OAuth."""

from pydantic import Field

from lore_project.config import Section, load
from lore_project.settings.core import CONFIG, INSTALLED_APPS


class Api(Section):
    requests_per_minute: int = Field(default=600, ge=1)


INSTALLED_APPS.extend(["ninja", "oauth2_provider", "integrations.credentials"])

LORE_REQUESTS_PER_MINUTE = load(Api).requests_per_minute

# Editors are called back at http://127.0.0.1, and registration allows plain HTTP nowhere else.
SILENCED_SYSTEM_CHECKS = ["oauth2_provider.W008"]

OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"
OAUTH2_PROVIDER = {
    "SCOPES": {"read": "Read", "propose": "Propose", "write": "Write"},
    "OIDC_ISS_ENDPOINT": CONFIG.public_url or "",
    # Parallel sessions of a client share one refresh token, so each refresh can look like a theft and sign them all
    # out. Every request looks its token up, so a long life delays no revocation.
    "ACCESS_TOKEN_EXPIRE_SECONDS": 30 * 24 * 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 60 * 24 * 3600,  # counted from the access token's end
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "DCR_ENABLED": True,
    "OAUTH2_RESPONSE_TYPES_SUPPORTED": ["code"],
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": ["none", "client_secret_basic", "client_secret_post"],
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
    "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
    "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
}
