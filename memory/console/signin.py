"""The pages around signing in."""

from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from memory.auth.signin import LINK_MINUTES, link_holder, link_redeem
from memory.console.session import people_held, session_start, signed_in_actor
from memory.errors import LoreError, NotFound
from memory.models import Workspace

# Where the browser was going when it was asked to sign in. The link arrives later, from Slack or a terminal.
DESTINATION = "lore_next"


def local_url(request: HttpRequest, url: str | None) -> str | None:
    is_local = url and url.isprintable() and url_has_allowed_host_and_scheme(url, {request.get_host()})
    return url if is_local and url and "/" in url else None


@never_cache
def sign_in_page(request: HttpRequest, problem: LoreError | None = None) -> HttpResponse:
    destination = local_url(request, request.GET.get("next"))
    if signed_in_actor(request) and not problem:
        return redirect(destination or "admin:index")
    context = {
        "title": "Sign in",
        "problem": problem,
        "minutes": LINK_MINUTES,
        "is_empty": not Workspace.objects.exists(),
    }
    response = render(request, "console/sign_in.html", context, status=404 if problem else 200)
    if destination:
        response.set_signed_cookie(DESTINATION, destination, max_age=60 * LINK_MINUTES, httponly=True, samesite="Lax")
    return response


@never_cache
def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    try:
        if request.method != "POST":
            return render(request, "console/sign_in.html", {"title": "Sign in", "person": link_holder(token)})
        session_start(request, link_redeem(token))
    except NotFound as problem:
        return sign_in_page(request, problem)
    destination = request.GET.get("next") or request.get_signed_cookie(DESTINATION, None)
    response = redirect(local_url(request, destination) or "admin:index")
    response.delete_cookie(DESTINATION, samesite="Lax")
    return response


@require_POST
def switch_workspace(request: HttpRequest) -> HttpResponse:
    person = next((each for each in people_held(request) if each.workspace.slug == request.POST.get("workspace")), None)
    if person is None:
        raise NotFound("You are not signed in to that workspace.")
    session_start(request, person)
    return redirect("admin:index")


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("admin:login")
