"""The log, the metrics and `doctor`."""

import json
import logging
import sys
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from integrations.llm.models import Endpoint
from lore_project.cli import load_command
from lore_project.middleware import route_of
from lore_project.monitoring.doctor import findings
from lore_project.monitoring.logs import Formatter
from lore_project.startup.servers import migrate
from memory.errors import LoreError
from memory.monitoring.tracing import record_step, take_tally
from memory.work.jobs import job_add

KEY = "a-key-for-prometheus"


def raised():
    try:
        try:
            raise KeyError("kestrel")
        except KeyError as cause:
            raise ValueError("the kestrel merger") from cause
    except ValueError:
        return sys.exc_info()


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize(
    ("name", "message", "values"),
    [
        ("django.request", "%s: %s", ("Internal Server Error", "/console/login/kestrel")),
        ("daphne.server", "Exception inside application: %s", (ValueError("kestrel"),)),
        ("celery.app.trace", "Task %(name)s raised %(exc)s", ({"name": "a", "exc": "kestrel"},)),
        ("mcp.server", "Could not read kestrel", ()),
        ("slackbot.sdk", "payload: kestrel", ()),
        ("slackbot.runtime.bot", "Refused\n%s", ("xoxb-1234567890-kestrel",)),
    ],
)
def test_a_log_line_says_where_and_quotes_nothing(as_json, name, message, values):
    line = Formatter(as_json).format(logging.LogRecord(name, logging.ERROR, "a.py", 1, message, values, raised()))
    assert "kestrel" not in line
    assert all(part in line for part in (name, "ValueError", "KeyError", "in raised"))
    assert not as_json or ("\n" not in line and json.loads(line)["level"] == "ERROR")


def test_a_request_is_logged_by_its_route():
    assert route_of("/api/v1/facts/kestrel") == "api/v1/facts/<id>"
    assert "kestrel" not in route_of("/console/login/kestrel") + route_of("/kestrel")


def test_metrics_need_their_key(cast, client, settings, monkeypatch):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    monkeypatch.setattr(settings.CONFIG, "metrics_key", KEY)
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é"}):
        assert client.get("/metrics", headers=headers).status_code == 401

    take_tally()
    for seconds in (0.02, 0.3, 500):
        record_step("question", "rest", "answered", seconds)
    monkeypatch.setattr("lore_project.monitoring.metrics.shared_tally", take_tally)
    cast.post(cast.exec, cast.insider, "Not yet embedded.")
    text = client.get("/metrics", headers={"Authorization": f"Bearer {KEY}"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(each.name, *each.labels.values()): each.value for each in samples}
    assert values["lore_backlog", "embed"] == values["lore_server_up", "database"] == 1
    assert values["lore_server_up", "broker"] == 0
    assert values["lore_question_seconds_sum", "rest", "answered"] == 500.32
    buckets = {each.labels["le"]: each.value for each in samples if each.name == "lore_question_seconds_bucket"}
    assert (buckets["0.025"], buckets["0.25"], buckets["0.5"], buckets["+Inf"]) == (1, 1, 2, 3)


def troubles():
    return {each.topic: each for each in findings() if each.level != "ok"}


def test_the_command_that_doctor_gives_for_stopped_parts_starts_just_those(cast, monkeypatch):
    monkeypatch.setattr("lore_project.health.running_parts", lambda: Counter(["web"]))
    program, name, *arguments = troubles()["processes"].remedy.split("`")[1].split()
    assert load_command(name).create_parser(program, name).parse_args(arguments).only == ["worker", "beat"]


def test_doctor_names_a_late_job_a_lost_key_and_a_newer_schema(cast):
    assert not troubles().keys() & {"backlog", "secret key", "migrations"}
    job_add(workspace=cast.workspace, kind="memory.decay", run_after=timezone.now() - timedelta(hours=1))
    Endpoint.objects.create(workspace=cast.workspace, name="m", model="m", api_key="gAAAAAunder-another-key")
    MigrationRecorder(connection).record_applied("memory", "9999_later")
    found = troubles()
    assert "60 min" in found["backlog"].detail
    assert "LORE_OLD_SECRET_KEY" in found["secret key"].remedy
    assert "memory.9999_later" in found["migrations"].detail
    with pytest.raises(LoreError, match="newer Lore"):
        migrate()
