"""What every HTTP request passes first: it gets an id, waits for its turn, and leaves a line in the log."""

import asyncio
import time
from contextlib import AsyncExitStack
from typing import Any

from django.conf import settings
from django.urls import Resolver404, resolve

from lore_project.mcp.routing import STREAMABLE_PATHS, Application
from memory.monitoring.tracing import record_step, traced

# Each holds a thread and a database connection, so a crowd waits here rather than use up the server's connections.
MOST_AT_ONCE = 32
DOORS = {"api": "rest", "mcp": "mcp", "console": "console", "static": "static", "healthz": "probe", "metrics": "probe"}


def route_of(path: str) -> str:
    """The pattern, as a path may hold a sign-in token or a topic."""
    try:
        return "mcp" if path in STREAMABLE_PATHS else resolve(path).route
    except Resolver404:
        return ""


class Entrance:
    def __init__(self, application: Application) -> None:
        self.application = application
        self.turns = asyncio.Semaphore(MOST_AT_ONCE)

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
                async with turn:
                    if not is_routine:
                        await turn.enter_async_context(self.turns)
                    await self.application(scope, receive, send_with_id)
            finally:
                if not is_routine:
                    record_step("request", door, status, time.perf_counter() - started, route=route_of(scope["path"]))
