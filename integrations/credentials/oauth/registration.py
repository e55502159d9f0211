"""Dynamic client registration (RFC 7591), for the authorization-code grant alone.

The toolkit's own view would let a stranger register for `client_credentials`, and get a token with nobody behind it.
"""

import re
from datetime import timedelta
from typing import Literal
from urllib.parse import urlsplit

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_POST
from oauth2_provider.generators import generate_client_secret
from oauth2_provider.models import Application
from pydantic import BaseModel, Field, ValidationError

from integrations.credentials.limits import count_request
from memory.auth.callers import TooManyRequests
from memory.screening.redact import clean

MAX_PER_HOUR = 100
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# These run, show or fetch something in the browser, where an editor's own scheme opens the editor.
BROWSER_SCHEMES = "about blob data file filesystem ftp intent jar javascript vbscript view-source ws wss".split()
PLAIN_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:/[A-Za-z0-9._~:/?\[\]!$&'()*+,;=%-]{1,1000}")


class Metadata(BaseModel):
    redirect_uris: list[str] = Field(min_length=1, max_length=10)
    client_name: str | None = None
    grant_types: list[str] = ["authorization_code"]
    token_endpoint_auth_method: Literal["none", "client_secret_basic", "client_secret_post"] = "client_secret_basic"


def is_safe_callback(uri: str) -> bool:
    """HTTPS, HTTP on this machine, or an app's own scheme."""
    try:
        parts = urlsplit(uri)
        _ = parts.port
    except ValueError:
        return False
    if not PLAIN_URI.fullmatch(uri) or parts.scheme in BROWSER_SCHEMES:
        return False
    return {"http": parts.hostname in LOOPBACK, "https": bool(parts.hostname)}.get(parts.scheme, True)


def refusal(error: str, description: str, status: int = 400) -> JsonResponse:
    return JsonResponse({"error": error, "error_description": description}, status=status)


@require_POST
def register(request: HttpRequest) -> JsonResponse:
    try:
        count_request(f"register:{request.META.get('REMOTE_ADDR')}", MAX_PER_HOUR, timedelta(hours=1))
        wanted = Metadata.model_validate_json(request.body)
    except TooManyRequests as error:
        return refusal("temporarily_unavailable", str(error), 429)
    except ValidationError as error:
        fault = error.errors()[0]
        return refusal("invalid_client_metadata", f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}.")
    if "authorization_code" not in wanted.grant_types:  # a client that lists others beside it gets this one only
        return refusal("invalid_client_metadata", "Only authorization_code is offered. For headless use, make a key.")
    if not all(map(is_safe_callback, wanted.redirect_uris)):
        return refusal("invalid_redirect_uri", "Use https, http on localhost, or your app's own scheme.")
    secret = generate_client_secret()
    is_public = wanted.token_endpoint_auth_method == "none"
    client = Application.objects.create(
        name=" ".join(clean((wanted.client_name or "")[:80]).split()) or "An unnamed app",
        redirect_uris=" ".join(wanted.redirect_uris),
        authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
        client_type=Application.CLIENT_PUBLIC if is_public else Application.CLIENT_CONFIDENTIAL,
        client_secret=secret,
        hash_client_secret=not is_public,  # a public client's is never given out or asked for
        registration_source=Application.RegistrationSource.DCR,
    )
    registered = wanted.model_dump() | {
        "client_id": client.client_id,
        "client_id_issued_at": int(client.created.timestamp()),
        "client_name": client.name,
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    }
    if not is_public:
        registered |= {"client_secret": secret, "client_secret_expires_at": 0}
    return JsonResponse(registered, status=201, headers={"Cache-Control": "no-store"})
