"""Move files from and to Slack. The token goes only to Slack's own hosts, so redirects are followed by hand."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx2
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
MAX_REDIRECTS = 5
MAX_SECONDS = 180


def is_slack_url(url: httpx2.URL) -> bool:
    api = httpx2.URL(settings.LORE_SLACK_API_URL)
    if (url.scheme, url.netloc) == (api.scheme, api.netloc):
        return True
    return url.scheme == "https" and url.port is None and f".{url.host}".endswith(SLACK_HOSTS)


def unavailable(why: str) -> Unreadable:
    return Unreadable(Cause.UNAVAILABLE, f"could not be fetched: {why}.")


@contextmanager
def slack_response(
    method: str, address: str, headers: dict[str, str], body: bytes | None = None
) -> Iterator[httpx2.Response]:
    """A successful response, whose body has not been read yet."""
    headers = headers | {"Accept-Encoding": "identity"}  # with no compression, a cap on bytes is a cap on memory too
    try:
        with httpx2.Client(headers=headers, verify=tls(), timeout=TIMEOUT_SECONDS) as client:
            url = httpx2.URL(address)
            for _ in range(MAX_REDIRECTS):
                if not is_slack_url(url):
                    raise unavailable("it is kept outside Slack")
                with client.stream(method, url, content=body) as response:
                    if not response.has_redirect_location:
                        require_success(response)
                        yield response
                        return
                    url = url.join(response.headers["Location"])
    except httpx2.InvalidURL:
        raise unavailable("Slack gave an address that is not valid") from None
    except httpx2.HTTPError:
        raise SlackUnavailable("A file's transfer to or from Slack failed.") from None
    raise unavailable("Slack kept redirecting")


def require_success(response: httpx2.Response) -> None:
    if response.status_code == 429:
        raise RetryLater(retry_after(dict(response.headers)))
    if response.is_server_error:
        raise SlackUnavailable(f"Slack failed on a file (HTTP {response.status_code}).")
    if not response.is_success:
        raise unavailable(f"Slack answered HTTP {response.status_code}")


def file_info(slack: Slack, file_id: str) -> Json:
    """Ask Slack about a file, since an event may hold only a stub. The result is empty when the file is gone."""
    try:
        file = mapping(slack.call("files.info", file=file_id).get("file"))
    except SlackRefused as refusal:
        if refusal.code in DELETED:
            return {}
        raise unavailable(str(refusal).rstrip(".")) from None
    return {} if file.get("mode") in (GONE, "hidden_by_limit") else file


def download(slack: Slack, file: Json, name: str) -> bytes:
    url = string(file.get("url_private_download")) or string(file.get("url_private"))
    headers = {"Authorization": f"Bearer {decrypt(slack.installation.bot_token)}"}
    content = bytearray()
    deadline = time.monotonic() + MAX_SECONDS
    with slack_response("GET", url, headers) as response:
        for chunk in response.iter_raw():
            content += chunk
            require_readable(name, len(content))
            if time.monotonic() > deadline:
                raise SlackUnavailable("A file's download from Slack took too long.")
    if is_sign_in_page(file, content, response.headers.get("Content-Type", "")):
        raise unavailable("Slack sent a sign-in page. An operator should check that Lore has the scope files:read")
    return bytes(content)


def is_sign_in_page(file: Json, content: bytearray, content_type: str) -> bool:
    """When the token may not read a file, Slack sends its sign-in page and calls that a success."""
    if len(content) == file.get("size"):
        return False
    is_page = content[:200].lstrip().lower().startswith((b"<!doctype html", b"<html"))
    if is_canvas(file):
        return is_page and CANVAS_MARK not in content
    return is_page or content_type.lower().startswith("text/html")


def upload(slack: Slack, *, channel_slack_id: str, name: str, content: bytes, comment: str) -> None:
    target = slack.call("files.getUploadURLExternal", filename=name, length=len(content))
    with slack_response("POST", target["upload_url"], {"Content-Type": "application/octet-stream"}, content):
        pass
    files = [{"id": target["file_id"], "title": name}]
    slack.call("files.completeUploadExternal", files=files, channel_id=channel_slack_id, initial_comment=comment)
