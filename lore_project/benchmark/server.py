"""A real `runlore` on loopback, and a client for its REST API, its MCP tools and its console."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from http.cookiejar import CookieJar
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import psutil
from django.conf import settings
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from lore_project.benchmark.installation import THIS_LORE, Installation, free_port
from memory.errors import LoreError

LORE = [sys.executable, "-P", "-m", "lore_project"]
PATIENCE_SECONDS = 300


class CallFailed(LoreError):
    pass


class Server(NamedTuple):
    url: str
    process: psutil.Process


@contextmanager
def running_lore(*parts: str) -> Iterator[Server]:
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    lore = Installation(THIS_LORE, {"LORE_PUBLIC_URL": url})
    with lore.serving("--port", str(port), *(f"--only={part}" for part in parts)) as runlore:
        yield Server(url, runlore)


class Client:
    """Each call follows redirects, and raises `CallFailed` unless it succeeds."""

    def __init__(self, server: Server, key: str = "") -> None:
        self.url, self.cookies = server.url, CookieJar()
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies))

    def send(self, method: str, path: str, body: bytes | None = None, content_type: str = "") -> bytes:
        headers = self.headers | {"Content-Type": content_type, "Accept": "application/json, text/event-stream"}
        cookies = {cookie.name: cookie.value for cookie in self.cookies}
        headers["X-CSRFToken"] = cookies.get(settings.CSRF_COOKIE_NAME) or ""
        request = Request(self.url + path, body, headers, method=method)
        try:
            with self.opener.open(request, timeout=PATIENCE_SECONDS) as response:
                return bytes(response.read())
        except HTTPError as error:
            raise CallFailed(f"HTTP {error.code}") from None
        except (OSError, HTTPException) as error:
            raise CallFailed(type(error).__name__) from None

    def get(self, path: str, **query: str) -> bytes:
        return self.send("GET", f"{path}?{urlencode(query)}" if query else path)

    def post_json(self, path: str, **fields: Any) -> bytes:
        return self.send("POST", path, json.dumps(fields).encode(), "application/json")

    def post_form(self, path: str, **fields: Any) -> bytes:
        return self.send("POST", path, encode_multipart(BOUNDARY, fields), MULTIPART_CONTENT)

    def call_tool(self, name: str, **arguments: Any) -> None:
        params = {"name": name, "arguments": arguments}
        reply = json.loads(self.post_json("/mcp", jsonrpc="2.0", id=1, method="tools/call", params=params))
        if "error" in reply or reply["result"].get("isError"):
            raise CallFailed("MCP error")
