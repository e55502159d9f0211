import pytest
from asgiref.sync import async_to_sync, sync_to_async
from asgiref.testing import ApplicationCommunicator
from channels.layers import get_channel_layer

from lore_project.asgi import application
from lore_project.console import websocket
from lore_project.console.live_updates import workspace_group
from tests.cast import Cast
from tests.console.helpers import browser, stated


@pytest.fixture
def cast(transactional_db, settings, monkeypatch):
    settings.CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
    monkeypatch.setattr(websocket, "SECONDS_BETWEEN_UPDATES", 0)
    return Cast()


async def connect(session, origin="http://localhost:8096"):
    headers = {"host": "localhost:8096", "origin": origin, "cookie": f"lore_session={session}"}
    scope = {
        "type": "websocket",
        "path": websocket.PATH,
        "headers": [(k.encode(), v.encode()) for k, v in headers.items()],
    }
    socket = ApplicationCommunicator(application, scope)
    await socket.send_input({"type": "websocket.connect"})
    return socket, (await socket.receive_output(60))["type"]


def test_a_socket_needs_a_session_and_the_consoles_origin_and_ends_with_the_session(cast):
    client = browser(cast.member)
    session = client.cookies["lore_session"].value

    async def walk():
        assert (await connect("none"))[1] == "websocket.close"
        assert (await connect(session, "http://localhost:9000"))[1] == "websocket.close"
        socket, outcome = await connect(session)
        assert outcome == "websocket.accept"
        assert "waiting" in (await socket.receive_output(60))["text"]
        await sync_to_async(client.logout)()
        await get_channel_layer().group_send(workspace_group(cast.workspace.pk), {"type": "changed"})
        assert (await socket.receive_output(60))["type"] == "websocket.close"

    async_to_sync(walk)()


def test_a_private_fact_changes_nothing_that_an_outsiders_socket_sends(cast):
    def states():
        return [websocket.state_for(websocket.actor_for_user(each.user_id)) for each in people]

    people = [cast.superuser, cast.chief]
    for person in people:
        browser(person)
        person.refresh_from_db()
    before = states()
    stated(cast.exec, cast.insider, "The codename is Heron.")
    assert [old == new for old, new in zip(before, states(), strict=True)] == [True, False]
