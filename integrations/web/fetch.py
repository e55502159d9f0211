"""Fetch a public page, or search through SearXNG. Both are bounded in size and time."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import anyio
import httpx2
from django.conf import settings

from integrations.web import addresses
from integrations.web.pages import text_of
from memory.errors import LoreError
from memory.screening.redact import screen

SECONDS = 9
MAX_BYTES = 1_000_000
MAX_REDIRECTS = 4
MAX_RESULTS = 5
ADDRESS = re.compile(r"https?://\S{1,1000}")
READABLE = ("text/html", "application/xhtml+xml", "text/plain", "text/markdown", "application/json")
# With no compression, the cap on bytes is a cap on memory too.
HEADERS = {"User-Agent": "Lore", "Accept-Encoding": "identity"}


class WebFailed(LoreError):
    pass


@dataclass(frozen=True)
class WebPage:
    url: str
    text: str


def within_limits[T](work: Callable[[httpx2.AsyncClient], Awaitable[T]]) -> T:
    async def bounded() -> T:
        # A proxy would resolve the name again, and a kept connection may have been checked for another name.
        limits = httpx2.Limits(max_keepalive_connections=0)
        with anyio.fail_after(SECONDS):
            async with httpx2.AsyncClient(headers=HEADERS, trust_env=False, timeout=None, limits=limits) as client:
                return await work(client)

    try:
        return anyio.run(bounded)
    except TimeoutError:
        raise WebFailed(f"It did not answer within {SECONDS} s.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError):
        raise WebFailed("It could not be reached.") from None


async def body_of(response: httpx2.Response) -> str:
    """What lies past the cap is never read."""
    if not response.is_success:
        raise WebFailed(f"It answered with HTTP {response.status_code}.")
    if response.headers.get("content-encoding", "identity") != "identity":
        raise WebFailed("It sent a compressed reply, though asked not to.")
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) >= MAX_BYTES:
            break
    try:
        return body[:MAX_BYTES].decode(response.charset_encoding or "utf-8", "replace")
    except LookupError:
        raise WebFailed("It is in an unknown character set.") from None


async def checked_address(url: httpx2.URL) -> str:
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        raise WebFailed("Only http and https addresses with no password are fetched.")
    found = await addresses.addresses_of(url.raw_host.decode())
    if not found or not all(map(addresses.is_public, found)):
        raise WebFailed("That is not a public address.")
    return str(found[0])


def fetch(address: str) -> WebPage:
    """Each hop connects to the very address that was checked, so DNS cannot answer differently the second time."""

    async def follow(client: httpx2.AsyncClient) -> WebPage:
        url = httpx2.URL(address)
        for _ in range(MAX_REDIRECTS + 1):
            pinned = url.copy_with(host=await checked_address(url))
            host = {"Host": url.netloc.decode()}
            name = {"sni_hostname": url.raw_host.decode()}
            client.cookies.clear()
            async with client.stream("GET", pinned, headers=host, extensions=name) as response:
                if response.has_redirect_location:
                    url = url.join(response.headers["location"])
                    continue
                kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
                if response.is_success and kind not in READABLE:
                    raise WebFailed("That is not a page of text.")
                body = await body_of(response)
                return WebPage(str(url), screen(text_of(body) if "html" in kind else body))
        raise WebFailed("It redirects too many times.")

    if not settings.LORE_FETCH_URLS:
        raise WebFailed("Fetching is switched off.")
    return within_limits(follow)


def search(query: str) -> list[WebPage]:
    """SearXNG's own address comes from the server's settings, so it may be a private one."""

    async def ask(client: httpx2.AsyncClient) -> str:
        url = f"{settings.LORE_SEARXNG_URL}/search"
        async with client.stream("GET", url, params={"q": query, "format": "json"}) as response:
            return await body_of(response)

    if not settings.LORE_SEARXNG_URL:
        raise WebFailed("Searching the web is switched off.")
    try:
        results = [each for each in json.loads(within_limits(ask))["results"] if ADDRESS.fullmatch(each["url"])]
        texts = {screen(each["url"]): f"{each['title']}. {each.get('content') or ''}" for each in results}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise WebFailed("SearXNG did not answer in JSON. Add `json` to `search.formats` in its settings.") from None
    return [WebPage(url, screen(text).strip()) for url, text in list(texts.items())[:MAX_RESULTS]]
