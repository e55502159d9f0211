"""Call a server. Each call has a connection and a thread of its own, so calls run side by side and share nothing."""

import json
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from integrations.mcp.models import Integration
from integrations.secrets import SecretUnreadable
from memory.errors import LoreError
from memory.screening.redact import REDACTED, screen
from memory.work.question_queue import end_turn

if TYPE_CHECKING:
    from mcp import Client

MAX_PAGES_OF_TOOLS = 10
SHORTEST_SECRET = 6
# JSON-RPC's invalid request, unknown method and invalid parameters: the server did not start on it.
NEVER_STARTED = (-32600, -32601, -32602)

# The SDK logs what it cannot parse, and a server may echo its credentials.
for _name in ("mcp.client", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class CallFailed(LoreError):
    """Its message is Lore's own. `said` is the server's, less any secret."""

    def __init__(self, integration: Integration, cause: str, *, may_have_run: bool = False, said: str = "") -> None:
        super().__init__(f"The integration {integration.name} {cause}.")
        self.may_have_run, self.said = may_have_run, said[: integration.most_characters]


@dataclass(frozen=True)
class ServerTool:
    name: str
    description: str
    schema: dict[str, Any]
    claims_to_only_read: bool


class Exchange[T]:
    """One call to a server, which starts at once. `result` waits until the timeout, and raises `CallFailed`."""

    def __init__(self, integration: Integration, work: Callable[["Exchange[T]", "Client"], Awaitable[T]]) -> None:
        import integrations.mcp.transports  # noqa: F401  # the SDK's slow import must not count in the timeout

        self.integration, self.work = integration, work
        self.secrets: dict[str, str] = {}
        self.is_sent = False
        self.future: Future[T] = Future()
        self.deadline = time.monotonic() + integration.timeout
        # No daemon, so that a command which is exiting still ends the server's process.
        threading.Thread(target=self.run, name="integration", daemon=False).start()

    def result(self) -> T:
        end_turn()
        try:
            return self.future.result(max(0, self.deadline - time.monotonic()))
        except TimeoutError:
            raise self.timed_out() from None

    def timed_out(self) -> CallFailed:
        cause = f"did not answer within {self.integration.timeout:g} s"
        return CallFailed(self.integration, cause, may_have_run=self.is_sent)

    def run(self) -> None:
        import anyio
        from mcp import Client

        from integrations.mcp.transports import Connection

        connection = Connection(self.integration, self.secrets)

        async def converse() -> None:
            with anyio.fail_after(self.deadline - time.monotonic()):
                async with Client(connection.open(), validate_tool_results=False, cache=None) as client:
                    self.future.set_result(await self.work(self, client))  # before the connection closes

        try:
            self.secrets |= self.integration.secret_values()
            anyio.run(converse)
        except Exception as error:
            if not self.future.done():
                self.future.set_exception(self.failure(error, connection.trouble))

    def failure(self, error: BaseException, trouble: str) -> CallFailed:
        from mcp.shared.exceptions import MCPError

        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, CallFailed):
            return error
        if isinstance(error, SecretUnreadable):
            trouble = "has secrets that were stored under another LORE_SECRET_KEY"
        if not trouble and isinstance(error, TimeoutError):
            return self.timed_out()
        if not trouble and self.is_sent and isinstance(error, MCPError) and error.error.code in NEVER_STARTED:
            return CallFailed(self.integration, "refused the call", said=self.scrubbed(error.error.message))
        cause = trouble or ("broke off" if self.is_sent else "could not be reached, or is not an MCP server")
        return CallFailed(self.integration, cause, may_have_run=self.is_sent)

    def scrubbed(self, text: str) -> str:
        """The text without the integration's own secrets, or anything else that looks like a credential."""
        values = [value for name, value in self.secrets.items() if name not in ("PATH", "HOME")]
        parts = {part for value in values for part in (value, json.dumps(value)[1:-1], *value.split()[-1:])}
        for part in sorted(parts, key=len, reverse=True):
            text = text.replace(part, REDACTED) if len(part) >= SHORTEST_SECRET else text
        return screen(text)


def call(integration: Integration, arguments: dict[str, Any]) -> Exchange[str]:
    """All of the text that its tool gives."""

    async def work(exchange: Exchange[str], client: "Client") -> str:
        exchange.is_sent = True
        result = await client.call_tool(integration.tool, arguments)
        parts = [getattr(each, "resource", each) for each in result.content]
        text = "\n".join(filter(None, (str(getattr(each, "text", getattr(each, "uri", ""))) for each in parts)))
        if not text and result.structured_content:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        if result.is_error:
            raise CallFailed(integration, "reported an error", said=exchange.scrubbed(text))
        return exchange.scrubbed(text)

    return Exchange(integration, work)


def list_tools(integration: Integration) -> Exchange[list[ServerTool]]:
    async def work(exchange: Exchange[list[ServerTool]], client: "Client") -> list[ServerTool]:
        tools, cursor = [], None
        for _ in range(MAX_PAGES_OF_TOOLS):
            page = await client.list_tools(cursor=cursor)
            for each in page.tools:
                name = exchange.scrubbed(each.name)
                about = exchange.scrubbed(each.description or "")
                only_reads = bool(each.annotations and each.annotations.read_only_hint)
                tools.append(ServerTool(name, about, each.input_schema, only_reads))
            if not (cursor := page.next_cursor):
                break
        return tools

    return Exchange(integration, work)


def note_outcome(integration: Integration, failure: CallFailed | None) -> None:
    """Store the latest failure, or clear it, so that the console can show which integrations are broken."""
    if (text := str(failure or "")) != integration.failure:
        Integration.objects.filter(pk=integration.pk).update(failure=text)
