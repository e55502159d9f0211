"""The consent screen, with its scope picker."""

from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.views import redirect_to_login
from django.db import DataError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views import View
from oauth2_provider.exceptions import OAuthToolkitError
from oauth2_provider.http import OAuth2ResponseRedirect
from oauth2_provider.models import Application
from oauth2_provider.views.mixins import OAuthLibMixin
from oauthlib.oauth2.rfc6749.errors import CustomOAuth2Error

from integrations.credentials.authentication import MCP_PATH, REST_PATH, SSE_PATH, site_url
from integrations.credentials.grants import grant_give
from integrations.credentials.oauth.registration import LOOPBACK
from memory.auth.callers import Capability, open_to
from memory.console.session import actor_of, signed_in_actor
from memory.models import Person

MEANINGS = {
    Capability.READ: "Search and ask about what you can see, your private channels included.",
    Capability.PROPOSE: "Also suggest guidance, which waits for a reviewer.",
    Capability.WRITE: "Also remember, change and forget things in your name, as far as your roles allow.",
}


def scope_choices(person: Person) -> dict[str, str]:
    return {each.value: MEANINGS[each] for each in open_to(person)}


class ConsentView(OAuthLibMixin, View):  # type: ignore[misc]
    """The form posts to the same URL, so the request is checked afresh and no hidden field has to be trusted."""

    def get(self, request: HttpRequest) -> HttpResponse:
        try:
            asked, credentials = self.validate_authorization_request(request)
            credentials["resource"] = audiences(request, credentials)
            if signed_in_actor(request) is None:
                return redirect_to_login(request.get_full_path())
            return self.consent(request, asked, credentials)
        except OAuthToolkitError as error:
            may_redirect, details = self.error_response(error)
            if may_redirect:
                return callback(details["url"])
            problem = details["error"].description or details["error"].error
        except (ValueError, DataError):  # not properly encoded, too long to store, or holding a NUL
            problem = "The address is malformed."
        return render(request, "connect/consent.html", {"title": "Cannot connect", "problem": problem}, status=400)

    post = get

    def consent(self, request: HttpRequest, asked: list[str], credentials: dict[str, Any]) -> HttpResponse:
        actor = actor_of(request)
        client = Application.objects.get(client_id=credentials["client_id"])
        offered = {name: text for name, text in scope_choices(actor.require_person()).items() if name in asked}
        ticked = [name for name in offered if name in request.POST.getlist("granted")]
        allowed = "allow" in request.POST
        if request.method == "POST" and (ticked or not allowed):
            with transaction.atomic():
                url, *_ = self.create_authorization_response(request, " ".join(ticked), credentials, allowed)
                grant_give(actor=actor, client=client, scopes=ticked)
            return callback(url)
        context = {
            "title": f"Connect {client.name}",
            "client": client,
            "person": actor.person,
            "offered": offered,
            "destination": destination_of(credentials["redirect_uri"]),
            "nothing_ticked": allowed,
        }
        return render(request, "connect/consent.html", context)


def audiences(request: HttpRequest, credentials: dict[str, Any]) -> list[str]:
    """What the token will be good for (RFC 8707). A client that names nothing gets MCP."""
    served = [site_url(request.get_host()) + path for path in (MCP_PATH, SSE_PATH, REST_PATH)]
    named = request.GET.getlist("resource")
    if any(each.rstrip("/") not in served for each in named):
        problem = CustomOAuth2Error("invalid_target", f"The resource must be {served[0]}.", state=credentials["state"])
        raise OAuthToolkitError(error=problem, redirect_uri=credentials["redirect_uri"])
    return named or served[:1]


def callback(url: str) -> HttpResponse:
    """The URL is one that the client registered, and registration checked its scheme."""
    response: HttpResponse = OAuth2ResponseRedirect(url, [urlsplit(url).scheme])
    return response


def destination_of(uri: str) -> str:
    parts = urlsplit(uri)
    if parts.scheme not in ("http", "https"):
        return f"the app on this computer that opens {parts.scheme}: links"
    return "an app on this computer" if parts.hostname in LOOPBACK else str(parts.hostname)
