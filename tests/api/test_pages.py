import re

from django.core.files.uploadedfile import SimpleUploadedFile

from integrations.credentials.models import ApiKey
from memory.models import Fact
from tests.api.helpers import Rest
from tests.console.helpers import browser

FORM = {
    "title": "Deploys",
    "body": "Never deploy on Fridays.",
    "type": "instruction",
    "priority": "must",
    "scope": "workspace",
}


def test_a_key_is_shown_once_and_revoked_by_its_person_or_an_operator(cast):
    mina = browser(cast.member)
    page = mina.post("/console/connect/", {"name": "CI", "granted": ["read"], "days": "30"})
    (key,) = set(re.findall(r"lore_[0-9a-f]{48}", page.text))
    assert "no-store" in page["Cache-Control"]
    assert key not in mina.get("/console/connect/").text
    revoke = {"revoke_key": ApiKey.objects.get().pk, "confirmed": 1}
    for person in (cast.colleague, cast.stranger):
        assert browser(person).post("/console/connect/", revoke).status_code == 404
    assert Rest(token=key).ok("GET /whoami")["capabilities"] == ["read"]
    browser(cast.operator).post("/console/connect/", revoke)
    assert Rest(token=key)("GET /whoami").status_code == 401
    assert browser(cast.guest).post("/console/connect/", {"name": "CI", "granted": ["write"]}).status_code == 403


def test_the_skill_downloads(cast):
    mina = browser(cast.member)
    assert ".claude/skills/lore/SKILL.md" in mina.get("/console/connect/").text
    assert mina.get("/console/connect/SKILL.md").text.startswith("---\nname: lore\ndescription: ")


def test_a_reviewer_sees_the_contradiction_then_edits_and_accepts(cast):
    remy, mina = browser(cast.reviewer), browser(cast.member)
    remy.post("/console/guidance/new/", FORM | {"accept": 1})
    url = mina.post("/console/guidance/new/", FORM | {"title": "<b>Go</b>", "body": "Deploy on Fridays."}).url
    queue = remy.get("/console/review/").text
    assert ("may contradict" in queue, "&lt;b&gt;Go" in queue, "<b>Go" in queue) == (True, True, False)
    assert browser(cast.colleague).get(url).status_code == 404
    assert mina.post(url, {"action": "accept"}).status_code == 403
    remy.post(url, FORM | {"body": "Hotfixes may go out on Fridays.", "expires_at": "2999-01-01", "accept": 1})
    assert "[must] Deploys: Hotfixes" in mina.get("/console/guidance/").text
    assert "later version" in mina.get(url).text


def test_a_member_cannot_make_an_entry_active(cast):
    page = browser(cast.member).post("/console/guidance/new/", FORM | {"accept": 1})
    assert (page.status_code, "Only a reviewer" in page.text) == (403, True)
    assert not Fact.objects.exists()


def test_a_rules_file_is_uploaded_and_a_rule_rejected(cast):
    remy = browser(cast.reviewer)
    upload = {"file": SimpleUploadedFile("AGENTS.md", b"- Use tabs."), "scope": "channel:pricing"}
    assert "Use tabs." in remy.post("/console/review/", upload, follow=True).text
    page = remy.post(f"/console/review/{Fact.objects.get().pk}/", {"action": "reject", "reason": "Spaces"}, follow=True)
    assert "Nothing waits" in page.text


def test_deciding_a_proposal_lands_on_the_one_after_it(cast):
    remy = browser(cast.reviewer)
    for title in ("First", "Second", "Third"):
        remy.post("/console/guidance/new/", FORM | {"title": title, "body": f"{title} rule."})
    second = remy.get("/console/review/?n=2").context["card"]["entry"]
    page = remy.post(f"/console/review/{second.pk}/", {"action": "accept", "n": 2}, follow=True)
    assert (second.title, page.context["card"]["entry"].title, page.context["total"]) == ("Second", "Third", 2)
    assert remy.get("/console/review/?n=3").context["card"]["entry"].title == "First"


def test_a_fact_is_promoted_and_then_flagged(cast):
    remy = browser(cast.reviewer)
    fact = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month.").facts.get()
    url = f"/console/guidance/promote/{fact.pk}/"
    assert url in remy.get("/console/guidance/?q=Pro plan").text
    assert fact.text in remy.get(url).text
    remy.post(url, FORM | {"title": "Pro price", "body": fact.text, "type": "fact"})
    cast.say(cast.general, cast.colleague, "Pro plan goes up to $49 a month.", "2026-03-24 10:00")
    queue = remy.get("/console/review/").text
    assert ("has changed since" in queue, "$49" in queue) == (True, True)
