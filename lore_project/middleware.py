"""What every HTTP request passes first: it gets an id, waits for its turn, and leaves a line in the log."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from django.conf import settings
from django.urls import Resolver404, resolve

from lore_project.mcp.routing import STREAMABLE_PATHS, Application
from memory.errors import Busy
from memory.monitoring.tracing import record_step, traced
from memory.rest.errors import failure_of
from memory.work.question_queue import MAX_QUESTIONS

# Each holds a thread and a database connection, so a crowd waits here rather than use up the server's connections.
# Questions can take only some of the places, however slow a language model is.
MAX_AT_ONCE = MAX_QUESTIONS + 16
MAX_WAITING = 128
DOORS = {"api": "rest", "mcp": "mcp", "console": "console", "static": "static", "healthz": "probe", "metrics": "probe"}


def route_of(path: str) -> str:
    """The pattern, as a path may hold a sign-in token or a topic."""
    try:
        return "mcp" if path in STREAMABLE_PATHS else resolve(path).route
    except Resolver404:
        return ""


async def refuse(send: Any, *, is_page: bool) -> None:
    """Without Django, which would need a thread."""
    busy = Busy()
    status, failure = failure_of(busy)
    kind, body = ("text/plain", str(busy)) if is_page else ("application/json", json.dumps(failure))
    headers = [(b"Content-Type", kind.encode()), (b"Retry-After", str(busy.seconds).encode())]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body.encode()})


class RequestMiddleware:
    def __init__(self, application: Application) -> None:
        self.application = application
        self.turns = asyncio.Semaphore(MAX_AT_ONCE)
        self.admitted = 0

    @asynccontextmanager
    async def take_turn(self) -> AsyncIterator[None]:
        self.admitted += 1
        try:
            async with self.turns:
                yield
        finally:
            self.admitted -= 1

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        started = time.perf_counter()
        status = "abandoned"
        door = DOORS.get(scope["path"].removeprefix("/").split("/")[0], "other")
        is_routine = door in ("probe", "static")
        turn = AsyncExitStack()
        if settings.SECURE_SSL_REDIRECT:  # a proxy that sends no X-Forwarded-Proto would be redirected for ever
            scope = {**scope, "scheme": "https"}

        async def send_with_id(message: dict[str, Any]) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                await turn.aclose()  # an event stream may stay open for days
                status = str(message["status"])
                message = {**message, "headers": [*message.get("headers", ()), (b"X-Request-ID", trace.encode())]}
            await send(message)

        with traced() as trace:
            try:
                if not is_routine and self.admitted >= MAX_AT_ONCE + MAX_WAITING:
                    await refuse(send_with_id, is_page=door == "console")
                    return
                async with turn:
                    if not is_routine:
                        await turn.enter_async_context(self.take_turn())
                    await self.application(scope, receive, send_with_id)
            finally:
                if not is_routine:
                    record_step("request", door, status, time.perf_counter() - started, route=route_of(scope["path"]))
