"""A Lore that is set up by connecting Slack, and the forms that need a connection."""

import json
import zipfile
from types import SimpleNamespace

import pytest
from django.conf import settings
from playwright.sync_api import expect

from tests.browser.site import serving
from tests.lore_project.processes import eventually
from tests.scripted import ScriptedModel, capable
from tests.slackbot.scene import MEMBER, OPERATOR, acme

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def site(chromium):
    with serving() as site, chromium.new_context() as context:
        site.team, page = acme(site.slack), context.new_page()
        page.set_default_timeout(90_000)
        page.goto(site.setup_link)
        page.get_by_role("button", name="Start").click()
        page.get_by_text("Or connect Slack itself").click()
        page.get_by_label("App token").fill(site.team.app_token)
        page.get_by_label("Bot token").fill("xoxb-wrong")
        page.get_by_role("button", name="Connect").click()
        expect(page.get_by_role("alert")).to_contain_text("The bot token was refused")
        page.get_by_label("Bot token").fill(site.team.bot_token)  # the other token is still there
        page.get_by_role("button", name="Connect").click()
        page.get_by_label("Your name").select_option(OPERATOR)
        page.get_by_role("button", name="Continue").click()
        page.wait_for_url("**/setup/model/")
        site.cookies["opal"] = context.storage_state()
        eventually(
            lambda: site.team.sockets and site.team.posts(site.team.pricing) and site.team.posts(site.team.general)
        )
        yield site


def upload(page, tmp_path):
    message = {"type": "message", "ts": "1774366800.000300", "user": MEMBER, "text": "The Team plan is $99 a month."}
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as export:
        export.writestr("users.json", json.dumps([{"id": MEMBER, "name": "mina"}]))
        export.writestr("channels.json", json.dumps([{"id": "CPLANS", "name": "plans", "members": [MEMBER]}]))
        export.writestr("plans/2026-03-24.json", json.dumps([message]))
    page.goto("/console/sources/")
    page.get_by_label("ZIP file").set_input_files(tmp_path / "export.zip")
    page.get_by_role("button", name="Import", exact=True).click()


def test_an_export_is_readable_at_once(visit, site, tmp_path):
    site.team.channel("plans", [MEMBER])
    upload(page := visit("opal"), tmp_path)
    expect(page.get_by_text("imported", exact=True)).to_be_visible()
    page.goto("/console/search/?q=team+plan")
    expect(page.get_by_text("The Team plan is $99 a month.")).to_be_visible()


def test_a_slip_in_the_allowlist_or_a_digest_is_refused_and_kept(visit):
    page = visit("opal", "/console/slack/")
    page.get_by_label("Allowlist").fill("#pricng")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Did you mean #pricing?")
    expect(page.get_by_label("Allowlist")).to_have_value("#pricng")
    page.goto("/console/digests/")
    card = page.locator("form").filter(has_text="#pricing")
    card.get_by_label("When").select_option("daily")
    card.get_by_label("Time zone").fill("Mars/Olympus")
    card.get_by_role("button", name="Save").click()
    expect(card.get_by_role("alert")).to_be_visible()
    expect(card.get_by_label("When")).to_have_value("daily")


def test_gaps_on_two_platforms_are_two_cards(visit, site):
    for platform in ("iOS", "Android"):
        site.team.say(site.team.general, MEMBER, f"@Lore what is the minimum {platform} version?")
    page = visit("opal", "/console/gaps/")
    expect(cards := page.locator("#gaps form")).to_have_count(2)
    ios, android = (cards.filter(has_text=platform) for platform in ("iOS", "Android"))
    ios.get_by_label("Answer").fill("iOS 17")
    android.get_by_label("Answer").fill("Android 12")
    android.get_by_role("button", name="Answer").click()
    expect(cards).to_have_count(1)
    expect(ios.get_by_label("Answer")).to_have_value("iOS 17")


def test_the_first_model_is_saved_once_it_answers(visit):
    with ScriptedModel(SimpleNamespace(LORE_MODELS=settings.LORE_MODELS)) as model:
        model.will(capable)
        page = visit("opal", "/console/setup/model/")
        page.get_by_label("Model", exact=True).fill("tiny")
        page.get_by_label("API key").fill("sesame")
        page.get_by_role("button", name="Test and save").click()
        expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
        page.get_by_label("Provider").select_option("openai_compat")
        page.get_by_label("Address").fill(model.url)
        page.get_by_role("button", name="Test and save").click()
        expect(page.get_by_text("Lore now uses tiny.")).to_be_visible()
        assert set(model.keys) == {"sesame"}
        assert "for facts? The language model would use about" in page.questions[0]
        eventually(lambda: "The Team plan is $99" in model.heard)


def test_after_disconnecting_an_import_says_why_it_is_refused(visit, tmp_path):
    page = visit("opal", "/console/slack/")
    page.get_by_label("to confirm").fill("acme")
    page.get_by_role("button", name="Disconnect").click()
    expect(page.get_by_text("Remove the app in Slack too.")).to_be_visible()
    upload(page, tmp_path)
    expect(page.get_by_text("Connect it again, and then import.")).to_be_visible()
