"""Integrations against real MCP servers, on all three transports."""

import json
import socket
import subprocess
import sys

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from integrations.mcp.client import CallFailed, call
from integrations.mcp.models import Integration
from integrations.mcp.results import Finding, findings_in
from integrations.mcp.services import integration_draft, integration_get, integration_save
from memory.access import Door
from memory.errors import InvalidInput, NotAllowed, NotFound
from research.agents.composition import Composition
from research.models import Route, Run
from research.respond import respond, run_trial
from tests import tickets as ticket_module
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser
from tests.helpers import tables_holding
from tests.slackbot.scene import until
from tests.tickets import TICKET, TICKET_URL, TOKEN, Tickets

QUESTION = "How much is the Pro plan?"
TRANSPORTS = ["http", "sse", "stdio"]


def live(reply):
    return {each["live"]: each["text"] for each in reply.citations if "live" in each}


def ticket_processes():
    return [each for each in psutil.Process().children() if ticket_module.__file__ in each.cmdline()]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_results_are_cited_beside_memory_whatever_the_other_servers_do(cast, tickets, transport):
    cast.say(cast.pricing, cast.member, "The Pro plan is $49 a month.")
    for tool in ("search", "flood", "inject"):
        tickets.add(cast.superuser, tool, transport)
    tickets.add(cast.superuser, "hang", transport, timeout=0.5)
    reply = respond(actor=actor(cast.member), question=QUESTION)
    assert reply.headline.startswith("$49")
    assert (reply.citations[0]["channel"], reply.citations[-1]["url"]) == ("pricing", TICKET_URL)
    assert live(reply) == {"search": f"7 · {TICKET['title']} · open"}
    assert reply.notices == [
        "The integration flood sent more than 2 MB. This answer goes without it.",
        "The integration hang did not answer within 0.5 s. This answer goes without it.",
        "A result from inject tried to give Lore instructions, and was left out.",
    ]
    assert list(Integration.objects.exclude(failure="").values_list("name", flat=True)) == ["flood", "hang"]
    until(lambda: not ticket_processes())


@pytest.mark.install
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_server_that_crashes_leaves_the_outcome_open(cast, transport):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-P", ticket_module.__file__, str(listener.fileno())]
        server = None if transport == "stdio" else subprocess.Popen(command, pass_fds=[listener.fileno()])
        crashing = Tickets(listener.getsockname()[1], []).add(cast.superuser, "crash", transport)
    try:
        with pytest.raises(CallFailed, match="broke off") as failure:
            call(crashing, {"query": "x"}).result()
        assert failure.value.may_have_run
    finally:
        if server:
            server.kill()
            server.wait()


def test_a_link_local_server_is_refused(cast, tickets, monkeypatch):
    """Only the check hears the stubbed answer. A connection could go nowhere but to the test's own server."""
    monkeypatch.setattr("integrations.web.addresses.resolve", lambda host: ["fe80::1"])
    with pytest.raises(CallFailed, match="link-local"):
        call(tickets.add(cast.superuser, "search"), {"query": "x"}).result()
    assert tickets.calls == []


def test_calls_run_side_by_side_and_are_capped(cast, tickets):
    tickets.add(cast.superuser, "meet")
    tickets.add(cast.superuser, "meet", "sse", name="other")
    tickets.add(cast.superuser, "flood", fixed_arguments={"size": 50_000})
    found = live(respond(actor=actor(cast.member), question=QUESTION))
    assert (found["meet"], found["other"], len(found["flood"])) == ("met", "met", 2000)


def test_a_live_result_answers_where_memory_cannot(cast, tickets):
    tickets.add(cast.superuser, "search", query_template='text ~ "{keywords}"')
    reply = respond(actor=actor(cast.member), question='Which invoices show the "old" price?')
    assert (reply.status, reply.headline[:20]) == ("answered", "Live from search: “7")
    assert tickets.made("search") == [('text ~ "invoices show old price"',)]
    assert respond(actor=actor(cast.member), question="Who waters the plants?").status == "unknown"


def test_the_audience_rule_holds_for_live_results(cast, tickets):
    tickets.add(cast.superuser, "search", name="open")
    tickets.add(cast.superuser, "search", name="books", group_ids=[cast.group.pk])
    tickets.add(cast.superuser, "search", name="off", is_enabled=False)
    cast.exec.slack_only = True
    cast.exec.save()

    def sources(person, channel=None):
        asker = actor(person, Door.SLACK)
        return set(live(respond(actor=asker.speaking_in(channel) if channel else asker, question=QUESTION)))

    assert sources(cast.colleague) == {"open", "books"}
    assert sources(cast.colleague, cast.general) == sources(cast.operator) == {"open"}
    assert set(live(run_trial(Composition(Route.SIMPLE), actor(cast.colleague), QUESTION))) == {"open"}
    tickets.calls.clear()
    for nobody in ([cast.member, cast.partners], [cast.insider, cast.exec], [cast.guest], [cast.stranger]):
        assert sources(*nobody) == set()
    assert tickets.calls == []
    cast.group.delete()
    assert not Run.objects.visible_to(actor(cast.colleague)).filter(private_to=cast.colleague).exists()
    assert sources(cast.member) == {"open"}


def test_a_child_gets_only_its_own_environment_and_only_a_superuser_sets_it(cast, tickets):
    child = tickets.add(cast.superuser, "tell_all", "stdio", environment={"API_KEY": "swordfish", "MODE": "on"})
    environment = json.loads(call(child, {"query": "x"}).result())
    environment.pop("LC_CTYPE", None)  # Python sets this for itself
    assert environment == {"API_KEY": "[redacted]", "MODE": "on"}
    operator = actor(cast.operator)
    for change in ({"command": "true"}, {"arguments": []}, {"environment": {"MODE": "off"}}, {"environment": {}}):
        with pytest.raises(NotAllowed):
            integration_save(actor=operator, integration_id=child.pk, **change)
    with pytest.raises(NotAllowed):
        integration_draft(operator, name="new", **tickets.over("stdio"))
    assert integration_save(actor=operator, integration_id=child.pk, name="renamed").secret_values()["MODE"] == "on"


def test_secrets_never_come_back_and_stars_keep_them_only_for_the_same_destination(cast, tickets, caplog):
    caplog.set_level("DEBUG")
    rest, body = Rest(cast.operator), {"name": "t", "tool": "tell_all", "is_read_only": True} | tickets.over()
    stored = rest.ok("POST /integrations", body)
    assert stored["headers"] == {"Authorization": "***"}
    body |= {"headers": stored["headers"]}
    rest.ok(f"PUT /integrations/{stored['id']}", body)
    assert rest.ok("POST /integrations/test", body | {"id": stored["id"]})["output"] == "[redacted]"
    moved = body | {"url": tickets.over("sse")["url"]}
    for refused in (
        rest(f"PUT /integrations/{stored['id']}", moved),
        rest("POST /integrations/test", moved | {"id": stored["id"]}),
    ):
        assert "Enter Authorization again" in refused.text
    respond(actor=actor(cast.member), question=QUESTION)
    console, page = browser(cast.operator), f"/console/integrations/{stored['id']}/"
    shown = console.get(page).text + console.post(page, {"headers": f"Authorization: {TOKEN}"}).text
    assert "Authorization: ***" in shown
    assert "sesame" not in shown + caplog.text
    assert tables_holding("sesame") == []
    with pytest.raises(NotFound):
        integration_get(actor(cast.stranger), stored["id"])


def test_the_probe_names_each_mistake_and_never_calls_a_tool_that_may_write(cast, tickets):
    def probe(**values):
        return Rest(cast.operator).ok("POST /integrations/test", {"name": "t", "timeout": 90} | tickets.over() | values)

    works = probe(tool="search", is_read_only=True, question="price")
    assert (works["ok"], works["notices"], TICKET["title"] in works["output"]) == (True, [], True)
    assert "deploy(query, replicas?)" in probe()["tools"]
    assert (probe(tool="deploy")["ok"], tickets.made("deploy")) == (True, [])
    assert probe(tool="find")["notices"] == ["The server has no tool called find."]
    assert probe(tool="search", query_argument="q")["notices"][0] == "search has no argument called q."
    for transport in ("http", "sse"):
        assert "refused Lore's credentials" in probe(**tickets.over(transport) | {"headers": {}})["notices"][0]
    assert not Integration.objects.exists()


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"url": "ftp://tickets.invalid"}, "must start with http"),
        ({"url": "https://tickets.invalid/?api_key=abcdef123456"}, "holds a credential"),
        ({"headers": {"A": "b\r\nHost: x"}}, "one line"),
        ({"query_template": "all"}, "must hold"),
        ({"fixed_arguments": [1]}, "one JSON object"),
        ({"timeout": 0}, "Timeout"),
        ({"tool": ""}, "Name the tool"),
    ],
)
def test_bad_settings_are_refused_by_name(cast, tickets, values, cause):
    with pytest.raises(InvalidInput, match=cause):
        integration_save(actor=actor(cast.operator), **{"name": "t", "tool": "search"} | tickets.over() | values)


def test_findings_are_read_from_common_shapes():
    jira = {"issues": [{"key": "OPS-1", "fields": {"summary": "Disk full", "status": {"name": "Done"}}}]}
    assert findings_in(json.dumps(jira), 100) == [Finding("OPS-1 · Disk full · Done")]
    assert findings_in("See https://a.example/b.", 100) == [Finding("See https://a.example/b.", "https://a.example/b")]
    for nothing in ("", "[]", '{"total_count": 0, "items": []}', "No results found."):
        assert findings_in(nothing, 100) == []


KEYS = st.sampled_from(["title", "fields", "items", "url", "status", "name"])
JSON = st.recursive(st.none() | st.integers() | st.text(), lambda each: st.lists(each) | st.dictionaries(KEYS, each))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(JSON, st.integers(100, 120))
def test_findings_keep_within_the_cap(value, most):
    assert sum(len(each.text) for each in findings_in(json.dumps(value), most)) <= most
