import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx2
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from integrations.credentials.models import ApiKey
from lore_project.serving.schedules import create_missing_schedules
from memory.models import Fact
from tests.api.helpers import QUESTION, Rest, events_of, key_for
from tests.console.helpers import browser
from tests.helpers import tables_holding
from tests.scripted import Fails, ScriptedModel, capable

RULE = {"title": "Deploys", "body": "Never deploy on Fridays.", "priority": "must", "tags": ["release"]}


def test_a_facts_whole_life(cast):
    mina, bo, remy = Rest(cast.member), Rest(cast.colleague), Rest(cast.reviewer)
    first = mina.ok("POST /facts", {"text": "The Pro plan is $29 a month."})["id"]
    assert bo.ok(f"POST /facts/{first}/confirm")["strength"] > 0.7
    assert bo(f"POST /facts/{first}/correct", {"value": "$39", "reason": "Raised"}).status_code == 403
    second = mina.ok(f"POST /facts/{first}/correct", {"value": "$39", "reason": "Raised"})["id"]
    assert [each["status"] for each in bo.ok(f"GET /facts/{first}")["timeline"]] == ["superseded", "current"]
    assert bo.ok("GET /changes")["items"][0]["was"][0].startswith("$29")
    rival = bo.ok(f"POST /facts/{second}/dispute", {"value": "$45"})["id"]
    assert [each["later"]["id"] for each in bo.ok("GET /conflicts")["items"]] == [rival]
    remy.ok("POST /conflicts/settle", {"earlier_id": second, "later_id": rival, "keep": "later"})
    assert bo.ok("POST /ask", {"question": QUESTION})["headline"].startswith("$45")
    bo.ok(f"POST /facts/{rival}/forget")
    assert [each["id"] for each in remy.ok("GET /forgotten-facts")["items"]] == [rival]
    remy.ok(f"POST /facts/{rival}/restore")
    bo.ok(f"DELETE /facts/{rival}")
    assert tables_holding("$45") == []
    events = Rest(cast.auditor).ok("GET /audit?event=fact.")["items"]
    assert (events[0]["event"], {each["door"] for each in events}) == ("fact.erased", {"rest"})


def test_an_entrys_whole_life(cast):
    mina, remy = Rest(cast.member, "propose"), Rest(cast.reviewer)
    proposal = mina.ok("POST /entries", RULE)
    assert [each["id"] for each in remy.ok("GET /review")["items"]] == [proposal["id"]]
    active = remy.ok(f"PATCH /entries/{proposal['id']}", {"body": "Never deploy after noon.", "status": "active"})
    assert (active["status"], active["tags"], active["author"]) == ("active", ["release"], "Mina Park")
    assert mina.ok(f"GET /guidance/{proposal['id']}")["successor"]["id"] == active["id"]
    pack = mina("GET /pack")
    assert "after noon" in pack.json()["markdown"]
    assert mina("GET /pack", **{"If-None-Match": pack["ETag"]}).status_code == 304
    assert remy.ok(f"POST /entries/{active['id']}/retire")["status"] == "retired"
    assert "after noon" not in mina.ok("GET /pack", **{"If-None-Match": pack["ETag"]})["markdown"]
    upload = mina.ok("POST /rules-files", {"file": SimpleUploadedFile("CLAUDE.md", b"- Use tabs.\n- Write tests.")})
    assert [each["body"] for each in upload["items"]] == ["Use tabs.", "Write tests."]
    rejected = remy.ok(f"POST /entries/{upload['items'][0]['id']}/reject", {"reason": "Spaces"})
    assert mina.ok("GET /entries?status=rejected")["items"] == [rejected]


def test_a_document_is_added_searched_and_erased(cast):
    mina, bo = Rest(cast.member), Rest(cast.colleague)
    memo = mina.ok("POST /documents", {"file": SimpleUploadedFile("memo.md", b"Heron ships in May.")})
    assert bo.ok("GET /search?q=Heron")["results"][0]["document"] == "memo.md"
    assert [each(f"DELETE /documents/{memo['id']}").status_code for each in (bo, mina)] == [403, 204]
    assert tables_holding("Heron") == []
    refusal = mina("POST /documents", {"file": SimpleUploadedFile("photo.png", b"x")})
    assert (refusal.status_code, "photo.png" in refusal.text) == (400, True)


def test_only_a_reviewers_write_key_makes_an_active_entry(cast):
    direct = RULE | {"status": "active"}
    assert Rest(cast.member)("POST /entries", direct).status_code == 403
    assert Rest(cast.reviewer, "propose")("POST /entries", direct).status_code == 403
    assert not Fact.objects.exists()
    assert Rest(cast.reviewer).ok("POST /entries", direct)["status"] == "active"


def test_pages_cover_a_list_once(cast):
    rest = Rest(cast.member)
    ids = {rest.ok("POST /entries", RULE | {"title": f"Rule {number}"})["id"] for number in range(5)}
    pages = [rest.ok(f"GET /entries?status=pending_review&limit=2&offset={offset}") for offset in (0, 2, 4)]
    assert [page["next_offset"] for page in pages] == [2, 4, None]
    assert sorted(each["id"] for page in pages for each in page["items"]) == sorted(ids)


def test_retries_with_one_idempotency_key_create_one_entry(site, cast):
    headers = {"Authorization": f"Bearer {key_for(cast.reviewer)}", "Idempotency-Key": "one"}

    def post(body):
        return httpx2.post(f"{site}/api/v1/entries", json=body | {"status": "active"}, headers=headers, timeout=60)

    with ThreadPoolExecutor(3) as pool:
        assert {each.json()["id"] for each in pool.map(post, [RULE] * 3)} == {str(Fact.objects.get().pk)}
    assert post(RULE | {"title": "Other"}).status_code == 409


@pytest.mark.parametrize(
    ("route", "body", "status", "words"),
    [
        ("GET /nothing", None, 404, "no such route"),
        ("PUT /pack", None, 405, "GET"),
        ("GET /facts?limit=201", None, 400, "limit"),
        ("GET /guidance?q=x&limit=51", None, 400, "1 to 50"),
        ("GET /changes?since=whenever", None, 400, "whenever"),
        ("POST /facts", {"text": "x", "scopes": "personal"}, 400, "scopes"),
        ("POST /facts", {"text": "x" * 4001}, 400, "4,000"),
        ("POST /facts", {"text": "x" * 300_000}, 413, "256 kB"),
        ("POST /entries", RULE | {"expires_at": "2020-01-01T00:00:00Z"}, 400, "future"),
        ("POST /ask/stream", {"question": " "}, 400, "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_error_has_one_shape(cast, route, body, status, words):
    response = Rest(cast.member)(route, body)
    assert (response.status_code, set(response.json()["error"])) == (status, {"code", "message"})
    assert words in response.json()["error"]["message"]


def test_a_nul_or_a_lone_surrogate_is_cleaned(cast):
    rest = Rest(cast.member)
    assert rest.ok("POST /entries", RULE | {"body": "Be\x00 kind\ud800."})["body"] == "Be kind."
    assert rest.ok("GET /search?q=kind%00")["results"] == []


def test_each_key_has_a_rate_limit(cast, settings):
    settings.LORE_REQUESTS_PER_MINUTE = 2
    rest = Rest(cast.member)
    assert [rest("GET /whoami").status_code for _ in range(3)] == [200, 200, 429]
    assert 0 < int(rest("GET /whoami")["Retry-After"]) <= 60
    assert Rest(cast.member)("GET /whoami").status_code == 200


def test_a_cookie_needs_a_csrf_token_to_write(cast):
    rest = Rest()
    rest.client.cookies = browser(cast.member).cookies
    assert rest.ok("GET /whoami")["name"] == "Mina Park"
    assert rest("POST /entries", RULE).status_code == 403
    assert rest("GET /whoami", Authorization="Bearer wrong").status_code == 401
    rest.ok("POST /entries", RULE, **{"X-CSRFToken": rest.client.cookies["lore_csrf"].value})


def test_a_key_is_stored_hashed_and_stops_when_it_expires_or_its_person_goes(cast):
    key = key_for(cast.member, days=1)
    assert tables_holding(key.removeprefix("lore_")) == []
    Rest(token=key).ok("GET /whoami")
    assert ApiKey.objects.get().last_used_at
    ApiKey.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Rest(token=key)("GET /whoami").status_code == 401
    rest = Rest(cast.colleague)
    cast.workspace.people.update(is_guest=True)
    assert rest.ok("GET /whoami")["capabilities"] == ["read", "propose"]
    cast.workspace.people.update(is_active=False)
    assert rest("GET /whoami").status_code == 401


def test_the_docs_page_loads_nothing_from_elsewhere(db):
    page = Client().get("/api/v1/docs").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert any("swagger-ui-bundle" in each for each in assets)
    assert all(each.startswith("/static/") and Client().get(each).status_code == 200 for each in assets)


def test_a_runs_trace_streams_before_its_answer(site, cast, prices):
    headers = {"Authorization": f"Bearer {key_for(cast.member, 'read')}"}
    with httpx2.stream(
        "POST", f"{site}/api/v1/ask/stream", json={"question": QUESTION}, headers=headers, timeout=60
    ) as response:
        *steps, (last, answer) = events_of(response.iter_lines())
    assert (last, answer["headline"][:3]) == ("answer", "$49")
    assert steps
    assert steps == [("step", each) for each in Rest(cast.member).ok(f"GET /runs/{answer['run_id']}")["steps"]]


def test_the_feed_sends_new_changes_until_the_key_is_revoked(site, cast, prices, monkeypatch):
    monkeypatch.setattr("memory.api.changes.POLL_SECONDS", 0.05)
    headers = {"Authorization": f"Bearer {key_for(cast.member, 'read')}"}
    with httpx2.stream("GET", f"{site}/api/v1/changes/stream", headers=headers, timeout=60) as response:
        events = events_of(response.iter_lines())
        assert next(events)[0] == "ready"
        cast.say(cast.exec, cast.chief, "Pro plan goes up to $99 a month.", "2026-04-20 10:00")
        cast.say(cast.general, cast.colleague, "Pro plan goes up to $59 a month.", "2026-05-20 10:00")
        name, change = next(events)
        assert (name, change["value"][:3], change["was"][0][:3]) == ("change", "$59", "$49")
        ApiKey.objects.update(revoked_at=timezone.now())
        assert [(name, data["error"]["code"]) for name, data in events] == [("error", "not_signed_in")]


def test_a_model_endpoints_whole_life_never_shows_its_key(cast, settings):
    admin, operator = Rest(cast.superuser), Rest(cast.operator)
    with ScriptedModel(settings) as model:
        model.will(capable)
        wanted = {"name": "local", "base_url": model.url, "model": "tiny", "api_key": "swordfish"}
        created = admin.ok("POST /models", wanted, **{"Idempotency-Key": "a"})
        assert admin.ok("POST /models", wanted, **{"Idempotency-Key": "a"}) == created
        path, kept = f"/models/{created['id']}", wanted | {"api_key": created["api_key"]}
        assert admin.ok(f"PUT {path}", kept | {"model": "small"})["model"] == "small"
        assert admin(f"PUT {path}", kept | {"base_url": f"{model.url}/other"}).status_code == 400
        assert operator.ok(f"POST {path}/test")["output"].startswith("small answered")
        model.will(Fails(401))
        assert operator.ok(f"POST {path}/test")["ok"] is False
        assert (set(model.keys), tables_holding("swordfish")) == ({"swordfish"}, [])
        assert "swordfish" not in operator("GET /models").text
        assert Rest(cast.stranger)(f"GET {path}").status_code == 404
        assert [admin(f"DELETE {path}").status_code for _ in range(2)] == [204, 404]


def test_a_schedule_is_retimed(cast):
    create_missing_schedules()
    changed = Rest(cast.superuser).ok("PUT /settings/schedules/memory.start_upkeep", {"seconds": 90, "enabled": False})
    assert changed == {"name": "memory.start_upkeep", "seconds": 90, "enabled": False}
    assert changed in Rest(cast.operator).ok("GET /settings/schedules")["items"]
