from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import DataError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from oauth2_provider.views import OAuthServerMetadataView, RevokeTokenView, TokenView

from integrations.credentials.authentication import MCP_PATH, REST_PATH, SSE_PATH, site_url
from integrations.credentials.oauth.consent import ConsentView
from integrations.credentials.oauth.registration import refusal, register
from memory.auth.callers import Capability

View = Callable[..., HttpResponseBase]
GRANT_TYPES = ("authorization_code", "refresh_token")


def for_any_client(view: View) -> View:
    """No cookie counts at these, so a client that runs in a browser may call them from anywhere."""

    @csrf_exempt
    @wraps(view)
    def opened(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            response = HttpResponse(status=204) if request.method == "OPTIONS" else view(request, **kwargs)
        except (ValueError, DataError):
            response = refusal("invalid_request", "The request is malformed.")
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Allow-Headers"] = "Authorization, Content-Type, MCP-Protocol-Version"
        return response

    return opened


def resource_metadata(request: HttpRequest, resource: str = MCP_PATH[1:]) -> JsonResponse:
    if (where := f"/{resource.rstrip('/')}") not in (MCP_PATH, SSE_PATH, REST_PATH):
        raise Http404
    site = site_url(request.get_host())
    return JsonResponse(
        {
            "resource": site + where,
            "resource_name": "Lore",
            "authorization_servers": [site],
            "scopes_supported": list(Capability),
            "bearer_methods_supported": ["header"],
        }
    )


def token(request: HttpRequest) -> HttpResponseBase:
    if request.method == "POST" and request.POST.get("grant_type") not in GRANT_TYPES:
        return refusal("unsupported_grant_type", f"Use one of: {', '.join(GRANT_TYPES)}.")
    response: HttpResponseBase = TokenView.as_view()(request)
    return response


app_name = "oauth2_provider"  # the toolkit's metadata finds the endpoints by these names
urlpatterns = [
    path(
        ".well-known/oauth-authorization-server",
        for_any_client(OAuthServerMetadataView.as_view()),
        name="oauth-server-metadata",
    ),
    path(".well-known/oauth-protected-resource", for_any_client(resource_metadata)),
    path(".well-known/oauth-protected-resource/<path:resource>", for_any_client(resource_metadata)),
    path("oauth/authorize", never_cache(ConsentView.as_view()), name="authorize"),
    path("oauth/token", for_any_client(token), name="token"),
    path("oauth/revoke", for_any_client(RevokeTokenView.as_view()), name="revoke-token"),
    path("oauth/register", for_any_client(register), name="dcr-register"),
]
