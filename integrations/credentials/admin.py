"""The console's Connect page."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from integrations.credentials.authentication import MCP_PATH, site_url
from integrations.credentials.client_config import setups
from integrations.credentials.grants import grant_revoke
from integrations.credentials.keys import key_create, key_revoke
from integrations.credentials.models import ApiKey, Grant
from integrations.credentials.oauth.consent import scope_choices
from memory.console.entries import Entry, Section
from memory.console.forms import confirm
from memory.console.names import name_rows
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput
from memory.templatetags.console import moment
from memory.work.locks import lock_until_commit

CONNECT = Entry("Connect", "power", Section.WORKSPACE, order=80)
name_rows(ApiKey, ApiKey.objects.visible_to)


def number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise InvalidInput("That is not a number.")
    return int(text)


@console.page
class ConnectPage(Page):
    route = "connect/"
    name = "connect"
    template_name = "connect/page.html"
    entry = CONNECT

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        site = site_url(self.request.get_host())
        return super().get_context_data(
            mcp_url=site + MCP_PATH,
            setups=setups(site, kwargs.get("new_key", "YOUR_KEY")),
            offered=scope_choices(self.actor.require_person()),
            keys=ApiKey.objects.visible_to(self.actor)
            .select_related("person")
            .order_by(F("revoked_at").desc(nulls_first=True), "-pk"),
            grants=Grant.objects.visible_to(self.actor).live().select_related("person", "client").order_by("-pk"),
            **kwargs,
        )

    @transaction.atomic
    def post(self, request: HttpRequest) -> HttpResponse:
        given = request.POST
        if "revoke_key" in given:
            revoked: ApiKey | Grant = key_revoke(actor=self.actor, key_id=number(given.get("revoke_key", "")))
        elif "revoke_grant" in given:
            revoked = grant_revoke(actor=self.actor, grant_id=number(given.get("revoke_grant", "")))
        else:  # no redirect: the key would have to wait in the session
            return self.render_to_response(self.get_context_data(new_key=self.new_key(given)))
        used = f"It was last used on {moment(revoked.last_used_at)}" if revoked.last_used_at else "It was never used"
        question = (
            f"Revoke “{revoked}”, which acts as {revoked.person}? {used}. Whatever uses it stops working for good."
        )
        confirm(request, question)  # asking rolls the change back
        messages.success(request, f"Revoked “{revoked}”. It has stopped working.")
        return redirect("admin:connect")

    def new_key(self, given: QueryDict) -> str:
        """A form that is sent twice must not leave a live key that nobody has seen."""
        person = self.actor.require_person()
        name = given.get("name", "")
        lock_until_commit(f"keys:{person.pk}")
        days = number(given.get("days", "")) if given.get("days") else None
        secret = key_create(actor=self.actor, person=person, name=name, scopes=given.getlist("granted"), days=days)
        made, *others = ApiKey.objects.live().filter(person=person).order_by("-pk")
        if any(each.name == made.name and not each.is_expired for each in others):
            raise InvalidInput(f"You have a key called “{made}” already. Choose another name, or revoke that key.")
        return secret


@console.page
class SkillDownload(Page):
    route = "connect/SKILL.md"
    name = "skill"
    entry = CONNECT
    listed = False

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = render(request, "connect/SKILL.md", content_type="text/markdown; charset=utf-8")
        response["Content-Disposition"] = 'attachment; filename="SKILL.md"'
        return response
