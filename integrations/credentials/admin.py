"""The console's Connect page."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from integrations.credentials.bearers import MCP_PATH, site_url
from integrations.credentials.grants import grant_revoke
from integrations.credentials.keys import key_create, key_revoke
from integrations.credentials.models import ApiKey, Grant
from integrations.credentials.oauth.consent import scope_choices
from integrations.credentials.setups import setups
from memory.console.entries import Entry, Section
from memory.console.names import name_rows
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput

CONNECT = Entry("Connect", "power", Section.START, order=80)
name_rows(ApiKey, ApiKey.objects.visible_to)


def number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise InvalidInput("That is not a number.")
    return int(text)


@console.page
class ConnectPage(Page):
    route, name, template_name, entry = "connect/", "connect", "connect/page.html", CONNECT

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        site = site_url(self.request.get_host())
        return super().get_context_data(
            mcp_url=site + MCP_PATH,
            setups=setups(site, kwargs.get("new_key", "YOUR_KEY")),
            offered=scope_choices(self.actor.require_person()),
            keys=ApiKey.objects.visible_to(self.actor).live().select_related("person").order_by("-pk"),
            grants=Grant.objects.visible_to(self.actor).live().select_related("person", "client").order_by("-pk"),
            **kwargs,
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        given = request.POST
        if "revoke_key" in given:
            key_revoke(actor=self.actor, key_id=number(given.get("revoke_key", "")))
        elif "revoke_grant" in given:
            grant_revoke(actor=self.actor, grant_id=number(given.get("revoke_grant", "")))
        else:
            key = key_create(
                actor=self.actor,
                person=self.actor.require_person(),
                name=given.get("name", ""),
                scopes=given.getlist("granted"),
                days=number(days) if (days := given.get("days")) else None,
            )
            # No redirect: the key would have to wait in the session.
            return self.render_to_response(self.get_context_data(new_key=key))
        messages.success(request, "Revoked. It has stopped working.")
        return redirect("admin:connect")


@console.page
class SkillDownload(Page):
    route, name, entry, listed = "connect/SKILL.md", "skill", CONNECT, False

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = render(request, "connect/SKILL.md", content_type="text/markdown; charset=utf-8")
        response["Content-Disposition"] = 'attachment; filename="SKILL.md"'
        return response
