"""MCP over HTTP. Django's middleware never sees these paths, so the gate here checks host, origin, token and rate."""

import asyncio
import contextvars
from typing import Any

from django.conf import settings
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.mcpserver import Context
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from integrations.credentials.authentication import MCP_PATH, SSE_PATH, bearer_of, caller_for, site_url
from integrations.credentials.limits import throttled
from lore_project.mcp.server import build_server
from memory.access import Door
from memory.auth.callers import Caller, Capability, NotSignedIn, TooManyRequests
from memory.rest.threads import in_thread

MAX_BODY_BYTES = 256_000
CALLER = "lore.caller"


def caller_of(context: Context[Any, Any]) -> Caller:
    """Of the request that carried this call: an SSE session may outlive the token that opened it."""
    request: Any = context.request_context.request
    caller: Caller = request.scope[CALLER]
    return caller


class WebTransports:
    def __init__(self) -> None:
        hosts = [form for host in settings.ALLOWED_HOSTS for form in (host, f"{host}:*")]
        origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
        security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
        limits: dict[str, Any] = {"transport_security": security, "max_request_body_size": MAX_BODY_BYTES}
        self.guard = TransportSecurityMiddleware(security)
        self.server = build_server(caller_of)
        self.streamable = self.server.streamable_http_app(stateless_http=True, json_response=True, **limits)
        self.sse = self.server.sse_app(**limits)
        self.ready = asyncio.Event()
        # Daphne sends no lifespan events, so the SDK's task group lives in a task of its own.
        self.holder = asyncio.create_task(self.hold(), context=contextvars.Context())

    async def hold(self) -> None:
        async with self.server.session_manager.run():
            self.ready.set()
            await asyncio.Future()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.ready.wait()
        is_streamable = scope["path"].rstrip("/") == MCP_PATH
        scope = {**scope, "path": MCP_PATH} if is_streamable else dict(scope)
        request = Request(scope)
        refusal = await self.guard.validate_request(request) or await admit(
            request, MCP_PATH if is_streamable else SSE_PATH
        )
        await (refusal or (self.streamable if is_streamable else self.sse))(scope, receive, send)


async def admit(request: Request, resource: str) -> Response | None:
    """Puts the caller in the request's scope, or returns the refusal."""
    site = site_url(request.headers["host"])
    token = bearer_of(request.headers.get("authorization", ""))
    try:
        caller = await in_thread(lambda: throttled(caller_for(token, Door.MCP, site + resource)))
    except TooManyRequests as error:
        body = {"error": "too_many_requests", "error_description": str(error)}
        return JSONResponse(body, 429, {"Retry-After": str(error.seconds)})
    except NotSignedIn as error:
        challenge = [
            *(['error="invalid_token"'] if token else []),
            f'resource_metadata="{site}/.well-known/oauth-protected-resource{resource}"',
            f'scope="{" ".join(Capability)}"',
        ]
        body = {"error": "invalid_token", "error_description": str(error)}
        return JSONResponse(body, 401, {"WWW-Authenticate": f"Bearer {', '.join(challenge)}"})
    # By `user`, the SDK keeps an SSE session to the credential that opened it.
    request.scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=caller.credential, scopes=[]))
    request.scope[CALLER] = caller
    return None
