import pytest
from playwright.sync_api import expect

from tests.tickets import TOKEN

pytestmark = pytest.mark.browser


def test_add_an_integration_and_approve_an_action(visit, tickets):
    operator = visit("tomas", "/console/integrations/")
    operator.get_by_role("link", name="Add an integration").click()
    expect(operator.get_by_label("Command")).to_be_hidden()
    for label, value in {
        "Name": "releases",
        "URL": tickets.over()["url"],
        "Headers": f"Authorization: {TOKEN}",
    }.items():
        operator.get_by_label(label).fill(value)
    operator.get_by_role("button", name="Test").click()
    expect(operator.locator("#result")).to_contain_text("deploy(query, replicas?)")
    operator.get_by_label("Tool", exact=True).fill("deploy")
    operator.get_by_role("button", name="Save").click()
    expect(operator.get_by_role("row", name="releases")).to_contain_text("After approval")
    operator.goto("/console/")

    asker = visit("sam", "/console/ask/")
    asker.get_by_label("Question").fill("Deploy billing to production")
    asker.keyboard.press("Enter")
    asker.get_by_role("link", name="Open the approval").click()
    expect(asker.get_by_role("button", name="Withdraw")).to_be_visible()
    expect(asker.get_by_role("button", name="Approve")).to_have_count(0)

    operator.get_by_role("link", name="Approvals 1 waiting").click()  # the count arrives by a live update
    expect(operator.get_by_role("definition")).to_have_text("Deploy billing to production")
    assert tickets.calls == []
    operator.get_by_role("button", name="Approve").click()
    for page in (operator, asker):
        expect(page.get_by_role("status")).to_contain_text("and done")
    assert tickets.made("deploy") == [("Deploy billing to production", 1)]
