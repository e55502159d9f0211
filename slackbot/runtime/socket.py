"""One workspace's Socket Mode connection. Nothing is acked until Postgres has it."""

import json
import logging
import os
import time
from collections.abc import Callable
from typing import Any

from django.db import InterfaceError, OperationalError, connection
from slack_bolt import Ack, App, BoltResponse
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.authorization import AuthorizeResult

from integrations.secrets import decrypt
from memory.errors import InvalidInput, LoreError, NotAllowed, NotFound
from memory.screening.vendors import scanner
from memory.work.jobs import RetryLater, describe_failure
from slackbot.client import Slack, call_with, web_client
from slackbot.install.connection import app_named_in, app_of_bot, check_same_app
from slackbot.intake.handlers import OPENERS
from slackbot.intake.inbox import event_accept, event_from, handler_name, interaction_from, origin_of
from slackbot.markup import Json, mapping, mappings
from slackbot.models import Installation
from slackbot.outgoing.blocks import escape, modal, section
from slackbot.records import slack_id

logger = logging.getLogger(__name__)
# At DEBUG the SDK logs whole payloads, which erasure could not reach.
sdk_logger = logging.getLogger("slackbot.sdk")
sdk_logger.setLevel(logging.WARNING)

RETRY_SECONDS = 2.5  # Slack waits three for the ack
THREADS = 4
# The SDK hands nothing on until a read ends where a message does, which small reads of a backlog seldom do.
READ_BYTES = 128 * 1024


def with_retries[T](work: Callable[[], T]) -> T:
    """Try again on a fresh connection for a moment, in case Postgres is restarting."""
    deadline = time.monotonic() + RETRY_SECONDS
    while True:
        try:
            return work()
        except (InterfaceError, OperationalError):
            connection.close()
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


class Socket:
    def __init__(self, installation: Installation) -> None:
        self.installation = installation
        self.app_token = decrypt(installation.app_token)
        self.bot_token = decrypt(installation.bot_token)
        authorised = AuthorizeResult(
            enterprise_id=None,
            team_id=installation.workspace.slack_id,
            bot_token=self.bot_token,
            bot_id=installation.bot_id,
            bot_user_id=installation.bot_user_id,
        )
        for name in ("SLACK_CLIENT_ID", "SLACK_BOT_TOKEN"):  # another program's, which Bolt would adopt
            os.environ.pop(name, None)
        app = App(
            client=web_client(None),
            authorize=lambda: authorised,
            request_verification_enabled=False,  # Socket Mode signs nothing
            logger=sdk_logger,
        )
        app.use(self.accept)
        for action_id in OPENERS:
            app.action(action_id)(self.open_modal)
        self.handler = SocketModeHandler(
            app, self.app_token, concurrency=THREADS, ping_interval=5, receive_buffer_size=READ_BYTES
        )
        self.bots_app = self.sockets_app = ""
        self.handler.client.on_message_listeners.append(self.note_hello)

    def note_hello(self, frame: str) -> None:
        if not self.sockets_app and '"hello"' in frame:
            self.sockets_app = slack_id(mapping(json.loads(frame).get("connection_info")).get("app_id"))

    def check_app(self) -> None:
        """Check that both tokens belong to one app. Slack's first frame names it more reliably than the token does."""
        check_same_app(self.bots_app, self.sockets_app or app_named_in(self.app_token))

    def open(self) -> None:
        self.bots_app = app_of_bot(self.bot_token, self.installation.bot_id)
        self.check_app()
        scanner()  # loaded now, so that no ack waits for it
        # Asked for here, since the SDK would sleep through a rate limit and hold up the other workspaces.
        self.handler.client.wss_uri = call_with(self.app_token, "apps.connections.open")["url"]
        self.handler.client.connect()

    def close(self) -> None:
        self.handler.client.close()

    @property
    def is_open(self) -> bool:
        return self.handler.client.is_connected()

    def is_ours(self, body: Json) -> bool:
        """An app token carries every install of its app, and one workspace must never be handed another's."""
        installs = [*mappings(body.get("authorizations")), {"team_id": body.get("team_id")}]
        team = next((each["team_id"] for each in installs if each.get("team_id")), None)
        return team in (None, self.installation.workspace.slack_id)

    def accept(self, body: dict[str, Any], ack: Ack, next_: Callable[[], None]) -> BoltResponse | None:
        if not self.is_ours(body):
            logger.warning("Dropped an event for another workspace. Each workspace needs an app of its own.")
            return ack()
        if body.get("type") == "block_actions" and handler_name(body) in OPENERS:
            next_()
            return None
        try:
            with_retries(lambda: event_accept(self.installation.workspace, body))
        except Exception as error:
            logger.error("An event was left for Slack to send again: %s", describe_failure(error))
            return BoltResponse(status=503)
        return ack()

    def open_modal(self, body: dict[str, Any], ack: Ack) -> None:
        ack()
        slack = Slack(self.installation)
        payload = mapping(event_from(self.installation.workspace, body).payload)
        try:
            try:
                view = OPENERS[handler_name(payload)](interaction_from(slack, payload))
            except (InvalidInput, NotAllowed, NotFound) as refusal:
                view = modal("Lore", [section(escape(str(refusal)))])
            carried = {"private_metadata": json.dumps(origin_of(payload))}
            slack.call("views.open", trigger_id=body["trigger_id"], view={**view, **carried})
        except (LoreError, RetryLater) as error:
            logger.warning("A modal did not open: %s", describe_failure(error))
        finally:
            connection.close()
