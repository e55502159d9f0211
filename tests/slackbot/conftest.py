import zipfile
from datetime import UTC, datetime

import pytest
import time_machine

from memory.access import Door
from memory.models import Job
from slackbot.export.importer import Options, export_import
from tests.slackbot.clock import Clock
from tests.slackbot.exports import encoded
from tests.slackbot.fake import research  # noqa: F401
from tests.slackbot.fake.server import FakeSlack
from tests.slackbot.scene import OPERATOR, REVIEWER, Scene, acme


@pytest.fixture(scope="session")
def slack_server():
    server = FakeSlack()
    yield server
    server.close()


@pytest.fixture(autouse=True)
def only_the_fake_slack(settings, slack_server, monkeypatch):
    settings.LORE_SLACK_API_URL = slack_server.api_url
    monkeypatch.setattr("slackbot.sync.schedule.PACE_SECONDS", 0)
    # There is no broker, and finding that out is slow.
    monkeypatch.setattr("memory.work.jobs.wake_worker", lambda: None)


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
def lore(unconnected):
    """Connected to Acme, and in step with it."""
    unconnected.connect().settle()
    for user, role in ((REVIEWER, "reviewer"), (OPERATOR, "operator")):
        unconnected.workspace.people.filter(slack_id=user).update(roles=[role])
    return unconnected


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
