"""Connecting a workspace to Slack, and ending that."""

import re
from difflib import get_close_matches
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from integrations.secrets import SecretUnreadable, decrypt, encrypt
from memory.access import Actor, Door
from memory.audit import audit, audit_change
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.ingest.directory import workspace_create
from memory.models import Channel, Role, Workspace
from memory.models.documents import LIBRARY
from memory.work.jobs import RetryLater
from memory.work.locks import lock_until_commit
from slackbot.client import Slack, SlackRefused, SlackUnavailable, call_with
from slackbot.markup import Json, mapping, mappings, string
from slackbot.models import Installation
from slackbot.records import label, slack_id
from slackbot.sync.purge import workspace_leave
from slackbot.sync.schedule import schedule_sync

PRIVATE_CHANNELS_CLOSE = (
    "Once a workspace is connected, only Slack says who may read what. Each private channel that came from an export "
    "is then hidden, even from its members, until someone invites Lore to it."
)
CHANNEL_ID = re.compile(r"[CG][A-Z0-9]{8,}")


class TokenKind(NamedTuple):
    name: str
    prefix: str
    found_under: str
    proven_by: str


BOT_TOKEN = TokenKind("The bot token", "xoxb-", "Install App", "auth.test")
APP_TOKEN = TokenKind("The app token", "xapp-", "Basic Information (scope connections:write)", "apps.connections.open")


def call_now(token: str, method: str, **arguments: int | str) -> Json:
    """A person is waiting, and there is no job to try again."""
    try:
        return call_with(token, method, **arguments)
    except RetryLater as wait:
        raise SlackUnavailable(f"Slack asks Lore to wait. Try again in {wait.seconds:.0f} seconds.") from None


def token_check(token: str, kind: TokenKind) -> Json:
    hint = f"Slack gives it under {kind.found_under}."
    if not re.fullmatch(rf"{kind.prefix}[\w.-]{{1,500}}", token, re.ASCII):
        raise InvalidInput(f"{kind.name} starts with {kind.prefix} and has no spaces. {hint}")
    try:
        return call_now(token, kind.proven_by)
    except SlackRefused as refusal:
        raise InvalidInput(f"{kind.name} was refused ({refusal.code}). {hint}") from None


def identify(bot_token: str, app_token: str) -> Json:
    """Check both tokens with Slack, and return whose they are."""
    identity = token_check(bot_token, BOT_TOKEN)
    token_check(app_token, APP_TOKEN)
    if not slack_id(identity.get("team_id")) or identity.get("is_enterprise_install"):
        raise InvalidInput("Install the app in one workspace, not across an organisation.")
    check_same_app(app_of_bot(bot_token, slack_id(identity.get("bot_id"))), app_named_in(app_token))
    return identity


def app_of_bot(bot_token: str, bot_id: str) -> str:
    try:
        return slack_id(mapping(call_now(bot_token, "bots.info", bot=bot_id).get("bot")).get("app_id"))
    except SlackRefused:  # a missing scope or a revoked token, which is reported for what it is
        return ""


def app_named_in(app_token: str) -> str:
    return match[1] if (match := re.match(r"xapp-\d+-(A[A-Z0-9]+)-", app_token)) else ""


def check_same_app(bots_app: str, sockets_app: str) -> None:
    """Another app's token opens a socket too, but Lore's events never come through it."""
    if bots_app and sockets_app and bots_app != sockets_app:
        raise InvalidInput(
            f"The app token belongs to the Slack app {sockets_app}, and the bot token to {bots_app}. "
            f"Make an app token for {bots_app} under {APP_TOKEN.found_under}."
        )


def imported_as(bot_token: str) -> Workspace | None:
    """An export may not name its team, but its channels have the ids that Slack still gives them."""
    unnamed = Workspace.objects.filter(slack_id="")
    if not unnamed.exists():
        return None
    channels = mappings(call_now(bot_token, "conversations.list", limit=999).get("channels"))
    own = [slack_id(each.get("id")) for each in channels if not each.get("is_ext_shared")]
    only_files = unnamed.filter(people=None, channels__slack_id=LIBRARY)
    return unnamed.filter(channels__slack_id__in=own).first() or only_files.first()


def workspace_connect(*, actor: Actor | None, bot_token: str, app_token: str) -> Installation:
    """Store a checked pair of tokens. With no actor, the caller is on the host's command line."""
    if actor:
        actor.require_role(Role.OPERATOR)
    bot_token = bot_token.strip()
    app_token = app_token.strip()
    identity = identify(bot_token, app_token)
    team = identity["team_id"]
    known = Workspace.objects.filter(slack_id=team)
    imported = None if known.exists() else imported_as(bot_token)
    if actor and (known.first() or imported) not in (None, actor.workspace) and not actor.has_role(Role.SUPERUSER):
        raise NotAllowed("Lore holds that workspace already. Connecting it takes an operator there, or a superuser.")
    with transaction.atomic():
        lock_until_commit("export-directory")
        workspace = known.first() or imported or workspace_create(name=label(identity.get("team"), team))
        workspace.slack_id, workspace.is_connected = team, True
        workspace.domain = urlsplit(string(identity.get("url"))).hostname or workspace.domain
        workspace.save()
        installation, _ = Installation.objects.update_or_create(
            workspace=workspace,
            defaults={
                "bot_token": encrypt(bot_token),
                "app_token": encrypt(app_token),
                "bot_user_id": slack_id(identity.get("user_id")),
                "bot_id": slack_id(identity.get("bot_id")),
                "scopes": identity["granted_scopes"],
                "installed_at": timezone.now(),
                "removed_at": None,
                "error": "",
            },
        )
        audit(actor=actor or Actor.system(workspace, Door.CLI), event="slack.connected", target=installation)
        schedule_sync(workspace)
    return installation


def hiding_warning(actor: Actor) -> str:
    """What connecting does to a workspace that so far came from exports."""
    if actor.workspace.is_connected or not actor.workspace.directory_as_of:
        return ""
    own = ", ".join(map(str, Channel.objects.visible_to(actor).filter(is_private=True).order_by("name")))
    return f"{PRIVATE_CHANNELS_CLOSE}{f' Yours are {own}.' if own else ''}"


def connect_from_settings() -> Installation | None:
    """The workspace of `LORE_SLACK_BOT_TOKEN`. Its tokens are stored like any others, so every worker has them."""
    bot_token, app_token = settings.LORE_SLACK_BOT_TOKEN, settings.LORE_SLACK_APP_TOKEN
    if not (bot_token or app_token):
        return None
    if not (bot_token and app_token):
        raise InvalidInput(f"LORE_SLACK_{'APP' if bot_token else 'BOT'}_TOKEN is not set. Slack takes both tokens.")
    stored = (each for each in Installation.objects.active() if holds(each, bot_token, app_token))
    installation = next(stored, None) or workspace_connect(actor=None, bot_token=bot_token, app_token=app_token)
    if settings.LORE_SLACK_CHANNELS:
        channels_allow(actor=Actor.system(installation.workspace, Door.CLI), names=settings.LORE_SLACK_CHANNELS)
    return installation


def holds(installation: Installation, bot_token: str, app_token: str) -> bool:
    try:
        return (decrypt(installation.bot_token), decrypt(installation.app_token)) == (bot_token, app_token)
    except SecretUnreadable:
        return False


def installation_to_change(actor: Actor) -> Installation:
    actor.require_role(Role.OPERATOR)
    if installation := Installation.objects.active().select_for_update().filter(workspace=actor.workspace).first():
        return installation
    raise NotFound("This workspace is not connected to Slack.")


def names_in(text: str) -> list[str]:
    return sorted({label(name) for name in re.split(r"[\s,#]+", text)} - {""})


def require_channels(actor: Actor, names: str) -> None:
    """A slip in an allowlist shuts a channel out. Slack is asked, as Lore may not have been invited to one yet."""
    if (slack := Slack.of(actor.workspace)) is None:
        raise NotFound("This workspace is not connected to Slack.")
    known = [*slack.installation.allowed_channels, *Channel.objects.visible_to(actor).values_list("name", flat=True)]

    def unknown() -> list[str]:
        folded = {name.casefold() for name in known}
        return [name for name in names_in(names) if name.casefold() not in folded and not CHANNEL_ID.fullmatch(name)]

    if unknown():
        try:
            known += [string(each.get("name")) for each in slack.items("conversations.list", "channels", limit=999)]
        except RetryLater:
            raise SlackUnavailable("Slack asks Lore to wait before it lists channels. Try again in a minute.") from None
    if missing := unknown():
        near = "".join(f" Did you mean #{name}?" for name in get_close_matches(missing[0].casefold(), known, 1))
        hint = "A private channel that Lore is not in yet goes by its id."
        raise InvalidInput(f"There is no channel #{missing[0]}.{near} {hint}")


@transaction.atomic
def channels_allow(*, actor: Actor, names: str) -> None:
    """Limit Lore to these channels, by name or id. With none, it works wherever it is invited."""
    installation = installation_to_change(actor)
    allowed = names_in(names)
    if allowed != installation.allowed_channels:
        before, installation.allowed_channels = {"allowlist": installation.allowed_channels}, allowed
        installation.save(update_fields=["allowed_channels"])
        after = {"allowlist": allowed}
        audit_change(actor=actor, event="slack.channels_allowed", target=installation, before=before, after=after)
        schedule_sync(actor.workspace)


@transaction.atomic
def workspace_disconnect(*, actor: Actor) -> None:
    """Drop the tokens, as an uninstall does. What was learned is hidden now, and erased after the grace period."""
    workspace_leave(actor, installation_to_change(actor))
