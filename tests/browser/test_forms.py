"""Forms keep what was typed, and say what is true."""

import re
from types import SimpleNamespace

import pytest
from django.conf import settings
from playwright.sync_api import expect

from tests.scripted import ScriptedModel, capable

pytestmark = pytest.mark.browser


def fill(page, **values):
    for name, value in values.items():
        page.locator(f"#main [name={name}]").fill(value)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def told(page, words):
    expect(page.locator(".lore-messages")).to_contain_text(words)


def refused(page, words):
    expect(page.get_by_role("alert")).to_contain_text(words)


def test_a_key_outlives_a_refused_name_and_can_be_cleared(visit):
    with ScriptedModel(SimpleNamespace(LORE_MODELS=settings.LORE_MODELS)) as model:
        model.will(capable)
        page = visit("maya", "/console/models/0/")
        fill(page, name="my model", base_url=model.url, model="tiny", key="sesame")
        press(page, "Save")
        refused(page, "with no spaces")
        fill(page, name="mine")
        press(page, "Save")
        page.get_by_role("link", name="mine").click()
        press(page, "Test")
        expect(page.locator("#result")).to_contain_text("works")
        assert set(model.keys) == {"sesame"}
    page.get_by_label("Clear the stored key").check()
    press(page, "Save")
    page.get_by_role("link", name="mine").click()
    expect(page.get_by_label("API key")).to_be_visible()
    expect(page.get_by_label("Clear the stored key")).to_have_count(0)
    press(page, "Delete")
    told(page, "Deleted the endpoint mine.")
    assert page.questions == ["Delete the endpoint mine for good?"]


def test_a_header_with_no_colon_never_costs_the_stored_secret(visit, tickets):
    page = visit("tomas", "/console/integrations/0/")
    fill(page, name="tickets", url=tickets.over()["url"], headers="Authorization: sesame", tool="search")
    press(page, "Save")
    page.get_by_role("link", name="tickets").click()
    fill(page, headers="Authorization Bearer new")
    for _ in range(2):
        with page.expect_response(page.url):
            press(page, "Save")
        refused(page, "write each line as NAME: value")
    expect(page.get_by_label("Headers")).to_have_value("Authorization Bearer new")
    page.reload()
    expect(page.get_by_label("Headers")).to_have_value("Authorization: ***")


def test_a_refusal_leaves_a_group_and_a_term_as_they_were_typed(visit):
    page = visit("tomas", "/console/memory/group/add/")
    for name in ("legal", "Legal"):
        page.goto("/console/memory/group/add/")
        fill(page, name=name)
        with page.expect_response(page.url):
            press(page, "Save")
        if name == "legal":
            told(page, "was added")
    refused(page, "a name of its own")
    expect(page.get_by_label("Name")).to_have_value("Legal")
    page.goto("/console/memory/group/")
    page.get_by_role("link", name="legal").click()
    page.get_by_role("link", name="Delete").click()
    press(page, "Delete")
    told(page, "was deleted")

    for handle in ("lin", "sam"):
        fill(page := visit(handle, "/console/glossary/"), term="QBR", meaning=f"What {handle} thinks")
        press(page, "Save")
        expect(page.get_by_role("cell", name="What lin thinks")).to_be_visible()
    refused(page, "reviewer")
    expect(page.get_by_label("Meaning")).to_have_value("What sam thinks")


def test_the_accept_above_the_form_accepts_what_was_edited(visit):
    page = visit("priya", "/console/guidance/new/")
    fill(page, title="Deploys", body="Deploy on Fridays.")
    press(page, "Propose")
    told(page, "waits for a reviewer")
    fill(page, body="Never deploy on Fridays.")
    press(page, "Accept")
    expect(page.locator("article")).to_contain_text(re.compile(r"active\s+Never deploy on Fridays"))


def test_a_double_click_and_a_reload_make_one_key_which_stays_listed_when_revoked(visit):
    page = visit("sam", "/console/connect/")
    fill(page, name="CI")
    page.get_by_role("button", name="Create key").dblclick()
    expect(page.get_by_text(re.compile(r"^lore_\w+$"))).to_be_visible()
    page.reload()
    fill(page, name="CI")
    press(page, "Create key")
    refused(page, "You have a key called “CI” already")
    press(page, "Revoke")
    expect(page.get_by_role("row", name="CI")).to_contain_text("revoked")
    assert "It was never used" in page.questions[0]


def test_roles_saved_from_a_stale_page_keep_the_other_change_and_a_superuser(visit):
    pages = [visit(handle, "/console/memory/person/?q=jonas") for handle in ("maya", "tomas")]
    for page in pages:
        page.get_by_role("link", name="Jonas Weber").click()
        page.wait_for_url("**/change/**")
    for page, role in zip(pages, ("Reviewer", "Auditor"), strict=True):
        page.get_by_label(f"{role}:").check()
        press(page, "Save")
        told(page, "was changed")
    expect(page.get_by_role("row", name="Jonas Weber")).to_contain_text("auditor, reviewer")
    (page := pages[0]).goto("/console/memory/person/?q=maya")
    page.get_by_role("link", name="Maya Okafor").click()
    page.get_by_label("Superuser:").uncheck()
    press(page, "Save")
    refused(page, "the last superuser")
    page.goto("/console/audit/?person=jonas&event=roles")
    expect(page.get_by_text("Roles: reviewer → auditor, reviewer")).to_be_visible()


def test_saving_one_settings_card_leaves_the_others_and_a_paused_schedule_shows(visit):
    page = visit("maya", "/console/settings/")
    fill(page, half_life_days="200", search_breadth="2", retention_days="3650")
    page.locator("[name=part][value=decay]").click()
    told(page, "Saved: decay.")
    expect(page.get_by_label("Search breadth")).to_have_value("2")
    page.locator("[name=part][value=retention]").click()
    told(page, "Saved: retention.")
    assert "0 messages and 0 facts that you can read" in page.questions[0]
    schedule = page.locator("form").filter(has_text="Memory: start upkeep")
    schedule.get_by_label("On", exact=True).uncheck()
    schedule.get_by_role("button", name="Save").click()
    told(page, "is off")
    page.goto("/console/")
    expect(page.get_by_role("link", name="Switched off: Memory: start upkeep")).to_be_visible()


def test_an_answer_is_still_there_after_back_and_after_helpful(visit):
    page = visit("sam", "/console/ask/")
    fill(page, question="When does the office open?")
    press(page, "Ask")
    page.get_by_role("link", name="Confirm or correct").click()
    page.wait_for_url("**/change/")
    page.go_back()
    press(page, "Helpful")
    told(page, "Marked as helpful.")
    page.reload()
    expect(page.locator("#answer .lore-lead")).to_contain_text("9am")


def test_a_member_has_few_screens_in_sight_and_a_phone_has_large_targets(visit):
    page = visit("sam")
    expect(page.locator(".lore-screens > a")).to_contain_text(["Overview", "Ask", "Search", "Facts"])
    assert page.locator(".lore-screens a:visible").count() <= 9
    phone = visit("maya", viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    for path in ("memory/fact/", "connect/", "conflicts/", "settings/", "glossary/"):
        phone.goto(f"/console/{path}")
        targets = phone.locator("main :is(button, summary, select, .lore-button):visible")
        assert min(targets.evaluate_all("all => all.map(each => each.offsetHeight)")) >= 44, path


def test_a_source_opens_in_its_conversation(visit):
    page = visit("sam", "/console/ask/")
    fill(page, question="How much is the Pro plan?")
    press(page, "Ask")
    page.get_by_role("link", name="Conversation").first.click()
    expect(page.locator("#cited")).to_contain_text("raising the Pro plan to $49")
    expect(page.get_by_text("Brave, but makes sense")).to_be_visible()


def test_a_sentence_shows_its_value_first_and_the_correction_is_undone(visit):
    page = visit("priya", "/console/memory/fact/?q=free+trial")
    page.get_by_role("link", name="The free trial lasts").click()
    page.get_by_text("This is wrong").click()
    fill(page, value="We made the free trial 21 days.")
    expect(page.get_by_label("Why")).to_have_attribute("required", "")
    fill(page, reason="Too short")
    press(page, "Correct")
    told(page, "Corrected to “21 days”.")
    assert page.questions == ["Lore reads the value in your words as “21 days”. Save it so?"]
    page.keyboard.press("z")
    told(page, "is taken back")
    expect(page.locator(".lore-lead")).to_have_text("14 days")


def test_a_settled_conflict_is_reopened_and_a_rejected_value_is_disputed_again(visit):
    page = visit("priya", "/console/memory/fact/?q=office+opens")
    page.get_by_role("link", name="The office opens at 9am.").click()
    page.wait_for_url("**/change/")
    fact = page.url

    def dispute_and_lose():
        page.goto(fact)
        page.get_by_text("This is wrong").click()
        fill(page, value="8am")
        press(page, "Dispute")
        told(page, "A conflict with “9am” is open.")
        page.goto("/console/conflicts/")
        page.keyboard.press("1")
        told(page, "Settled. Kept “9am”, and gave up “8am”.")

    dispute_and_lose()
    page.get_by_role("button", name="Undo").click()
    told(page, "The conflict is open again.")
    page.keyboard.press("1")
    told(page, "Settled.")
    dispute_and_lose()
    page.goto(fact)
    page.get_by_role("row", name="Kept “9am”").first.get_by_role("button", name="Undo").click()
    told(page, "The conflict is open again.")


def test_a_forgetting_and_an_acceptance_are_undone_from_their_messages(visit):
    page = visit("tomas", "/console/memory/fact/?q=Postgres")
    page.get_by_role("link", name="We decided to use Postgres").click()
    press(page, "Forget")
    page.get_by_role("button", name="Undo Z").click()
    told(page, "is back.")
    page = visit("priya", "/console/guidance/new/")
    fill(page, title="Tabs", body="Indent with tabs.")
    press(page, "Make active now")
    page.get_by_role("button", name="Undo Z").click()
    told(page, "“Tabs” waits for review again.")
