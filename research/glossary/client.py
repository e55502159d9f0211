"""Ask the glossary server, which each process starts when it first needs it, and keeps warm while it is used."""

import atexit
import logging
import os
import secrets
import sys
import threading
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.db import connection

from memory.access import Actor
from research.glossary.lookup import Definition, define

logger = logging.getLogger(__name__)

TOOL = "define_terms"
START_SECONDS = 30
CALL_SECONDS = 5
KEPT_WARM_SECONDS = 900  # the server takes over 100 MB


class GlossaryClient:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.open: ExitStack | None = None
        self.idle_timer: threading.Timer | None = None

    def start(self) -> None:
        """Initialise a session and list its tools, unless that has been done."""
        from anyio.from_thread import start_blocking_portal
        from mcp import Client, StdioServerParameters
        from mcp.client.stdio import stdio_client

        with self.lock, ExitStack() as stack:
            if self.open:
                return
            command = StdioServerParameters(
                command=sys.executable, args=["-P", "-m", "research.glossary.server"], env=server_environment()
            )
            transport = stdio_client(command, errlog=stack.enter_context(Path(os.devnull).open("w")))
            self.portal = stack.enter_context(start_blocking_portal())
            client = Client(transport, mode="legacy", read_timeout_seconds=START_SECONDS)
            self.client = stack.enter_context(self.portal.wrap_async_context_manager(client))
            if TOOL not in [tool.name for tool in self.portal.call(self.client.list_tools).tools]:
                raise LookupError(TOOL)
            self.open = stack.pop_all()

    def call(self, arguments: dict[str, Any]) -> list[Definition]:
        self.keep_warm()
        self.start()
        result = self.portal.call(self.client.call_tool, TOOL, arguments, CALL_SECONDS)
        return [Definition(**each) for each in result.structured_content["result"]]

    def keep_warm(self) -> None:
        with self.lock:
            if self.idle_timer:
                self.idle_timer.cancel()
            self.idle_timer = threading.Timer(KEPT_WARM_SECONDS, self.close)
            self.idle_timer.daemon = True
            self.idle_timer.start()

    def close(self) -> None:
        with self.lock, suppress(Exception):
            stack, self.open = self.open, None
            if stack:
                stack.close()


def server_environment() -> dict[str, str]:
    """The database and nothing else: no key of Slack's or of a model's."""
    database = connection.settings_dict
    embedded = f"postgresql://{database['USER']}@{quote(database['HOST'], safe='')}:5432/{database['NAME']}"
    return {
        "DJANGO_SETTINGS_MODULE": "lore_project.settings",
        "LORE_ENV_FILE": os.devnull,
        "LORE_HOME": str(settings.CONFIG.home),
        "LORE_SECRET_KEY": secrets.token_urlsafe(48),  # Django wants one, and the real one opens every stored token
        "LORE_DATABASE_URL": settings.CONFIG.database_url or embedded,
    } | {name: value for name, value in os.environ.items() if name.startswith("PG")}


glossary = GlossaryClient()
atexit.register(glossary.close)


def warm_up_glossary() -> None:
    with suppress(Exception):  # `look_up_terms` tries again, and says so
        glossary.start()


def look_up_terms(actor: Actor, text: str, before: datetime | None) -> tuple[list[Definition], str]:
    """The definitions of a text's terms, and how they were fetched: over MCP, or directly."""
    # Another process would not see what this transaction has written.
    if not connection.in_atomic_block:
        reader = {
            "workspace": actor.workspace.pk,
            "person": actor.person.pk if actor.person else None,
            "door": str(actor.door),
            "audience": actor.audience.pk if actor.audience else None,
        }
        try:
            return glossary.call({"text": text, "before": before.isoformat() if before else None} | reader), "over MCP"
        except Exception as error:
            logger.warning("The glossary server failed (%s), and starts afresh next time.", type(error).__name__)
            glossary.close()
    return define(actor, text, before), "directly"
