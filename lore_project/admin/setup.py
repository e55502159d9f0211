"""The first two steps on an empty Lore: bring in a workspace, and say who you are. Nobody is signed in yet."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_variables

from lore_project.console.uploads import SECONDS_TO_FINISH_SETUP, export_file, import_queue, upload_path, upload_store
from memory.access import Actor, Door
from memory.audit import audit
from memory.auth.signin import setup_link_check
from memory.console.forms import respond_to
from memory.console.session import session_start
from memory.console.signin import sign_in_page
from memory.console.site import console
from memory.errors import InvalidInput, LoreError, NotFound
from memory.models import Person, Role, Workspace
from memory.work.jobs import RetryLater
from memory.work.locks import lock_until_commit
from memory.workspaces.people import person_set_roles
from slackbot.client import Slack
from slackbot.export.importer import export_open, permalink_host
from slackbot.install.connection import workspace_connect
from slackbot.manifest import creation_link
from slackbot.sync.workspace import read_people

ENDS_AT = "lore_setup_ends_at"
UPLOAD = "lore_setup_upload"


def show(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return render(request, f"setup/{template}.html", {"title": "Set up"} | context)


def require_setting_up(request: HttpRequest) -> None:
    """The set-up link stops working as soon as anyone is a superuser."""
    if (
        request.session.get(ENDS_AT, 0) < time.time()
        or Person.objects.filter(roles__contains=[Role.SUPERUSER]).exists()
    ):
        raise NotFound("Setting up is over in this browser.")


def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    setup_link_check(token, use=request.method == "POST")
    if request.method != "POST":
        return show(request, "start")
    request.session.cycle_key()
    request.session[ENDS_AT] = time.time() + SECONDS_TO_FINISH_SETUP
    return redirect("admin:setup")


@sensitive_variables()
def choose_source(request: HttpRequest) -> HttpResponse:
    require_setting_up(request)
    if Workspace.objects.exists():
        return redirect("admin:setup_person")
    if request.method != "POST":
        return show(request, "source", agent_link=creation_link(agent=True), guests_link=creation_link(agent=False))
    if request.POST.get("action") == "connect":
        tokens = {name: request.POST.get(name, "") for name in ("bot_token", "app_token")}
        installation = workspace_connect(actor=None, **tokens)
        with suppress(RetryLater, LoreError):  # the worker reads them too, and the next page offers to look again
            read_people(Slack(installation), {})
    else:
        request.session[UPLOAD] = open_upload(request)
    return redirect("admin:setup_person")


@transaction.atomic
def open_upload(request: HttpRequest) -> dict[str, Any]:
    """Only the people and channels are read now. The messages wait until the import has an owner."""
    file = export_file(request)
    domain = permalink_host(request.POST.get("domain", "").strip())
    key = upload_store(file)
    try:
        workspace = export_open(path=upload_path(key), domain=domain, file_name=file.name or "", door=Door.CONSOLE)
        if not candidates(workspace).exists():
            raise InvalidInput("This export lists no members. Upload the whole ZIP file, as Slack gave it.")
    except InvalidInput as error:
        upload_path(key).unlink()
        raise InvalidInput(str(error).replace(str(upload_path(key)), "The file")) from None
    return {"key": key, "domain": domain, "partial": False}


def candidates(workspace: Workspace) -> QuerySet[Person]:
    return workspace.people.filter(is_active=True, is_bot=False, is_guest=False, is_outsider=False).order_by("name")


@transaction.atomic
def choose_person(request: HttpRequest) -> HttpResponse:
    lock_until_commit("setup")
    require_setting_up(request)
    if (workspace := Workspace.objects.order_by("pk").first()) is None:
        return redirect("admin:setup")
    if request.method != "POST":
        return show(request, "person", workspace=workspace, people=candidates(workspace))
    person = next((each for each in candidates(workspace) if each.slack_id == request.POST.get("person")), None)
    if person is None:
        raise InvalidInput("Choose yourself from the list.")
    person = person_set_roles(actor=Actor.system(workspace, Door.CONSOLE), person_id=person.pk, roles=Role.values)
    upload = request.session.pop(UPLOAD, None)
    del request.session[ENDS_AT]
    session_start(request, person)
    owner = Actor.of(person, Door.CONSOLE)
    audit(actor=owner, event="person.signed_in", target=person)
    if upload:
        import_queue(actor=owner, **upload)
    return redirect("admin:first_model")


def step(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @never_cache
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        return respond_to(request, partial(view, request, **kwargs), lambda error, _: sign_in_page(request, error))

    return guarded


console.open_urls += [
    path("setup/link/<slug:token>/", step(follow_link)),
    path("setup/", step(choose_source), name="setup"),
    path("setup/person/", step(choose_person), name="setup_person"),
]
