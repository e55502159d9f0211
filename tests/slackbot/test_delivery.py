"""Repeats, faults and rate limits, on the way in and on the way out."""

import threading
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from memory.models import Job
from memory.work.jobs import MAX_ATTEMPTS, job_add, run_due_jobs
from slackbot import lanes
from slackbot.asking import replying
from slackbot.intake.handlers import EVENT_HANDLERS
from slackbot.models import Event
from slackbot.runtime import socket
from slackbot.runtime.bot import running_bot
from tests.console.helpers import browser
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import CHIEF, INSIDER, MEMBER, OPERATOR, PRICE, until


def test_repeats_and_twins_are_acked_while_the_answer_is_slow_and_get_one_answer(lore, team, monkeypatch):
    thinking, may_answer, answer_routed = threading.Event(), threading.Event(), replying.answer_routed

    def slowly(routed, **options):
        thinking.set()
        assert may_answer.wait(30)
        return answer_routed(routed, **options)

    monkeypatch.setattr(replying, "answer_routed", slowly)
    job_add(workspace=lore.workspace, kind="memory.catch_up", again=True)  # which no question waits for
    with running_bot():
        until(lambda: len(team.sockets) == 2)
        with team.unheard():
            question = team.say(team.general, MEMBER, f"@Lore {PRICE}")
        event_id = team.announce_mention(team.general, question)
        assert thinking.wait(30)
        team.announce_mention(team.general, question, event_id)
        team.announce_mention(team.general, question, event_id)
        team.announce(team.general, question)
        lore.accept()
        team.command(team.general, CHIEF, "help")
        assert "/lore search" in shown(until(lambda: team.ephemerals)[0])
        may_answer.set()
        until(lambda: team.posts(team.general, question))
    assert Job.objects.get(kind="memory.catch_up").status == Job.Status.PENDING
    assert Event.objects.filter(ts=question["ts"]).count() == 2
    assert len(team.posts(team.general, question)) == 1


def test_a_post_whose_reply_was_lost_is_found_and_one_that_failed_is_sent_again(lore, team, monkeypatch):
    monkeypatch.setattr("slackbot.delivery.send.IN_FLIGHT", timedelta(0))
    team.calls.clear()
    team.fail("chat.postMessage", "lost", 500, 429)
    questions = [team.say(team.general, MEMBER, "@Lore help") for _ in range(4)]
    lore.settle()
    assert [len(team.posts(team.general, question)) for question in questions] == [1, 1, 1, 1]
    assert len(team.called("chat.postMessage")) == 6


def test_a_waiting_post_is_not_sent_to_a_reader_who_has_lost_access(lore, team):
    lore.say(team.exec, CHIEF, "The Pro plan is $79 a month.")
    team.say(team.direct(INSIDER), INSIDER, PRICE)
    lore.accept()
    assert run_due_jobs(lanes.EVENTS)
    assert run_due_jobs(lanes.QUESTIONS)
    team.leave(team.exec, INSIDER)
    lore.accept()
    assert run_due_jobs(lanes.EVENTS)
    lore.settle()
    (card,) = lore.directs(INSIDER)
    assert "$79" not in str(card)


def test_a_poisonous_event_is_parked_in_sight_and_holds_up_no_other(lore, team, monkeypatch):
    monkeypatch.setitem(EVENT_HANDLERS, "team_join", [lambda slack, event: 1 / 0])
    team.emit({"type": "team_join", "user": {}})
    lore.accept()
    team.say(team.general, MEMBER, "still here")
    for _ in range(MAX_ATTEMPTS):
        Job.objects.filter(status=Job.Status.PENDING).update(run_after=timezone.now())
        lore.settle(patience=0)
        assert lore.texts(team.general) == ["still here"]
    console = browser(lore.person(OPERATOR))
    assert "ZeroDivisionError" in console.get("/console/jobs/").text
    monkeypatch.setitem(EVENT_HANDLERS, "team_join", [])
    console.post("/console/jobs/", {"job": "all"})
    lore.settle()
    assert not Event.objects.filter(payload__isnull=False).exists()


def test_a_flood_is_stored_together_and_its_questions_are_still_answered(lore, team):
    question = team.say(team.general, MEMBER, f"@Lore {PRICE}")
    lore.settle()
    texts = [f"line {number}" for number in range(30)]
    for text in texts[:20]:
        team.say(team.pricing, MEMBER, text)
    team.say(team.general, MEMBER, "and who decided that?", thread=question)
    for text in texts[20:]:
        team.say(team.pricing, MEMBER, text)
    lore.accept()
    assert run_due_jobs() < len(texts)
    lore.settle()
    assert set(texts) <= set(lore.texts(team.pricing))
    assert len(team.posts(team.general, question)) == 2
    assert not Event.objects.filter(payload__isnull=False).exists()


def test_one_bad_message_in_a_flood_holds_up_no_other(lore, team, monkeypatch):
    texts = [f"line {number}" for number in range(8)]
    with monkeypatch.context() as broken:
        broken.setattr("slackbot.sync.messages.instructs", lambda text: text == "line 3" and 1 / 0)
        for text in texts:
            team.say(team.general, MEMBER, text)
        lore.settle(patience=0)
    assert set(lore.texts(team.general)) == set(texts) - {"line 3"}
    assert Job.objects.exclude(error="").update(run_after=timezone.now()) == 1
    lore.settle()
    assert set(lore.texts(team.general)) == set(texts)


def test_an_asker_hears_once_that_their_question_keeps_failing(lore, team, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(replying, "answer_routed", lambda **_: 1 / 0)
        question = team.say(team.general, MEMBER, f"@Lore {PRICE}")
        for _ in range(MAX_ATTEMPTS - 2):
            Job.objects.filter(status=Job.Status.PENDING).update(run_after=timezone.now())
            lore.settle(patience=0)
    assert len(team.called("chat.postEphemeral")) == 1
    Job.objects.filter(status=Job.Status.PENDING).update(run_after=timezone.now())
    lore.settle()
    assert len(team.posts(team.general, question)) == 1


def test_lost_connections_to_postgres_are_replaced_and_do_not_pile_up(lore, team):
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    others += " AND backend_type = 'client backend'"
    with connection.cursor() as cursor:
        for number in range(8):
            lore.say(team.general, MEMBER, f"猫 {number}")
            cursor.execute(f"SELECT count(pg_terminate_backend(pid, 5000)) {others}")
            assert 1 <= cursor.fetchone()[0] <= socket.THREADS
    assert len(lore.texts(team.general)) == 8


def test_an_event_that_cannot_be_stored_is_not_acked_and_its_retry_counts(lore, team, monkeypatch):
    outcomes = iter([lambda *_: 1 / 0, socket.event_accept])
    monkeypatch.setattr(socket, "event_accept", lambda *arguments: next(outcomes)(*arguments))
    monkeypatch.setattr(team.server, "ack_seconds", 1)
    lore.say(team.general, MEMBER, "second time lucky")
    assert lore.texts(team.general) == ["second time lucky"]


def test_the_socket_comes_back_when_slack_asks_for_a_new_one(lore, team):
    team.disconnect("refresh_requested")
    until(lambda: team.connections == 2)
    lore.say(team.general, MEMBER, "after the refresh")
    assert lore.texts(team.general) == ["after the refresh"]


def test_another_workspaces_event_is_dropped(lore, team):
    event = {"type": "message", "channel": team.general.id, "user": MEMBER, "text": "foreign", "ts": team.stamp()}
    team.send("events_api", {"type": "event_callback", "team_id": "TGLOBEX", "event_id": "Ev1", "event": event})
    lore.settle()
    assert not Event.objects.filter(key="Ev1").exists()
