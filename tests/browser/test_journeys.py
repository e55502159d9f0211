import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.helpers import lore

pytestmark = pytest.mark.browser
PHONE = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}


def screen_links(page):
    return page.locator(".lore-screens a").evaluate_all("links => links.map(link => link.pathname)")


@pytest.mark.parametrize("handle", ["sam", "priya", "lin", "tomas", "maya"])
def test_every_screen_opens_for_each_role(visit, handle):
    page = visit(handle)
    expect(page.locator(".lore-screens")).to_be_visible()
    for path in screen_links(page):
        assert page.goto(path).status == 200, path
        expect(page.locator(".lore-screens [aria-current]")).to_have_attribute("href", path)


def test_every_screen_fits_a_phone(visit):
    page = visit("maya", **PHONE)
    forms = ["memory/person/1/change", "memory/fact/add", "guidance/new", "agents/0", "models/0", "integrations/0"]
    for path in [*screen_links(page), *(f"/console/{form}/" for form in forms)]:
        assert page.goto(path).status == 200, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
    expect(page.locator(".lore-screens")).to_be_hidden()
    page.locator("#main").get_by_role("button", name="Show or hide the screens").press("Enter")
    expect(page.locator(".lore-screens")).to_be_visible()


@pytest.mark.parametrize("path", ["search/?q=mascot", "memory/fact/?q=mascot", "conflicts/", "audit/", ""])
def test_markup_in_a_message_stays_text(visit, path):
    page = visit("maya", f"/console/{path}")
    expect(page.get_by_text("<img src=x onerror=alert(1)>").first).to_be_visible()
    assert page.locator("main img, main script").count() == 0


def test_upload_an_export_and_ask(visit, tmp_path):
    message = {"type": "message", "ts": "1774366800.000300", "user": "UOLGA", "text": "The Team plan is $99 a month."}
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as export:
        export.writestr("users.json", json.dumps([{"id": "UOLGA", "name": "olga", "real_name": "Olga Berg"}]))
        export.writestr("channels.json", json.dumps([{"id": "CPLANS", "name": "plans", "members": ["UOLGA"]}]))
        export.writestr("plans/2026-03-24.json", json.dumps([message]))
    page = visit("olga")
    page.get_by_role("link", name="Import a Slack export").click()
    page.get_by_label("ZIP file").set_input_files(tmp_path / "export.zip")
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="Ask a question").click()  # it appears by a live update from the worker
    expect(page.get_by_label("Question", exact=True)).to_be_visible()
    frames = []
    # The listener is in place before the socket opens, or its first frame could be missed.
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(json.loads(frame))))
    page.reload()
    for _ in range(900):
        if frames:
            break
        page.wait_for_timeout(100)
    page.get_by_label("Question", exact=True).fill("How much is the Team plan?")
    page.keyboard.press("Enter")
    expect(page.locator("#answer .lore-lead")).to_contain_text("$99")
    assert "CPLANS/p1774366800000300" in page.get_by_role("link", name="Open in Slack").first.get_attribute("href")
    assert any("step" in frame for frame in frames)


def test_correct_a_fact(visit):
    page = visit("priya", "/console/memory/fact/")
    page.get_by_role("link", name="The office opens at 9am.").click()
    page.get_by_text("This is wrong").click()
    page.get_by_label("What is right").fill("10am")
    page.get_by_label("Why").fill("Winter hours")
    page.get_by_role("button", name="Correct").click()
    expect(page.locator(".lore-timeline > li")).to_contain_text(["Winter hours", "superseded"])


def test_a_conflict_arrives_live_and_is_settled_with_one_key(visit, site):
    page = visit("priya", "/console/conflicts/")
    badge = page.locator("[data-waiting='/console/conflicts/']")
    before = int(badge.inner_text())
    dispute = """
from memory.access import Actor, Door
from memory.facts.remember import fact_dispute, fact_remember
from memory.models import Person
sam, lin = (Actor.of(Person.objects.get(handle=handle), Door.CLI) for handle in ("sam", "lin"))
fact_dispute(actor=lin, fact_id=fact_remember(actor=sam, text="The door code is 1234.").fact.pk, value="4321")
"""
    lore(site.home, "shell", "-c", dispute)
    expect(badge).to_have_text(str(before + 1), timeout=15_000)  # sooner than the socket would look by itself
    page.reload()
    expect(page.locator(".lore-lead")).to_contain_text(["1234", "4321"])
    page.keyboard.press("2")
    expect(page.get_by_text("Settled.")).to_be_visible()
    expect(page.get_by_text(f"1 of {before}")).to_be_visible()


def test_add_a_group_with_the_autocomplete(visit):
    page = visit("tomas", "/console/memory/group/add/")
    page.get_by_label("Name").fill("gardeners")
    page.locator(".select2-search__field").press_sequentially("Lin")
    page.locator(".select2-results").get_by_text("Lin Zhao").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("row", name="gardeners")).to_contain_text("Lin Zhao")
