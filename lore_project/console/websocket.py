"""The console's WebSocket: badges, a cue to refresh a list, and the steps of the person's own questions."""

import asyncio
import hashlib
import logging
from contextlib import suppress
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error as DatabaseError
from django.db.models import Count, Q
from django.http.request import split_domain_port, validate_host
from django.urls import get_resolver

from lore_project.console.live_updates import person_group, workspace_group
from memory.access import Actor
from memory.console.badges import keep_badges
from memory.console.session import actor_for_user
from memory.console.site import console
from memory.models import Fact

logger = logging.getLogger(__name__)

PATH = "/console/live/"
SECONDS_BETWEEN_UPDATES = 1
# Some changes, such as a job being parked, are announced by nobody.
POLL_SECONDS = 30


def comes_from_console(headers: dict[bytes, bytes]) -> bool:
    origin, host = (headers.get(name, b"").decode("latin-1") for name in (b"origin", b"host"))
    is_own_page = origin in (f"http://{host}", f"https://{host}")
    is_own_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return origin in settings.CSRF_TRUSTED_ORIGINS or (is_own_page and is_own_host)


def state_for(actor: Actor) -> dict[str, Any]:
    """Built only from what this person may see, so that not even the timing of an update reveals anything else."""
    _ = get_resolver().url_patterns  # loading them registers the screens
    facts = Fact.objects.visible_to(actor).aggregate(
        all=Count("pk"), linked=Count("pk", filter=Q(is_linked=True)), done=Count("done_at")
    )
    screens = console.screens(actor)
    seen = facts, [screen.entry.progress(actor) for screen in screens if screen.entry.progress]
    waiting = {screen.url: screen.waiting for screen in screens if screen.entry.waiting}
    keep_badges(actor, waiting)
    return {"waiting": waiting, "version": hashlib.sha256(repr(seen).encode()).hexdigest()[:16]}


class ConsoleSocket(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    watcher: asyncio.Task[None] | None = None

    async def signed_in(self) -> Actor | None:
        """Asked before everything that is sent, since a socket can outlive its session."""
        session = SessionStore(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        actor: Actor | None = await database_sync_to_async(lambda: actor_for_user(session.get(SESSION_KEY)))()
        return actor

    async def connect(self) -> None:
        is_welcome = self.scope["path"] == PATH and comes_from_console(dict(self.scope["headers"]))
        if not (is_welcome and (actor := await self.signed_in())):
            await self.close()
            return
        self.stale = asyncio.Event()
        self.groups = [workspace_group(actor.workspace.pk), person_group(actor)]  # left again on disconnection
        for group in self.groups:
            await self.channel_layer.group_add(group, self.channel_name)
        await self.accept()
        self.watcher = asyncio.create_task(self.watch())

    async def watch(self) -> None:
        sent = None
        try:
            while actor := await self.signed_in():
                self.stale.clear()
                state = await database_sync_to_async(state_for)(actor)
                if state != sent:
                    await self.send_json(state)
                    sent = state
                await asyncio.sleep(SECONDS_BETWEEN_UPDATES)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.stale.wait(), POLL_SECONDS)
        except DatabaseError:
            logger.warning("A console's live updates stopped, as the database failed. Its page will connect again.")
        await self.close()

    async def changed(self, event: dict[str, Any]) -> None:
        self.stale.set()

    async def step(self, event: dict[str, Any]) -> None:
        if await self.signed_in():
            await self.send_json({"step": event})

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        """The page has nothing to say."""

    async def disconnect(self, code: int) -> None:
        if self.watcher:
            self.watcher.cancel()


console_socket = CookieMiddleware(ConsoleSocket.as_asgi())
