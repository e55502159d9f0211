import asyncio
from contextlib import contextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth
from mcp.client.sse import sse_client

from memory.guidance.drafts import EntryDraft
from memory.guidance.entries import entry_create
from tests.api.helpers import QUESTION, Rest, call_tools, key_for
from tests.cast import actor
from tests.helpers import LORE, environment, lore
from tests.lore_project.processes import free_port, started

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture
def rule(cast):
    draft = EntryDraft("Deploys", "Never deploy on Fridays.", priority="must", tags=["release"])
    return entry_create(actor=actor(cast.reviewer), draft=draft)


async def use_every_tool(client, rule, prices):
    listed, called = (await client.list_tools()).tools, set()

    async def call(name, **arguments):
        called.add(name)
        result = await client.call_tool(name, arguments)  # the client checks it against the output schema
        assert not result.is_error, result.content
        return result.content[0].text, result.structured_content

    assert all(tool.description and tool.annotations and tool.output_schema for tool in listed)
    assert f"Never deploy on Fridays. (id:{rule.pk})\n\n## Tags\nrelease" in (await call("lore_bootstrap"))[0]
    assert (await call("lore_search", query="deploy", limit=1))[0] == f"{rule.pk} | must | Deploys | {rule.text}"
    assert f"Successor: {prices[1].pk}" in (await call("lore_get", id=str(prices[0].pk)))[0]
    _, proposal = await call("lore_propose", title="Tabs", body="Indent with tabs.", priority="must")
    assert (proposal["status"], proposal["id"] in proposal["review_url"]) == ("pending_review", True)
    assert (await call("lore_whoami"))[1]["roles"] == ["reviewer"]
    assert (await call("lore_ask", question=QUESTION))[0].startswith("$49")
    assert (await call("lore_ask", question=QUESTION, as_of="2026-03-10"))[0].startswith("$29")
    assert (await call("lore_read", ref=prices[1].message.permalink))[0].endswith("goes up to $49 a month.")
    assert "is $29 a month" in (await call("lore_history", channel="pricing"))[0]
    assert "(was $29" in (await call("lore_changes", since="2026-03-10", topic="Pro plan"))[0]
    _, fact = await call("org_memory_remember", text="The office is in Oslo.")
    assert fact["id"] in (await call("org_memory_search", query="office Oslo"))[0]
    assert "Oslo" not in (await call("lore_bootstrap"))[0]
    await call("org_memory_forget", fact_id=fact["id"])
    assert "Oslo" not in (await call("org_memory_search", query="office Oslo"))[0]
    assert called == {tool.name for tool in listed}


@contextmanager
def runmcp(home, transport, settings):
    with started(home, "runmcp", "--transport", transport, "--port", free_port(), until="MCP: ", **settings) as process:
        yield process.said.split()[-1]


def in_both_modes(connect, rule, prices):
    async def session(mode):
        async with connect(mode) as client:
            await use_every_tool(client, rule, prices)
            return client.protocol_version

    return [asyncio.run(session(mode)) for mode in ("legacy", "auto")]


def over(url, key):
    if url.endswith("/sse"):
        return lambda mode: Client(sse_client(url, headers={"Authorization": f"Bearer {key}"}), mode=mode)
    return lambda mode: Client(url, auth=BearerAuth(key), mode=mode)


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
def test_every_tool_over_the_web(site, cast, rule, prices, path):
    assert in_both_modes(over(site + path, key_for(cast.reviewer)), rule, prices) == ["2025-11-25", "2026-07-28"]


@pytest.mark.install
@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_every_tool_through_runmcp(on_this_database, home, cast, rule, prices, transport):
    key = lore(
        home, "createkey", "--as", "remy", "--scopes", "read,propose,write", "--workspace", "acme", **on_this_database
    )
    key = key.stdout.splitlines()[-1]
    if transport == "stdio":
        env = environment(home, **on_this_database, LORE_API_KEY=key)
        server = StdioServerParameters(command=LORE[0], args=[LORE[1], "runmcp"], env=env)
        versions = in_both_modes(lambda mode: Client(server, mode=mode), rule, prices)
    else:
        with runmcp(home, transport, on_this_database) as url:
            versions = in_both_modes(over(url, key), rule, prices)
    assert versions == ["2025-11-25", "2026-07-28"]


@pytest.mark.install
@pytest.mark.parametrize(("key", "words"), [("", "Set LORE_API_KEY"), ("lore_wrong", "unknown, expired or revoked")])
def test_stdio_refuses_to_start_without_a_good_key(on_this_database, home, key, words):
    done = lore(home, "runmcp", stdin="", check=False, LORE_API_KEY=key, **on_this_database)
    assert (done.returncode, done.stdout, words in done.stderr) == (1, "", True)


def test_mcp_and_rest_give_the_same_results(site, cast, rule, prices):
    key = key_for(cast.member)
    pairs = {
        "/pack": ("lore_bootstrap", {}),
        "/whoami": ("lore_whoami", {}),
        "/guidance?q=Pro plan": ("lore_search", {"query": "Pro plan"}),
        "/guidance?q=deploy&tags=release": ("lore_search", {"query": "deploy", "tags": ["release"]}),
        f"/guidance/{rule.pk}": ("lore_get", {"id": f"(id:{rule.pk})"}),
        "/search?q=Pro plan": ("org_memory_search", {"query": "Pro plan"}),
    }
    more = [("lore_changes", {"since": "2026-01-01"}), ("lore_ask", {"question": QUESTION})]
    *same, changes, answer = (each.structured_content for each in call_tools(site, key, *pairs.values(), *more))
    rest = Rest(token=key)
    assert same == [rest.ok(f"GET {path}") for path in pairs]
    assert changes["changes"] == rest.ok("GET /changes?since=2026-01-01")["items"]
    apart = {"run_id": None, "steps": None}
    assert answer | apart == rest.ok("POST /ask", {"question": QUESTION}) | apart


def test_errors_say_what_to_do(site, cast):
    calls = {
        "1 to 50": ("lore_search", {"query": "x", "limit": 51}),
        "Search again": ("lore_get", {"id": "7"}),
        "group:NAME": ("lore_propose", {"title": "x", "body": "x", "scope": "team"}),
        "It takes: text, scope": ("org_memory_remember", {"text": "x", "scopes": "personal"}),
        "'instruction'": ("lore_propose", {"title": "x", "body": "x", "type": "law"}),
    }
    for words, result in zip(calls, call_tools(site, key_for(cast.member), *calls.values()), strict=True):
        assert (result.is_error, words in result.content[0].text) == (True, True), result.content


def test_the_gate_checks_host_origin_size_and_rate(site, cast, settings):
    key = key_for(cast.member)

    def status(body=PING, **headers):
        headers |= {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
        return httpx2.post(f"{site}/mcp/", json=body, headers=headers).status_code

    assert status() == 200
    assert status(Host="lore.example") == 421
    assert status(Origin="https://lore.example") == 403
    assert status(PING | {"params": {"pad": "x" * 300_000}}) == 413
    settings.LORE_REQUESTS_PER_MINUTE = 1
    assert status() == 429
