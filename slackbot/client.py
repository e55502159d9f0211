"""Slack's Web API, with its failures sorted into wait, try again and refused."""

import json
import ssl
from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from http.client import HTTPException
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils import timezone

from integrations.secrets import decrypt
from memory.errors import LoreError
from memory.models import Workspace
from memory.work.jobs import RetryLater
from slackbot.markup import Json, mapping, string
from slackbot.models import Installation, RateLimit

if TYPE_CHECKING:
    from slack_sdk import WebClient

PAGE = 200
TIMEOUT_SECONDS = 15
# After these, a write may or may not have happened.
PASSING_ERRORS = {"internal_error", "fatal_error", "service_unavailable", "request_timeout"}


class SlackRefused(LoreError):
    def __init__(self, method: str, reply: Json) -> None:
        self.code = string(reply.get("error"))
        needed = f" (it needs the scope {reply['needed']})" if reply.get("needed") else ""
        super().__init__(f"Slack refused {method}: {self.code}{needed}.")


class SlackUnavailable(LoreError):
    pass


@cache
def tls() -> ssl.SSLContext:
    """Loading the trust store takes longer than a call does."""
    return ssl.create_default_context()


def web_client(token: str | None) -> "WebClient":
    from slack_sdk import WebClient

    # The SDK's own retry could double a post.
    return WebClient(token, settings.LORE_SLACK_API_URL, TIMEOUT_SECONDS, tls(), retry_handlers=[])


def call_with(token: str, method: str, **arguments: Any) -> Json:
    """Empty arguments are left out. The reply gains `granted_scopes`, from its headers."""
    from slack_sdk.errors import SlackApiError, SlackClientError

    given = {name: value for name, value in arguments.items() if value not in (None, "")}
    is_nested = any(isinstance(value, list | dict) for value in given.values())
    try:
        response = web_client(token).api_call(
            method, json=given if is_nested else None, params=None if is_nested else given
        )
    except SlackApiError as error:
        status = error.response.status_code
        reply = mapping(error.response.data)
        if status == 429:
            raise RetryLater(retry_after(error.response.headers)) from None
        code = string(reply.get("error"))
        if status != 200 or code in PASSING_ERRORS or not code.isidentifier():
            raise SlackUnavailable(f"Slack failed on {method} (HTTP {status}).") from None
        raise SlackRefused(method, reply) from None
    except (OSError, HTTPException, SlackClientError, json.JSONDecodeError) as error:
        cause = getattr(error, "reason", None) or type(error).__name__
        raise SlackUnavailable(f"Slack cannot be reached at {settings.LORE_SLACK_API_URL}: {cause}.") from None
    scopes = header(response.headers, "x-oauth-scopes").replace(",", " ").split()
    return {**mapping(response.data), "granted_scopes": scopes}


def header(headers: Json, name: str) -> str:
    return next((str(value) for key, value in headers.items() if key.lower() == name), "")


def retry_after(headers: Json) -> int:
    seconds = header(headers, "retry-after")
    return int(seconds) if seconds.isdecimal() else 30


def next_cursor(reply: Json) -> str:
    return string(mapping(reply.get("response_metadata")).get("next_cursor"))


class Slack:
    """One workspace's API. A call that must wait for a rate limit raises `RetryLater`, which a job lets through."""

    def __init__(self, installation: Installation) -> None:
        self.installation, self.workspace = installation, installation.workspace

    @classmethod
    def of(cls, workspace: Workspace) -> "Slack | None":
        installation = Installation.objects.active().filter(workspace=workspace).first()
        return cls(installation) if installation else None

    def call(self, method: str, **arguments: Any) -> Json:
        limited = f"{method} {arguments['channel']}" if method == "chat.postMessage" else method
        limit: dict[str, Any] = {"installation": self.installation, "method": limited}
        if pause := RateLimit.objects.filter(**limit, until__gt=timezone.now()).first():
            raise RetryLater((pause.until - timezone.now()).total_seconds())
        try:
            return call_with(decrypt(self.installation.bot_token), method, **arguments)
        except RetryLater as wait:
            until = timezone.now() + timedelta(seconds=wait.seconds)
            RateLimit.objects.update_or_create(**limit, defaults={"until": until})
            raise

    def items(self, method: str, field: str, **arguments: Any) -> Iterator[Any]:
        """Every item of every page. Only an empty cursor ends a list; a short page does not."""
        cursor = ""
        while True:
            reply = self.call(method, **{"limit": PAGE, "cursor": cursor} | arguments)
            yield from reply.get(field) or []
            if not (cursor := next_cursor(reply)):
                return

    def is_own(self, record: Json) -> bool:
        return record.get("bot_id") == self.installation.bot_id or record.get("user") == self.installation.bot_user_id
