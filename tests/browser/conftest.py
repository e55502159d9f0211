"""One Lore, run by `runlore` on the sample workspace, and a real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import running_chromium
from tests.browser.site import serving


@pytest.fixture(scope="module")
def site():
    with serving() as site:
        site.links = json.loads(site.shell("from tests.browser.people import prepare; prepare()"))
        yield site


@pytest.fixture(scope="module")
def chromium():
    expect.set_options(timeout=90_000)
    with running_chromium() as browser:
        yield browser


def is_fault(line):
    """The browser logs a form's refusal as an error too."""
    return line.type == "error" and not re.search(r"status of 40[039]", line.text)


@pytest.fixture
def visit(site, chromium):
    """Open a page as someone. The test fails on a script error, a refused or foreign resource, or an alert.

    It agrees to every confirmation, and keeps what was asked in `page.questions`.
    """
    faults, contexts = [], []

    def open_page(handle, path="/console/", **options):
        contexts.append(
            context := chromium.new_context(base_url=site.url, storage_state=site.cookies.get(handle), **options)
        )
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
        page.on("console", lambda line: is_fault(line) and faults.append(f"{page.url}: {line.text}"))
        page.on("request", lambda request: request.url.startswith(site.url) or faults.append(request.url))
        page.questions = []
        page.on(
            "dialog", lambda dialog: (page.questions if dialog.type == "confirm" else faults).append(dialog.message)
        )
        page.on("dialog", lambda dialog: dialog.accept())
        if handle and handle not in site.cookies:
            page.goto(site.links[handle])
            page.get_by_role("button", name="Continue as").click()
            page.wait_for_url("/console/")
            site.cookies[handle] = context.storage_state()
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
