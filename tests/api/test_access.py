"""The cast against every route and every tool. A new one fails here until it is given a row."""

import asyncio
import re
from types import SimpleNamespace
from uuid import uuid4

import pytest
from asgiref.sync import async_to_sync
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from lore_project.mcp.server import build_server
from lore_project.rest import api
from memory.documents.services import document_add
from memory.facts.lifecycle import fact_forget
from memory.facts.remember import fact_dispute, fact_remember
from memory.guidance.drafts import EntryDraft
from memory.guidance.entries import entry_accept, entry_propose
from memory.models.scoped import Scope
from research.respond import respond
from slackbot.models import Reminder
from tests.api.helpers import Rest, call_tools, key_for
from tests.cast import actor

SECRET = "Heron"
ASKED = {"question": "How much does the new plan cost a month?"}
ENTRY = {"title": "Rule", "body": "Be kind.", "scope": "channel:<channel>"}
MODEL = {"name": "local", "provider": "fake", "model": "tiny"}
AGENT, TEAM = {"name": "aide", "prompt": "Help."}, {"name": "pair", "member_ids": [10**9]}
INTEGRATION = {"name": "tickets", "url": "http://tickets.invalid/mcp", "tool": "search"}
SHOWS, QUIET = True, False

# Route: (what the credential or the person must hold, a request aimed at #exec, whether an insider is shown the secret)
ROUTES = {
    "GET /whoami": ("read", None, QUIET),
    "GET /pack": ("read", None, SHOWS),
    "GET /search?q=plan in:<channel>": ("read", None, SHOWS),
    "GET /guidance?q=plan": ("read", None, SHOWS),
    "GET /guidance/<entry>": ("read", None, SHOWS),
    "POST /ask": ("read", ASKED, SHOWS),
    "POST /ask/stream": ("read", ASKED, SHOWS),
    "GET /runs": ("read", None, SHOWS),
    "GET /runs/<run>": ("read", None, SHOWS),
    "PUT /runs/<run>/rating": ("write", {"helpful": True}, QUIET),
    "POST /runs/<run>/correct": ("write", {"value": "$5", "reason": "A slip"}, SHOWS),
    "GET /runs/<run>/judgement": ("read", None, QUIET),
    "GET /track-record": ("read operator", None, QUIET),
    "GET /judge": ("read operator", None, QUIET),
    "PUT /judge": ("write operator", {"endpoint": ""}, QUIET),
    "GET /suites": ("read operator", None, QUIET),
    "POST /suites": ("write operator", {"name": "prices"}, QUIET),
    "DELETE /suites/<none>": ("write operator", None, QUIET),
    "GET /suites/<none>/cases": ("read operator", None, QUIET),
    "POST /suites/<none>/cases": ("write operator", ASKED, QUIET),
    "POST /suites/<none>/files": ("write operator", {"file": "{}"}, QUIET),
    "DELETE /cases/<none>": ("write operator", None, QUIET),
    "GET /suites/<none>/evaluations": ("read operator", None, QUIET),
    "POST /suites/<none>/evaluations": ("write operator", {}, QUIET),
    "GET /evaluations/<none>": ("read operator", None, QUIET),
    "GET /evaluations/<none>/results": ("read operator", None, QUIET),
    "GET /findings": ("read operator", None, QUIET),
    "POST /findings": ("write operator", None, QUIET),
    "GET /proposals": ("read operator", None, QUIET),
    "GET /proposals/<none>": ("read operator", None, QUIET),
    "POST /proposals/<none>/accept": ("write operator", None, QUIET),
    "POST /proposals/<none>/reject": ("write operator", None, QUIET),
    "POST /proposals/<none>/roll-back": ("write operator", None, QUIET),
    "GET /facts?status=all": ("read", None, SHOWS),
    "POST /facts": ("write", {"text": "Lunch is at noon.", "scope": "channel:<channel>"}, QUIET),
    "GET /forgotten-facts": ("read", None, SHOWS),
    "GET /facts/<fact>": ("read", None, SHOWS),
    "DELETE /messages/<channel_ref>/<ts>": ("write", None, QUIET),
    "DELETE /facts/<fact>": ("write", None, QUIET),
    "POST /facts/<fact>/confirm": ("write", None, SHOWS),
    "POST /facts/<fact>/correct": ("write", {"value": "$5", "reason": "A slip"}, QUIET),
    "POST /facts/<fact>/dispute": ("write", {"value": "$5"}, QUIET),
    "POST /facts/<fact>/dismiss": ("write", None, QUIET),
    "DELETE /facts/<fact>/dismiss": ("write", None, SHOWS),
    "POST /facts/<fact>/done": ("write", None, QUIET),
    "POST /facts/<fact>/forget": ("write", None, QUIET),
    "POST /facts/<forgotten>/restore": ("write", None, SHOWS),
    "POST /facts/<rival>/unlink": ("write", {"earlier_id": "<fact>"}, QUIET),
    "POST /facts/<fact>/promote": ("write", None, SHOWS),
    "GET /conflicts": ("read", None, SHOWS),
    "POST /conflicts/settle": ("write", {"earlier_id": "<fact>", "later_id": "<rival>", "keep": "earlier"}, SHOWS),
    "GET /entries": ("read", None, SHOWS),
    "POST /entries": ("propose", ENTRY, QUIET),
    "POST /rules-files": ("propose", {"file": "- Be kind.", "scope": "channel:<channel>"}, QUIET),
    "GET /review": ("read", None, SHOWS),
    "GET /entries/<proposal>": ("read", None, SHOWS),
    "PATCH /entries/<entry>": ("propose", {"priority": "must"}, SHOWS),
    "DELETE /entries/<entry>": ("write", None, QUIET),
    "GET /entries/<proposal>/lookalikes": ("read", None, SHOWS),
    "POST /entries/<proposal>/accept": ("write", None, SHOWS),
    "POST /entries/<proposal>/reject": ("write", None, SHOWS),
    "POST /entries/<entry>/retire": ("write", None, SHOWS),
    "POST /entries/<entry>/restore": ("write", None, SHOWS),
    "GET /changes?since=2020-01-01": ("read", None, SHOWS),
    "GET /facts/<rival>/actions": ("read", None, QUIET),
    "POST /undo": ("write", {"action_id": "forgetting:<forgotten>"}, QUIET),
    "GET /decisions": ("read", None, SHOWS),
    "GET /decisions/markdown": ("read", None, SHOWS),
    "GET /changes/stream": ("read", None, SHOWS),
    "GET /documents": ("read", None, SHOWS),
    "POST /documents": ("write", {"file": "Lunch is at noon.", "channel": "<channel>"}, QUIET),
    "GET /documents/<document>": ("read", None, SHOWS),
    "GET /documents/<document>/passages": ("read", None, SHOWS),
    "DELETE /documents/<document>": ("write", None, QUIET),
    "GET /reminders": ("read", None, SHOWS),
    "POST /reminders": ("write", {"text": "tomorrow", "scope": "channel:<channel>"}, QUIET),
    "GET /reminders/<reminder>": ("read", None, SHOWS),
    "PATCH /reminders/<reminder>": ("write", {"when": "tomorrow"}, SHOWS),
    "DELETE /reminders/<reminder>": ("write", None, QUIET),
    "GET /conversation?ref=<fact>": ("read", None, SHOWS),
    "GET /history?channel=<channel>": ("read", None, SHOWS),
    "GET /audit": ("read auditor", None, QUIET),
    "GET /settings": ("read operator", None, QUIET),
    "PATCH /settings": ("write operator", {"research": False}, QUIET),
    "GET /settings/usage": ("read operator", None, QUIET),
    "GET /settings/schedules": ("read operator", None, QUIET),
    "PUT /settings/schedules/<schedule>": ("write superuser", {"seconds": 60, "enabled": True}, QUIET),
    "GET /models": ("read operator", None, QUIET),
    "POST /models": ("write superuser", MODEL, QUIET),
    "GET /models/<model>": ("read operator", None, QUIET),
    "PUT /models/<model>": ("write superuser", MODEL, QUIET),
    "DELETE /models/<model>": ("write superuser", None, QUIET),
    "POST /models/<model>/test": ("write operator", None, QUIET),
    "GET /approvals": ("read", None, SHOWS),
    "GET /approvals/<approval>": ("read", None, SHOWS),
    "POST /approvals/<approval>/approve": ("write", None, QUIET),
    "POST /approvals/<approval>/reject": ("write", None, SHOWS),
    "GET /approvers": ("read operator", None, QUIET),
    "PUT /approvers": ("write operator", {"channel_id": "<channel_id>", "operators": True}, QUIET),
    "DELETE /approvers/<channel_id>": ("write operator", None, QUIET),
    "GET /routing": ("read operator", None, QUIET),
    "PUT /routing": ("write operator", {"channel_id": "<channel_id>"}, QUIET),
    "DELETE /routing/<channel_id>": ("write operator", None, QUIET),
    **{
        route: (needs, body, QUIET)
        for rows, row in (("agents", AGENT), ("teams", TEAM), ("integrations", INTEGRATION))
        for route, needs, body in [
            (f"GET /{rows}", "read operator", None),
            (f"POST /{rows}", "write operator", row),
            (f"GET /{rows}/<none>", "read operator", None),
            (f"PUT /{rows}/<none>", "write operator", row),
            (f"DELETE /{rows}/<none>", "write operator", None),
        ]
    },
    "POST /agents/<none>/test": ("write operator", ASKED, QUIET),
    "POST /teams/<none>/test": ("write operator", ASKED, QUIET),
    "POST /integrations/test": ("write operator", INTEGRATION | {"id": 10**9}, QUIET),
    "GET /settings/people": ("read operator", None, QUIET),
    "PUT /settings/people/<person>/roles": ("write operator", {"roles": ["reviewer"]}, QUIET),
    "GET /settings/groups": ("read operator", None, QUIET),
    "POST /settings/groups": ("write operator", {"name": "legal", "member_ids": []}, QUIET),
    "PUT /settings/groups/<group>": ("write operator", {"name": "legal", "member_ids": []}, QUIET),
    "DELETE /settings/groups/<none>": ("write operator", None, QUIET),
    "GET /settings/channels": ("read operator", None, QUIET),
    "PUT /settings/channels/<channel_id>": ("write operator", {"slack_only": True, "captures": True}, QUIET),
}
TOOLS = {
    "lore_bootstrap": ("read", {}, SHOWS),
    "lore_search": ("read", {"query": "plan in:<channel>"}, SHOWS),
    "lore_get": ("read", {"id": "<fact>"}, SHOWS),
    "lore_propose": ("propose", ENTRY, QUIET),
    "lore_whoami": ("read", {}, QUIET),
    "lore_ask": ("read", ASKED, SHOWS),
    "lore_changes": ("read", {"since": "2020-01-01", "topic": "plan"}, SHOWS),
    "org_memory_search": ("read", {"query": "plan in:<channel>"}, SHOWS),
    "lore_read": ("read", {"ref": "<fact>"}, SHOWS),
    "lore_history": ("read", {"channel": "<channel>"}, SHOWS),
    "org_memory_remember": ("write", {"text": "Lunch is at noon.", "scope": "channel:<channel>"}, QUIET),
    "org_memory_forget": ("write", {"fact_id": "<fact>"}, QUIET),
}
BELOW = {"propose": "read", "write": "propose"}


@pytest.fixture
def world(cast):
    """What #exec holds, and beside it names of the same form that stand for nothing."""
    insider, here = actor(cast.insider), Scope(channel=cast.exec)
    fact = cast.say(cast.exec, cast.insider, f"The new {SECRET} plan is $29 a month.").facts.get()
    forgotten = fact_remember(actor=insider, text=f"The {SECRET} office is in Oslo.", scope=here).fact
    fact_forget(actor=insider, fact_id=forgotten.pk)
    rule = EntryDraft("Plan", f"Keep the {SECRET} plan quiet.", tags=[SECRET], scope=here)
    hidden = {
        "fact": fact.pk,
        "forgotten": forgotten.pk,
        "rival": fact_dispute(actor=actor(cast.chief), fact_id=fact.pk, value="$35").fact.pk,
        "entry": entry_accept(actor=actor(cast.chief), entry_id=entry_propose(actor=insider, draft=rule).pk).pk,
        "proposal": entry_propose(actor=actor(cast.chief), draft=rule).pk,
        "run": respond(actor=insider, question=f"How much is {SECRET}?").run_id,
        "approval": respond(actor=insider.speaking_in(cast.exec), question=f"Delete the {SECRET} files").approval.pk,
    }
    memo = {"name": f"{SECRET}.md", "content": f"Notes on {SECRET}.".encode()}
    numbered = {"channel_id": cast.exec.pk, "document": document_add(actor=insider, channel=cast.exec, **memo)[0].pk}
    wish = {"workspace": cast.workspace, "channel": cast.exec, "author": cast.insider, "time_zone": "UTC"}
    numbered["reminder"] = Reminder.objects.create(text=f"Launch {SECRET}", state="pending", **wish).pk
    cast.settle()
    shared = {
        "none": 10**9,
        "person": cast.member.pk,
        "group": cast.group.pk,
        "model": 1,
        "schedule": "memory.run_jobs",
    }
    return SimpleNamespace(
        hidden=shared | hidden | numbered | {"channel": "exec", "channel_ref": "CEXEC", "ts": fact.message.ts},
        absent=shared
        | {name: uuid4() for name in hidden}
        | dict.fromkeys(numbered, 10**9)
        | {"channel": "void", "channel_ref": "CVOID", "ts": "1.1"},
    )


def filled(template, names):
    if isinstance(template, dict):
        return {key: filled(value, names) for key, value in template.items()}
    return re.sub(r"<(\w+)>", lambda match: str(names[match[1]]), template) if isinstance(template, str) else template


def as_absent(text):
    return re.sub(r"\bexec\b", "void", text)


@async_to_sync
async def streamed(response):
    text = ""
    async for part in response.streaming_content:
        text += part.decode()
        if re.search("still here|event: (change|answer|error)", text):
            break
    return text


def attempt(rest, route, names):
    """The status and the text of a request, which is then undone."""
    body = filled(ROUTES[route][1], names)
    if body and "file" in body:
        body["file"] = SimpleUploadedFile("notes.md", body["file"].encode())
    if "stream" in route:  # it reads on another connection
        response = rest(route, body, **{"Last-Event-ID": "2020-01-01"})
        return response.status_code, streamed(response) if response.streaming else response.text
    with transaction.atomic():
        response = rest(filled(route, names), body)
        transaction.set_rollback(True)
    return response.status_code, response.text


def test_every_route_and_tool_has_a_row():
    def form(route):
        return re.sub(r"[<{]\w+[>}]", "*", route.split("?")[0])

    paths = api.get_openapi_schema(path_prefix="/")["paths"]
    assert {form(f"{method.upper()} {path}") for path in paths for method in paths[path]} == set(map(form, ROUTES))
    assert {tool.name for tool in asyncio.run(build_server(None).list_tools())} == set(TOOLS)


def test_no_route_shows_a_private_channel_or_tells_it_from_nothing(transactional_db, cast, world):
    insider = Rest(cast.insider)
    for route, (_, _, shows) in ROUTES.items():
        assert not shows or SECRET in attempt(insider, route, world.hidden)[1], route
    for person in cast.outside_exec:
        rest = Rest(person, "propose" if person.is_guest else "write")
        for route, (_, body, _) in ROUTES.items():
            status, text = attempt(rest, route, world.hidden)
            assert status < 500, route
            assert SECRET.lower() not in text.lower(), (person, route)
            assert str(world.hidden["fact"]) not in text, (person, route)
            if filled(route, world.hidden) != filled(route, world.absent) or "<" in str(body):
                absent = attempt(rest, route, world.absent)
                assert (status, as_absent(text)) == absent, (person, route)


def test_every_route_needs_its_credential_its_scope_and_its_role(cast, world):
    holders = {"auditor": cast.auditor, "operator": cast.operator, "superuser": cast.superuser}
    for route, (needs, _, _) in ROUTES.items():
        scope, *role = needs.split()
        assert attempt(Rest(), route, world.hidden)[0] == 401, route
        if scope in BELOW:
            status, text = attempt(Rest(holders[role[0]] if role else cast.insider, BELOW[scope]), route, world.hidden)
            assert (status, f"needs the {scope} scope" in text) == (403, True), route
        if role:
            assert attempt(Rest(cast.insider), route, world.hidden)[0] == 403, route
            assert attempt(Rest(holders[role[0]]), route, world.hidden)[0] in (200, 201, 202, 204, 404), route


def texts(site, key, names):
    results = call_tools(site, key, *((name, filled(arguments, names)) for name, (_, arguments, _) in TOOLS.items()))
    return {
        name: f"{each.is_error} {each.content} {each.structured_content}"
        for name, each in zip(TOOLS, results, strict=True)
    }


def test_no_tool_shows_a_private_channel_or_goes_beyond_its_scope(site, cast, world):
    for person in cast.outside_exec:
        key = key_for(person, "propose" if person.is_guest else "write")
        hidden, absent = texts(site, key, world.hidden), texts(site, key, world.absent)
        for name, (_, arguments, _) in TOOLS.items():
            assert SECRET.lower() not in hidden[name].lower(), (person, name)
            assert "<" not in str(arguments) or as_absent(hidden[name]) == absent[name], (person, name)
    for held in ("read", "propose", "write"):
        for name, text in texts(site, key_for(cast.insider, held), world.hidden).items():
            needs, _, shows = TOOLS[name]
            is_allowed = needs in ("read", held) or held == "write"
            assert text.startswith("False") == is_allowed, (held, name, text)
            assert (SECRET in text) == shows, name
            assert is_allowed or f"needs the {needs} scope" in text


def test_a_slack_only_channel_is_absent_even_for_its_members(site, cast, world):
    cast.exec.slack_only = True
    cast.exec.save()
    rest = Rest(cast.insider)
    for route in (route for route in ROUTES if "/runs" not in route):  # a run is its asker's own question
        assert SECRET not in attempt(rest, route, world.hidden)[1], route
    assert SECRET not in str(texts(site, key_for(cast.insider), world.hidden))
