"""Checks of each workspace's Slack app."""

from collections.abc import Iterator

from django.conf import settings

from integrations.secrets import decrypt
from memory.errors import LoreError
from memory.monitoring.checks import Check, Finding
from slackbot.install.connection import holds, identify
from slackbot.manifest import missing_scopes
from slackbot.models import Installation

SETUP = "Run `lore setup`."


def check_slack() -> Iterator[Finding]:
    installations = list(Installation.objects.active())
    given = settings.LORE_SLACK_BOT_TOKEN, settings.LORE_SLACK_APP_TOKEN
    if any(given) and not any(holds(each, *given) for each in installations):
        yield from app_findings("LORE_SLACK_BOT_TOKEN", None)
    elif not installations:
        yield Finding("warning", "slack", "No workspace is connected.", SETUP)
    for installation in installations:
        yield from app_findings(str(installation), installation)


def app_findings(name: str, installation: Installation | None) -> Iterator[Finding]:
    try:
        if installation:
            identity = identify(decrypt(installation.bot_token), decrypt(installation.app_token))
        else:
            identity = identify(settings.LORE_SLACK_BOT_TOKEN, settings.LORE_SLACK_APP_TOKEN)
    except LoreError as error:
        yield Finding("error", "slack", f"{name}: {error}", SETUP)
        return
    name = str(identity.get("team") or name)
    for scope, reason in missing_scopes(identity["granted_scopes"]).items():
        remedy = "Add it under OAuth & Permissions, then reinstall the app."
        yield Finding("error", "slack", f"{name} lacks the scope {scope}, which Lore needs to {reason}.", remedy)
    if installation and installation.is_listening:
        yield Finding("ok", "slack", f"Listening to {name}.")
    elif installation and installation.error:
        yield Finding("warning", "slack", f"The bot of {name} could not connect. {installation.error}", SETUP)
    else:
        yield Finding("warning", "slack", f"The tokens of {name} work, but no bot is listening.", "Run `lore runlore`.")


CHECKS: list[Check] = [check_slack]
