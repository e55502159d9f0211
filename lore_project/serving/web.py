"""Daphne, made to refuse a large body before it arrives, to keep an upload on disk, and to drain on SIGTERM."""

import asyncio
import io
import json
import signal
import time
from typing import IO, Any

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server, twisted_loop  # first: it installs Twisted's reactor

# isort: split
from daphne.http_protocol import WebRequest
from django.conf import settings
from django.urls import reverse
from twisted.internet.protocol import Protocol

from lore_project.asgi import application
from lore_project.console.uploads import MOST_UPLOAD_BYTES

BLOCK = 2**20
POLL_SECONDS = 0.05


class Request(WebRequest):  # type: ignore[misc]
    content: IO[bytes]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self.received, self.is_refused = 0, False
        self.spooled: IO[bytes] | None = None

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        is_export = self.channel._path == reverse("admin:sources").encode()
        self.most = BLOCK + (MOST_UPLOAD_BYTES if is_export else settings.LORE_FILE_MEGABYTES * BLOCK)
        if (length or 0) > self.most:
            self.refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.received > self.most:
            self.refuse()
        if not self.is_refused:
            super().handleContentChunk(data)

    def refuse(self) -> None:
        if not self.is_refused:
            self.is_refused = True
            error = {"code": "too_large", "message": f"A request here holds at most {self.most // BLOCK - 1:,} MiB."}
            body = json.dumps({"error": error})
            head = "HTTP/1.1 413 Content Too Large\r\nContent-Type: application/json\r\nConnection: close"
            self.channel.transport.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            self.channel.transport.loseConnection()

    def process(self) -> None:
        if self.is_refused:
            return
        if self.received > BLOCK:  # Daphne would copy all of it into memory
            self.spooled, self.content = self.content, io.BytesIO()
        super().process()


async def with_spooled_body(scope: Any, receive: Any, send: Any) -> None:
    if (file := scope.pop("spooled", None)) is None:
        await application(scope, receive, send)
        return

    async def receive_from_file() -> Any:
        if block := file.read(BLOCK):
            return {"type": "http.request", "body": block, "more_body": True}
        return await receive()  # Daphne's own empty body ends it

    with file:
        file.seek(0)
        await application(scope, receive_from_file, send)


class WebServer(Server):  # type: ignore[misc]
    def __init__(self, host: str, port: int, seconds_to_drain: float) -> None:
        endpoints = build_endpoint_description_strings(host=host, port=port)
        super().__init__(with_spooled_body, endpoints, False, server_name="lore", ready_callable=self.prepare)
        self.seconds_to_drain = seconds_to_drain
        self.ports: list[Any] = []
        self.draining: asyncio.Task[None] | None = None

    def prepare(self) -> None:
        build = self.http_factory.buildProtocol

        def build_with_limits(address: Any) -> Protocol:
            channel: Any = build(address)
            channel.requestFactory = Request
            return channel  # type: ignore[no-any-return]

        self.http_factory.buildProtocol = build_with_limits
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: twisted_loop.call_soon_threadsafe(self.begin_draining))

    def listen_success(self, port: Any) -> None:
        self.ports.append(port)

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        return super().create_application(protocol, scope | {"spooled": getattr(protocol, "spooled", None)})

    def begin_draining(self) -> None:
        self.draining = self.draining or twisted_loop.create_task(self.drain())

    async def drain(self) -> None:
        for port in self.ports:
            port.stopListening()
        deadline = time.monotonic() + self.seconds_to_drain
        while time.monotonic() < deadline and any(map(self.is_under_way, self.connections)):
            await asyncio.sleep(POLL_SECONDS)
        await asyncio.sleep(POLL_SECONDS)  # for the last response to be written
        self.stop()

    def is_under_way(self, protocol: Any) -> bool:
        if not isinstance(protocol, Request) or "disconnected" in self.connections[protocol]:
            return False
        kind = protocol.responseHeaders.getRawHeaders("Content-Type", [""])[0]
        return not (protocol.method == b"GET" and kind.startswith("text/event-stream"))  # a feed has no end

    def kill_all_applications(self) -> Any:
        # Daphne expects an application for each connection, and one that is idle has none.
        self.connections: dict[Any, Any] = {k: v for k, v in self.connections.items() if "application_instance" in v}
        return super().kill_all_applications()
