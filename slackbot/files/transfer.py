"""Move files from and to Slack. The token goes only to Slack's own hosts, so redirects are followed by hand."""

import time
from http.client import HTTPException, HTTPResponse
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

from django.conf import settings

from integrations.secrets import decrypt
from memory.documents.errors import Cause, Unreadable
from memory.documents.parser import require_readable
from memory.work.jobs import RetryLater
from slackbot.client import TIMEOUT_SECONDS, Slack, SlackRefused, SlackUnavailable, retry_after, tls
from slackbot.markup import Json, is_canvas, mapping, string
from slackbot.sync.files import GONE

SLACK_HOSTS = (".slack.com", ".slack-files.com", ".slack-edge.com", ".slack-gov.com")
DELETED = ("file_not_found", "file_deleted")
CANVAS_MARK = b"quip-canvas-content"
MOST_REDIRECTS = 5
MOST_SECONDS = 180
BLOCK = 1 << 16


class NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: object, **options: object) -> None:
        return None


def is_slacks(url: str) -> bool:
    parts, api = urlsplit(url), urlsplit(settings.LORE_SLACK_API_URL)
    is_api_host = (parts.scheme, parts.netloc) == (api.scheme, api.netloc)
    return is_api_host or (parts.scheme == "https" and f".{parts.netloc.lower()}".endswith(SLACK_HOSTS))


def refused(why: str) -> Unreadable:
    return Unreadable(Cause.UNAVAILABLE, f"could not be fetched: {why}.")


def opened(url: str, headers: dict[str, str], body: bytes | None = None) -> HTTPResponse:
    for _ in range(MOST_REDIRECTS):
        if not is_slacks(url):
            raise refused("it is kept outside Slack")
        try:
            opener = build_opener(NoRedirects, HTTPSHandler(context=tls()))
            response: HTTPResponse = opener.open(Request(url, body, headers), timeout=TIMEOUT_SECONDS)
            return response
        except HTTPError as error:
            error.close()
            if error.code == 429:
                raise RetryLater(retry_after(dict(error.headers))) from None
            if error.code >= 500:
                raise SlackUnavailable(f"Slack failed on a file (HTTP {error.code}).") from None
            if "Location" not in error.headers:
                raise refused(f"Slack answered HTTP {error.code}") from None
            url = urljoin(url, error.headers["Location"])
        except (OSError, HTTPException):
            raise SlackUnavailable("Slack cannot be reached to move a file.") from None
    raise refused("Slack kept redirecting")


def described(slack: Slack, file_id: str) -> Json:
    """Events may hold only a stub. Empty when the file is gone."""
    try:
        file = mapping(slack.call("files.info", file=file_id).get("file"))
    except SlackRefused as refusal:
        if refusal.code in DELETED:
            return {}
        raise refused(str(refusal).rstrip(".")) from None
    return {} if file.get("mode") in (GONE, "hidden_by_limit") else file


def download(slack: Slack, file: Json, name: str) -> bytes:
    url = string(file.get("url_private_download")) or string(file.get("url_private"))
    content, deadline = bytearray(), time.monotonic() + MOST_SECONDS
    with opened(url, {"Authorization": f"Bearer {decrypt(slack.installation.bot_token)}"}) as response:
        try:
            while block := response.read1(BLOCK):
                content += block
                require_readable(name, len(content))
                if time.monotonic() > deadline:
                    raise TimeoutError
            if response.length:
                raise ConnectionError
        except (OSError, HTTPException):
            raise SlackUnavailable("A file's download from Slack broke off.") from None
        # With a token that may not read the file, Slack sends its sign-in page, and calls that a success.
        is_page = bytes(content[:200]).lstrip().lower().startswith((b"<!doctype html", b"<html"))
        is_the_file = len(content) == file.get("size") or (is_canvas(file) and (CANVAS_MARK in content or not is_page))
        if (is_page or response.headers.get_content_type() == "text/html") and not is_the_file:
            raise refused("Slack sent a sign-in page. An operator should check that Lore has the scope files:read")
    return bytes(content)


def upload(slack: Slack, *, channel_slack_id: str, name: str, content: bytes, comment: str) -> None:
    place = slack.call("files.getUploadURLExternal", filename=name, length=len(content))
    opened(place["upload_url"], {"Content-Type": "application/octet-stream"}, content).close()
    files = [{"id": place["file_id"], "title": name}]
    slack.call("files.completeUploadExternal", files=files, channel_id=channel_slack_id, initial_comment=comment)
