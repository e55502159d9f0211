"""Many questions at once, and a language model that is slow to answer them."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

from django.db import connection
from django.utils import timezone

from harness.receivers import JUDGE
from memory.models import Job
from memory.work import question_queue
from memory.work.question_queue import TURNS, question_turn
from tests.api.helpers import QUESTION, Rest, call_tools, key_for
from tests.console.helpers import browser
from tests.helpers import tables_holding
from tests.playing import answers
from tests.scripted import ScriptedModel
from tests.slackbot.scene import until

OTHERS = "WHERE pid <> pg_backend_pid() AND datname = current_database() AND backend_type = 'client backend'"


def call(site, key, route, body=None):
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    with closing(HTTPConnection(site.removeprefix("http://"), timeout=120)) as server:
        server.request(*route.split(), body and json.dumps(body), headers | {"Accept": "application/json"})
        response = server.getresponse()
        assert response.status == 200, response.read()
        return response.read().decode()


def tool(name, **arguments):
    return "POST /mcp", {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }


def test_twenty_questions_waiting_for_a_model_hold_no_core_or_lock_and_delay_nothing(site, cast, settings, monkeypatch):
    monkeypatch.setattr(question_queue, "TURN_SECONDS", 600)  # so a turn that was kept would stop the others
    price = cast.say(cast.pricing, cast.member, "The Pro plan is $29 a month, says kestrel.")
    key, may_answer = key_for(cast.member), threading.Event()
    asked = {"question": QUESTION}
    questions = [("POST /api/v1/ask", asked)] * 6 + [("POST /api/v1/ask/stream", asked)] * 7
    questions += [tool("lore_ask", **asked)] * 7
    with ScriptedModel(settings) as model, ThreadPoolExecutor(len(questions)) as pool:
        model.configure(model_provider="openai_compat", model_reads_private=True, model_timeout=600)
        model.will(lambda request: may_answer.wait() and answers(("It is $29 a month.", "is $29 a month"))(request))
        try:
            replies = [pool.submit(call, site, key, *each) for each in questions]
            until(lambda: len(model.requests) == 20 or any(reply.done() for reply in replies), 120)
            assert [reply.result() for reply in replies if reply.done()] == []
            with connection.cursor() as cursor:
                cursor.execute(f"SELECT locktype FROM pg_locks JOIN pg_stat_activity USING (pid) {OTHERS}")
                assert cursor.fetchall() == []
            assert "kestrel" in call(site, key, "GET /api/v1/search?q=Pro+plan")
            assert "kestrel" in call(site, key, *tool("org_memory_search", query="Pro plan"))
            call(site, key, f"DELETE /api/v1/messages/{price.ref}")
            assert not any(reply.done() for reply in replies)
        finally:
            may_answer.set()
        assert all('"status"' in reply.result() for reply in replies)
    assert tables_holding("kestrel") == []


def test_with_a_full_queue_each_door_says_when_to_come_back(site, cast, monkeypatch):
    monkeypatch.setattr(question_queue, "MAX_QUESTIONS", 1)
    rest, asked = Rest(cast.member), {"question": QUESTION}
    with question_turn():
        refusals = [rest("POST /ask", asked), rest("POST /ask/stream", asked)]
        assert {each.json()["error"]["code"] for each in refusals} == {"busy"}
        refusals += [
            browser(cast.member).post("/console/ask/", asked, headers=each) for each in ({}, {"X-Lore-Form": "1"})
        ]
        for each in refusals:
            assert (each.status_code, each["Retry-After"]) == (503, "5")
            assert "Try again in 5 seconds" in each.text
        (result,) = call_tools(site, key_for(cast.member), ("lore_ask", asked))
        assert (result.is_error, "Try again in 5 seconds" in result.content[0].text) == (True, True)
        rest.ok("GET /search?q=plan")
    rest.ok("POST /ask", asked)


def test_questions_start_a_few_at_a_time_in_their_order_and_scoring_waits_for_a_crowd(cast, monkeypatch):
    monkeypatch.setattr(question_queue, "TURN_SECONDS", 600)
    begun, may_end = [], [threading.Event() for _ in range(TURNS + 2)]

    def question(number):
        with question_turn():
            begun.append(number)
            may_end[number].wait()

    with ThreadPoolExecutor(len(may_end)) as pool:
        try:
            for number in range(len(may_end)):
                pool.submit(question, number)
                until(lambda count=number + 1: len(question_queue.admitted) == count)
            until(lambda: len(begun) == TURNS)
            assert question_queue.is_crowded()
            may_end[0].set()
            assert until(lambda: begun[TURNS:]) == [TURNS]
        finally:
            for each in may_end:
                each.set()
    assert not question_queue.is_crowded()

    Rest(cast.member).ok("POST /ask", {"question": QUESTION})
    monkeypatch.setattr("harness.receivers.is_crowded", lambda: True)
    Rest(cast.member).ok("POST /ask", {"question": QUESTION})
    assert [job.run_after > timezone.now() for job in Job.objects.filter(kind=JUDGE).order_by("pk")] == [False, True]
