import json
import re

import pytest
from playwright.sync_api import expect

from tests.harness.office import FACTS
from tests.helpers import lore

pytestmark = pytest.mark.browser
MARKUP = "Who is <img src=x onerror=alert(1)>?"
# The sample has other values for these two, so they would be disputed.
CASES = [each for each in FACTS if not re.search("free trial|rate limit", each[0])]
REMEMBER = f"""
from memory.access import Actor, Door
from memory.facts.remember import fact_remember
from memory.models import Person
for text, _, _ in {CASES!r}:
    fact_remember(actor=Actor.of(Person.objects.get(handle="olga"), Door.CLI), text=text)
"""


def run_suite(page):
    page.goto("/console/evals/")
    page.get_by_role("button", name="Run now").click()
    expect(page.get_by_role("cell", name=re.compile(r"\d+% \d+ of 11"))).to_be_visible(timeout=300_000)


def test_from_a_new_suite_to_a_proposal_and_its_rollback(visit, site, tmp_path):
    lore(site.home, "shell", "-c", REMEMBER)
    file = tmp_path / "cases.jsonl"
    file.write_text("\n".join(json.dumps({"question": question, "expected": value}) for _, question, value in CASES))
    page = visit("olga", "/console/evals/")
    page.get_by_label("New suite").fill("office")
    page.get_by_role("button", name="Create").click()
    page.get_by_label("JSON Lines file").set_input_files(file)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Read 10 cases.")).to_be_visible()
    page.get_by_role("textbox", name="Question").fill(MARKUP)
    page.get_by_label("Expected value").fill("Nobody")
    page.get_by_role("button", name="Add case").click()
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    run_suite(page)
    expect(page.locator("article").filter(has_text=MARKUP)).to_contain_text("Nobody")

    page.goto("/console/settings/")
    page.get_by_label("Answer threshold").fill("20")
    page.locator("[name=part][value=answers]").click()
    expect(page.get_by_text("Saved: answers.")).to_be_visible()
    run_suite(page)
    page.goto("/console/evals/")
    page.get_by_role("group", name="Passed").locator("circle").last.click()
    expect(page.get_by_role("link", name="11 failed")).to_be_visible()

    page.goto("/console/harness/")
    expect(page.locator(".lore-lead")).to_have_text("Answer threshold", timeout=300_000)  # it arrives with no reload
    expect(page.get_by_text("clearly better")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("The change is in force.")).to_be_visible()
    page.get_by_role("button", name="Roll back").click()
    expect(page.get_by_role("row", name="Answer threshold 20")).to_contain_text("rolled back")


def test_rate_an_answer_and_find_it_in_the_track_record(visit):
    page = visit("tomas", "/console/ask/")
    page.get_by_label("Question").fill("When does the office open?")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Not helpful").click()
    expect(page.get_by_text("Marked as not helpful.")).to_be_visible()
    page.get_by_text("How Lore answered").click()
    page.get_by_role("link", name="Its route, time, cost and score").click()
    expect(page.get_by_role("heading", name="Score: 2.0 of 10")).to_be_visible()
    page.goto("/console/harness/")
    expect(page.get_by_role("row", name="simple")).to_contain_text("1 rated")
