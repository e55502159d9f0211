"""The screens for connecting Slack and joining channels."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_variables

from memory.access import Actor
from memory.console.entries import Entry, Section, Vital
from memory.console.forms import confirm
from memory.console.pages import Page
from memory.console.site import console
from memory.errors import InvalidInput
from memory.models import Channel, Role
from memory.text.numbers import count_with_noun
from slackbot.client import SlackRefused, SlackUnavailable
from slackbot.install.channels import channels_join, joinable_channels
from slackbot.install.connection import (
    channels_allow,
    hiding_warning,
    require_channels,
    workspace_connect,
    workspace_disconnect,
)
from slackbot.manifest import creation_link, missing_scopes
from slackbot.models import Installation, Presence


def connection(actor: Actor) -> Vital:
    if (installation := Installation.objects.active().filter(workspace=actor.workspace).first()) is None:
        return Vital("unused", "Not connected")
    if not installation.is_listening:
        return Vital("bad", "Not listening")
    return Vital("warn", "A scope is missing") if missing_scopes(installation.scopes) else Vital("good", "Listening")


def presences(actor: Actor) -> QuerySet[Any]:
    joined = Presence.objects.filter(channel__in=Channel.objects.visible_to(actor), left_at=None)
    return joined.annotate(threads_due=Count("threads", filter=Q(threads__is_due=True))).order_by("channel__name")


def backfill(actor: Actor) -> object:
    return connection(actor), list(presences(actor).filter(read_at=None).values_list("reached", "threads_due"))


@console.page
class SlackPage(Page):
    route = "slack/"
    name = "slack"
    template_name = "console/slack.html"
    entry = Entry("Slack", "chat", Section.WORKSPACE, Role.OPERATOR, order=5, health=connection, progress=backfill)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        installation = Installation.objects.filter(workspace=self.actor.workspace).first()
        return super().get_context_data(
            installation=installation,
            missing_scopes=missing_scopes(installation.scopes) if installation else {},
            channels=[
                (each, installation and installation.allows(each.channel.slack_id, each.channel.name))
                for each in presences(self.actor).select_related("channel")
            ],
            agent_link=creation_link(agent=True),
            guests_link=creation_link(agent=False),
            hiding_warning=hiding_warning(self.actor),
            purge_days=settings.LORE_SLACK_PURGE_DAYS,
        )

    @sensitive_variables()
    def post(self, request: HttpRequest) -> HttpResponse:
        form = request.POST
        if form.get("action") == "allow":
            require_channels(self.actor, names := form.get("channels", ""))
            channels_allow(actor=self.actor, names=names)
            allows = Installation.objects.get(workspace=self.actor.workspace).allows
            joined = [each.channel for each in presences(self.actor).select_related("channel")]
            shut_out = ", ".join(str(each) for each in joined if not allows(each.slack_id, each.name))
            messages.success(request, f"Saved. Lore now ignores {shut_out}." if shut_out else "Saved.")
        elif form.get("action") == "disconnect":
            if form.get("confirmation", "").strip() != self.actor.workspace.slug:
                raise InvalidInput(f"To disconnect, type {self.actor.workspace.slug}.")
            workspace_disconnect(actor=self.actor)
            messages.success(request, "Disconnected. Remove the app in Slack too.")
        else:
            if warning := hiding_warning(self.actor):
                confirm(request, f"{warning} Connect?")
            tokens = {name: form.get(name, "") for name in ("bot_token", "app_token")}
            workspace = workspace_connect(actor=self.actor, **tokens).workspace
            elsewhere = " Its people sign in with /lore console." if workspace != self.actor.workspace else ""
            messages.success(request, f"Connected {workspace}. Now pick its channels, or invite it to one.{elsewhere}")
        return redirect("admin:slack")


@console.page
class JoinPage(Page):
    route = "slack/join/"
    name = "slack_join"
    template_name = "console/slack_join.html"
    entry = SlackPage.entry
    listed = False

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        try:
            shown: dict[str, Any] = {"channels": joinable_channels(self.actor)}
        except (InvalidInput, SlackRefused, SlackUnavailable) as error:
            shown = {"obstacle": str(error)}
        return super().get_context_data(title="Join channels", is_all="all" in self.request.GET, **shown)

    def post(self, request: HttpRequest) -> HttpResponse:
        if not (chosen := channels_join(actor=self.actor, names=request.POST.getlist("channel"))):
            raise InvalidInput("Tick at least one channel.")
        messages.success(request, f"Lore is joining {count_with_noun(len(chosen), 'channel')}.")
        return redirect("admin:slack")
