"""Past a limit, the refusal is quick, clear, and takes little memory."""

import asyncio
import tracemalloc
import zipfile

import pytest

from integrations.llm.replies import final_json
from integrations.llm.session import Shape
from integrations.llm.wire import Nonsense
from lore_project.middleware import MAX_AT_ONCE, MAX_WAITING, RequestMiddleware
from memory.errors import InvalidInput
from memory.facts.remember import fact_remember
from memory.guidance.rules_files import rules_import
from memory.models.scoped import Scope
from research.respond import respond
from slackbot.export.archive import MAX_VALUES, Damaged, open_archive
from tests.cast import actor
from tests.fuzz.caps import cpu_cap

MAX_BYTES = 300 * 2**20


def refused_cheaply(work, cause):
    tracemalloc.start()
    try:
        with cpu_cap(3), pytest.raises((InvalidInput, Damaged, Nonsense), match=cause):
            work()
        assert tracemalloc.get_traced_memory()[1] < MAX_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "run", "count", "packing", "cause"),
    [
        ("a.json", "{},", MAX_VALUES, zipfile.ZIP_STORED, "10,000,000 values"),
        ("a.json", "[", 10**6, zipfile.ZIP_STORED, "nested too deeply"),
        ("a.json", " ", 2**25, zipfile.ZIP_DEFLATED, "500 times its size"),
        ("a.json", " ", 10, zipfile.ZIP_BZIP2, "packed in a way"),
        ("a/" * 500 + "a.json", " ", 10, zipfile.ZIP_STORED, "nest deeper"),
    ],
    ids=["values", "nesting", "bomb", "method", "folders"],
)
def test_an_export(tmp_path, name, run, count, packing, cause):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", packing) as export:
        export.writestr(name, "[" + run * count)

    def read():
        with open_archive(tmp_path / "export.zip") as entries:
            entries[0].records()

    refused_cheaply(read, cause)


def test_what_a_person_or_a_model_sends(cast):
    member, huge = actor(cast.member), "password: a " * 2_000_000

    def import_rules(text):
        rules_import(actor=member, name="AGENTS.md", content=text.encode(), scope=Scope())

    refused_cheaply(lambda: respond(actor=member, question=huge), "2,000 characters")
    refused_cheaply(lambda: fact_remember(actor=member, text=huge), "4,000 characters")
    refused_cheaply(lambda: import_rules(huge), "200 kB")
    refused_cheaply(lambda: import_rules("- a\n" * 1000), "300 rules")
    refused_cheaply(lambda: final_json('{"a":' * 20_000, Shape), "broken JSON")


def test_a_crowd_waits_its_turn_and_an_open_stream_holds_none():
    at_work, most = set(), []

    async def crowd():
        all_begun = asyncio.Barrier(3 * MAX_AT_ONCE)

        async def streaming(scope, receive, send):
            at_work.add(send)
            await asyncio.sleep(0)
            most.append(len(at_work))
            at_work.remove(send)
            await send({"type": "http.response.start", "status": 200})
            await all_begun.wait()

        middleware, scope = RequestMiddleware(streaming), {"path": "/mcp"}
        requests = [middleware(scope, None, lambda message: asyncio.sleep(0)) for _ in range(all_begun.parties)]
        await asyncio.wait_for(asyncio.gather(*requests), 60)

    asyncio.run(crowd())
    assert max(most) == MAX_AT_ONCE


def test_past_those_who_wait_a_request_is_refused_at_once_and_a_probe_is_not():
    sent = []

    async def crowd():
        may_end = asyncio.Event()

        async def stuck(scope, receive, send):
            if scope["path"] == "/mcp":
                await may_end.wait()
            await send({"type": "http.response.start", "status": 200})

        async def request(path):
            await middleware({"path": path}, None, lambda message: asyncio.sleep(0, sent.append(message)))

        middleware = RequestMiddleware(stuck)
        waiting = asyncio.gather(*(request("/mcp") for _ in range(MAX_AT_ONCE + MAX_WAITING)))
        await asyncio.sleep(0)
        await request("/api/v1/whoami")
        await request("/healthz")
        may_end.set()
        await waiting
        await request("/api/v1/whoami")

    asyncio.run(crowd())
    refusal, body, *others = sent
    assert (refusal["status"], dict(refusal["headers"])[b"Retry-After"]) == (503, b"5")
    assert b'"code": "busy"' in body["body"]
    assert [each["status"] for each in others] == [200] * (MAX_AT_ONCE + MAX_WAITING + 2)
