"""Daphne, made to refuse a large body before it arrives, to keep an upload on disk, and to drain on SIGTERM.

Daphne has no setting for any of these, so Lore gives it subclasses of Twisted's HTTP channel and request.
"""

import asyncio
import io
import json
import signal
import time
from contextvars import ContextVar
from typing import IO, Any

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server  # first: it installs Twisted's reactor

# isort: split
from daphne.http_protocol import WebRequest
from django.conf import settings
from django.urls import reverse
from twisted.web.http import HTTPChannel

from lore_project.asgi import application
from lore_project.console.uploads import MAX_UPLOAD_BYTES

BLOCK = 2**20
POLL_SECONDS = 0.05

spooled_body: ContextVar[IO[bytes] | None] = ContextVar("spooled_body", default=None)
open_requests: set["Request"] = set()


class Request(WebRequest):  # type: ignore[misc]
    content: IO[bytes]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self.received, self.is_refused = 0, False
        open_requests.add(self)
        self.notifyFinish().addBoth(lambda _: open_requests.discard(self))

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        is_export = self.channel.request_line.startswith(f"POST {reverse('admin:sources')} ".encode())
        self.limit = BLOCK + (MAX_UPLOAD_BYTES if is_export else settings.LORE_FILE_MEGABYTES * BLOCK)
        if (length or 0) > self.limit:
            self.refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.received > self.limit:
            self.refuse()
        if not self.is_refused:
            super().handleContentChunk(data)

    def refuse(self) -> None:
        if not self.is_refused:
            self.is_refused = True
            error = {"code": "too_large", "message": f"A request here holds at most {self.limit // BLOCK - 1:,} MiB."}
            body = json.dumps({"error": error})
            head = "HTTP/1.1 413 Content Too Large\r\nContent-Type: application/json\r\nConnection: close"
            self.channel.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            self.channel.loseConnection()

    def process(self) -> None:
        if self.is_refused:
            return
        if (self.getHeader("Upgrade") or "").lower() == "websocket":  # as a request, it never finishes
            open_requests.discard(self)
        file = None
        if self.received > BLOCK:  # Daphne would copy all of it into memory
            file = self.content
            self.content = io.BytesIO()
        token = spooled_body.set(file)  # the application's task starts with a copy of this context
        super().process()
        spooled_body.reset(token)

    @property
    def is_feed(self) -> bool:
        kind = self.responseHeaders.getRawHeaders("Content-Type", [""])[0]
        return bool(self.method == b"GET" and kind.startswith("text/event-stream"))


class Channel(HTTPChannel):
    request_line = b""
    """A request learns its own path only once its whole body has arrived."""

    def connectionMade(self) -> None:
        self.requestFactory = Request
        super().connectionMade()  # type: ignore[no-untyped-call]

    def lineReceived(self, line: bytes) -> None:
        self.request_line = self.request_line or line
        super().lineReceived(line)  # type: ignore[no-untyped-call]
        if not line:
            self.request_line = b""


async def with_spooled_body(scope: Any, receive: Any, send: Any) -> None:
    if (file := spooled_body.get()) is None:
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
        super().__init__(
            with_spooled_body, endpoints, signal_handlers=False, server_name="lore", ready_callable=self.prepare
        )
        self.seconds_to_drain = seconds_to_drain
        self.ports: list[Any] = []
        self.draining: asyncio.Task[None] | None = None

    def prepare(self) -> None:
        self.http_factory.protocol = Channel
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_event_loop().add_signal_handler(number, self.begin_draining)

    def listen_success(self, port: Any) -> None:
        self.ports.append(port)

    def begin_draining(self) -> None:
        self.draining = self.draining or asyncio.create_task(self.drain())

    async def drain(self) -> None:
        for port in self.ports:
            port.stopListening()
        deadline = time.monotonic() + self.seconds_to_drain
        while time.monotonic() < deadline and not all(request.is_feed for request in open_requests):
            await asyncio.sleep(POLL_SECONDS)
        await asyncio.sleep(POLL_SECONDS)  # for the last response to be written
        self.stop()
