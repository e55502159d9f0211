import gc
import shutil
import tempfile
from pathlib import Path
from unittest.mock import AsyncMock, patch

import pytest
from django.db import connection
from servestatic.middleware import ServeStaticMiddleware

from lore_project.startup.servers import migrate, running_servers
from memory.models import Workspace
from memory.signals import workspace_opened
from tests.cast import Cast
from tests.helpers import delete_every_row


def pytest_collection_finish():
    gc.freeze()  # what was imported lasts, and searching it for garbage slows every test


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    """Tests run on the embedded Postgres of their throwaway home, set up as for a user's first command."""
    with running_servers(), patch("django.test.TransactionTestCase._fixture_teardown", lambda _: delete_every_row()):
        with django_db_blocker.unblock(), connection.cursor() as cursor:
            migrate()
            cursor.execute("ALTER DATABASE lore SET synchronous_commit = off; SET synchronous_commit = off")
        yield


@pytest.fixture(scope="session", autouse=True)
def static_files_listed_once():
    """Each test client loads the middleware anew, and would walk every static folder."""
    files = ServeStaticMiddleware(AsyncMock()).files
    with patch.object(ServeStaticMiddleware, "add_files_from_finders", lambda self: self.files.update(files)):
        yield


@pytest.fixture
def cast(db):
    cast = Cast()
    workspace_opened.send(sender=Workspace, workspace=cast.workspace)
    return cast


@pytest.fixture
def home():
    """An empty `LORE_HOME`, as `mktemp -d` makes one."""
    folder = Path(tempfile.mkdtemp(prefix="lore-home-"))
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def ticket_server():
    from tests.tickets import serving

    with serving() as server:
        yield server


@pytest.fixture
def tickets(ticket_server):
    ticket_server.calls.clear()
    return ticket_server
