"""From an empty home to a cited answer, with no terminal."""

import re

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from lore_project.demo.sample import write_export
from tests.browser.site import serving

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def site():
    with serving() as site:
        yield site


def test_from_an_export_to_a_cited_answer(visit, site, tmp_path):
    page = visit(None, site.setup_link)
    page.get_by_role("button", name="Start").click()
    page.get_by_label("ZIP file").set_input_files({"name": "a.zip", "mimeType": "application/zip", "buffer": b"no"})
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("The file is")
    write_export(export := tmp_path / "Sprout Slack export Mar 2026.zip", timezone.localdate())
    page.get_by_label("ZIP file").set_input_files(export)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("heading", name="Who are you in Sprout?")).to_be_visible()
    page.get_by_label("Your name").select_option(label="Sam Adeyemi (@sam)")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("term")).to_have_text(["It gains", "It reads", "It costs"])
    page.goto("/console/")
    page.get_by_role("link", name="Add a language model").click()
    page.get_by_role("link", name="Skip for now").click()
    expect(page.get_by_text("imported", exact=True)).to_be_visible(timeout=300_000)
    expect(page.get_by_text("hiring budget")).to_have_count(0)  # Sam is not in #leadership
    page.get_by_role("button", name="What did we decide about").first.click()
    expect(page.locator("#answer .lore-tag").first).to_have_text("answered")
    expect(page.get_by_role("link", name="Open in Slack").first).to_have_attribute("href", re.compile("/archives/C"))
    page.goto("/console/")
    expect(page.get_by_text("First steps")).to_have_count(0)
    assert page.request.get(site.setup_link).status == page.request.get("/console/setup/person/").status == 404

    page.goto("/console/slack/")
    expect(page.get_by_text("is then hidden, even from its members")).to_be_visible()
