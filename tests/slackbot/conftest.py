import time
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import time_machine
from django.test import override_settings

from memory.access import Door
from memory.models import Job
from slackbot.export.importer import Options, export_import
from tests.helpers import delete_every_row
from tests.slackbot.clock import Clock
from tests.slackbot.exports import encoded
from tests.slackbot.fake import research  # noqa: F401
from tests.slackbot.fake.server import FakeSlack
from tests.slackbot.scene import OPERATOR, REVIEWER, Scene, acme
from tests.slackbot.snapshot import Snapshot


@pytest.fixture(scope="session")
def slack_server():
    server = FakeSlack()
    # When a test moves the date, the SDK would take its connection for stale and drop it.
    steady = SimpleNamespace(time=time.perf_counter, sleep=time.sleep)
    with patch("slack_sdk.socket_mode.builtin.connection.time", steady):
        yield server
    server.close()


@contextmanager
def pointed_at(server):
    with (
        override_settings(LORE_SLACK_API_URL=server.api_url),
        patch("slackbot.sync.schedule.PACE_SECONDS", 0),
    ):
        yield


@pytest.fixture(autouse=True)
def only_the_fake_slack(slack_server):
    with pointed_at(slack_server):
        yield


@pytest.fixture(scope="session")
def first_sync(slack_server, django_db_setup, django_db_blocker):
    with pointed_at(slack_server), django_db_blocker.unblock():
        scene = Scene(acme(slack_server))
        scene.connect().settle()
        assert (scene.team.violations, Job.objects.exclude(error="").count()) == ([], 0)
        for user, role in ((REVIEWER, "reviewer"), (OPERATOR, "operator")):
            scene.workspace.people.filter(slack_id=user).update(roles=[role])
        snapshot = Snapshot(scene.team)
        scene.close()
        delete_every_row()
    return snapshot


@pytest.fixture
def team(slack_server):
    team = acme(slack_server)
    yield team
    assert team.violations == []


@pytest.fixture
def unconnected(team, transactional_db):
    scene = Scene(team)
    yield scene
    scene.close()
    assert not list(Job.objects.exclude(error="").values_list("kind", "error"))


@pytest.fixture
def lore(first_sync, unconnected, team):
    """Connected to Acme, and in step with it."""
    return unconnected.listen(first_sync.restore(team))


@pytest.fixture
def clock(lore):
    """It starts at noon on the Monday before New York's clocks go forward."""
    with time_machine.travel(datetime(2027, 3, 8, 12, tzinfo=UTC)) as traveller:
        yield Clock(traveller, lore)


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        with zipfile.ZipFile(tmp_path / "Acme Slack export Mar 2026.zip", "w", zipfile.ZIP_DEFLATED) as export:
            for name, each in content.items():
                export.writestr(name, encoded(each))
        return export_import(path=tmp_path / export.filename, options=Options(**options), door=Door.CLI)[1]

    return load
