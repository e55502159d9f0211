"""What operators see of a connected workspace: its log, and alerts in Slack."""

import io
import json
import logging
from collections import Counter
from datetime import timedelta

import pytest
from auditlog.models import LogEntry
from django.db.models import F
from django.utils import timezone

from integrations.llm.endpoints import default_endpoint
from integrations.llm.probe import ping
from integrations.llm.wire import ModelFailed
from lore_project.monitoring import logs
from lore_project.serving import watchdog
from memory.models import Outage
from memory.pipeline import schedule_catch_up
from research.models import Run
from slackbot.models import Event, Installation
from tests.scripted import Fails, ScriptedModel
from tests.slackbot.scene import MEMBER, OPERATOR, PRICE, REVIEWER


def test_one_id_runs_from_the_event_to_the_answer_and_no_text_is_logged(lore, team, caplog):
    handler = logs.handler(as_json=True)
    handler.setStream(stream := io.StringIO())
    logging.root.addHandler(handler)
    try:
        with caplog.at_level(logging.DEBUG):
            said = lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
            assert "$29" in lore.ask(team.general, MEMBER, PRICE)["text"]
    finally:
        logging.root.removeHandler(handler)

    lines = [json.loads(line) for line in stream.getvalue().splitlines()]
    (answered,) = [line for line in lines if line["message"] == "question"]
    assert answered["run"] == str(Run.objects.get().pk)
    assert Event.objects.filter(key=answered["trace"]).exists()
    its_own = {(line["message"], line.get("kind")) for line in lines if line.get("trace") == answered["trace"]}
    assert {("job", "slack.question"), ("job", "slack.post")} <= its_own
    assert "event" in dict(its_own)
    assert LogEntry.objects.get(changes_text="fact.captured").cid == Event.objects.get(ts=said["ts"]).key
    for secret in ("Pro plan", "$29", team.bot_token, team.app_token):
        assert secret not in stream.getvalue()


@pytest.fixture
def running(lore, monkeypatch):
    parts = Counter(worker=1, beat=1)
    monkeypatch.setattr(watchdog, "broker_answers", lambda: True)
    monkeypatch.setattr(watchdog, "running_parts", lambda: parts)
    Installation.objects.update(seen_at=timezone.now())
    return parts


def alerts(lore, after_minutes=0):
    Outage.objects.update(began_at=F("began_at") - timedelta(minutes=after_minutes))
    watchdog.check_for_outages()
    return [post["text"] for post in lore.directs(OPERATOR)]


def test_operators_hear_once_of_a_worker_that_stays_down_with_no_worker_to_send_it(lore, running):
    running["worker"] = 0
    assert alerts(lore) == alerts(lore, after_minutes=4) == []
    (alert,) = alerts(lore, after_minutes=1)
    assert alert.startswith("The worker has been down for 5 min")
    assert alerts(lore, after_minutes=60) == [alert]
    assert lore.directs(REVIEWER) == []

    running["worker"] = 1
    watchdog.check_for_outages()
    lore.settle()
    assert alerts(lore) == [alert, "The worker is back, after 65 min."]


def test_a_short_outage_is_not_told(lore, running):
    running["beat"] = 0
    alerts(lore)
    running["beat"] = 1
    alerts(lore, after_minutes=1)
    lore.settle()
    assert (alerts(lore), Outage.objects.count()) == ([], 0)


def test_a_shut_socket_and_both_kinds_of_model_are_told(lore, running, settings, tmp_path):
    Installation.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    settings.LORE_EMBEDDING_MODEL = str(tmp_path)
    schedule_catch_up(lore.workspace)
    lore.settle()
    with ScriptedModel(settings) as model:
        model.configure(model_provider="openai_compat")
        model.will(Fails(401))
        with pytest.raises(ModelFailed):
            ping(default_endpoint(lore.workspace))
        alerts(lore)
        told = {text.split(" has been down")[0] for text in alerts(lore, after_minutes=5)}
        assert told == {"My connection to Slack", "The language model", "The model that embeds or reads messages"}
        model.will("OK")
        alerts(lore)
    assert set(Outage.objects.values_list("part", flat=True)) == {"socket", "local_model"}
