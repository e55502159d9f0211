import re
from urllib.parse import urlencode

import httpx2
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_upload_rules_accept_one_and_read_it_with_a_new_key(visit, site, tmp_path):
    (tmp_path / "AGENTS.md").write_text("# Deploys\n- Never deploy on Fridays.\n- Deploy on Fridays before noon.\n")
    page = visit("priya", "/console/review/")
    page.get_by_label("Rules file").set_input_files(tmp_path / "AGENTS.md")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("may contradict").first).to_be_visible()
    page.keyboard.press("a")
    expect(page.get_by_text("is active.")).to_be_visible()
    page.goto("/console/connect/")
    page.get_by_role("textbox", name="Name").fill("CI")
    page.get_by_role("button", name="Create key").click()
    key = page.get_by_text(re.compile(r"^lore_\w+$")).inner_text()
    pack = httpx2.get(f"{site.url}/api/v1/pack", headers={"Authorization": f"Bearer {key}"}, timeout=60)
    assert "[must] Deploys: Never deploy on Fridays." in pack.json()["markdown"]


def test_consent_ends_at_the_apps_callback(visit, site):
    callback = f"{site.url}/healthz"
    wanted = {"redirect_uris": [callback], "client_name": "<b>Editor</b>", "token_endpoint_auth_method": "none"}
    client = httpx2.post(f"{site.url}/oauth/register", json=wanted, timeout=60).json()["client_id"]
    asked = {"response_type": "code", "client_id": client, "code_challenge": "c" * 43, "code_challenge_method": "S256"}
    page = visit("sam", f"/oauth/authorize?{urlencode(asked)}")
    expect(page.get_by_role("heading", name="<b>Editor</b>")).to_be_visible()
    expect(page.get_by_role("checkbox", name="Write.")).not_to_be_checked()
    page.get_by_role("button", name="Allow").click()
    page.wait_for_url(re.compile(r"/healthz\?code="))


def test_the_api_reference_renders_with_nothing_from_elsewhere(visit):
    expect(visit("sam", "/api/v1/docs").get_by_text("/api/v1/pack")).to_be_visible()
