"""The three ways to reach a server, each with a bound on what the server may send."""

import os
import shutil
import signal
import subprocess
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from integrations.mcp.models import Integration
from integrations.web.addresses import addresses_of

MAX_BYTES = 2_000_000
SECONDS_TO_EXIT = 1
TOO_MUCH = f"sent more than {MAX_BYTES // 10**6} MB"
Streams = tuple[Any, Any]


class Connection:
    """One connection. `trouble` is what went wrong below the protocol, which the SDK does not pass on."""

    def __init__(self, integration: Integration, secrets: dict[str, str]) -> None:
        self.integration, self.secrets = integration, secrets
        self.trouble, self.received = "", 0

    def open(self) -> AbstractAsyncContextManager[Streams]:
        return self.over_stdio() if self.integration.is_stdio else self.over_http()

    def give_up(self, trouble: str) -> ConnectionError:
        self.trouble = trouble
        return ConnectionError(trouble)

    def count(self, chunk: bytes) -> bytes:
        self.received += len(chunk)
        if self.received > MAX_BYTES:
            raise self.give_up(TOO_MUCH)
        return chunk

    @asynccontextmanager
    async def over_http(self) -> AsyncIterator[Streams]:
        """A team's servers are often on its own network, so only link-local addresses are refused."""
        url = self.integration.url
        if any(each.is_link_local for each in await addresses_of(httpx2.URL(url).host)):
            raise self.give_up("has a link-local address, which Lore does not call")
        client = httpx2.AsyncClient(
            headers=self.secrets | {"Accept-Encoding": "identity"}, timeout=None, event_hooks={"response": [self.watch]}
        )
        if self.integration.transport == Integration.Transport.SSE:
            async with sse_client(
                url, httpx_client_factory=lambda *_, **__: client, max_sse_event_size=None
            ) as streams:
                yield streams
        else:
            async with client, streamable_http_client(url, http_client=client, max_sse_event_size=None) as streams:
                yield streams

    async def watch(self, response: httpx2.Response) -> None:
        if response.status_code in (401, 403):
            self.trouble = f"refused Lore's credentials (HTTP {response.status_code})"
        if response.headers.get("content-encoding", "identity") != "identity":
            raise self.give_up("sent a compressed reply, though asked not to")
        response.stream = SizeLimitedStream(response.stream, self)

    @asynccontextmanager
    async def over_stdio(self) -> AsyncIterator[Streams]:
        """The SDK's own transport adds to the child's environment, and buffers a line of any length."""
        if not (program := shutil.which(self.integration.command, path=self.secrets.get("PATH"))):
            raise self.give_up("has a command that was not found")
        process = await anyio.open_process(
            [program, *self.integration.arguments],
            env=self.secrets,
            cwd="/",
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        arriving, arrived = anyio.create_memory_object_stream[SessionMessage]()
        leaving, left = anyio.create_memory_object_stream[SessionMessage]()

        async def read() -> None:
            assert process.stdout
            lines = BufferedByteReceiveStream(process.stdout)
            with arriving, suppress(anyio.IncompleteRead, anyio.BrokenResourceError):
                while True:
                    try:
                        line = self.count(await lines.receive_until(b"\n", MAX_BYTES) + b"\n")
                    except anyio.DelimiterNotFound:
                        raise self.give_up(TOO_MUCH) from None
                    with suppress(ValueError):  # many servers print a banner
                        await arriving.send(SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False)))

        async def write() -> None:
            assert process.stdin
            with left, suppress(anyio.BrokenResourceError, OSError):
                async for each in left:
                    line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                    await process.stdin.send(f"{line}\n".encode())

        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(read)
                tasks.start_soon(write)
                with arrived, leaving:
                    yield arrived, leaving
                tasks.cancel_scope.cancel()
        finally:
            await end(process)


async def end(process: Process) -> None:
    """Stop a server's process and all its children."""
    assert process.stdin
    with anyio.move_on_after(SECONDS_TO_EXIT, shield=True), suppress(anyio.BrokenResourceError, OSError):
        await process.stdin.aclose()
        await process.wait()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    with anyio.move_on_after(SECONDS_TO_EXIT, shield=True):
        await process.aclose()


class SizeLimitedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, connection: Connection) -> None:
        self.stream, self.connection = stream, connection

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.stream:
            yield self.connection.count(chunk)

    async def aclose(self) -> None:
        await self.stream.aclose()
