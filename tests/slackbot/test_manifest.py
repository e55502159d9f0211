"""The manifests ask for what the code uses and no more, and both agree with Slack's own schemas."""

import json
import re

import pytest
from jsonschema import validate

from memory.work.jobs import load_handlers
from slackbot.intake.handlers import EVENT_HANDLERS, INTERACTION_HANDLERS
from slackbot.intake.inbox import SLASH_COMMAND
from slackbot.manifest import AGENT_SCOPES, SCOPES, manifest
from slackbot.models import Event
from tests.helpers import ROOT, SHARED, needs_shared_data
from tests.slackbot.fake.methods import METHODS

CONTRACT = SHARED / "slack-contract"
METHOD_NAME = re.compile(
    r'"((?:agents|apps|assistant|auth|canvases|chat|conversations|files|reactions|users|views)\.[\w.]+)"'
)
# The scopes that bring events or features, or that depend on the kind of conversation, rather than on the method.
NEEDED_FOR = {
    "app_mentions:read": "app_mention",
    "channels:history": "message.channels",
    "groups:history": "message.groups",
    "im:history": "message.im",
    "channels:read": "channel_rename",
    "groups:read": "group_rename",
}


def contract(path):
    return json.loads((CONTRACT / path).read_text())


def parts(agent):
    app = manifest(agent=agent)
    return set(app["oauth_config"]["scopes"]["bot"]), set(app["settings"]["event_subscriptions"]["bot_events"])


def methods_used():
    sources = (path.read_text() for path in (ROOT / "slackbot").rglob("*.py") if "export" not in path.parts)
    return {name for source in sources for name in METHOD_NAME.findall(source)}


def test_the_scopes_are_exactly_those_of_the_methods_and_events_in_use():
    scopes, events = parts(agent=True)
    needed = {METHODS[name].scope for name in methods_used()} - {""}
    assert scopes == needed | {scope for scope, event in NEEDED_FOR.items() if event in events} | {"commands"}
    assert parts(agent=False)[0] == scopes - {"assistant:write"}
    assert "agent_view" not in manifest(agent=False)["features"]


def test_every_subscription_has_a_handler_and_every_handler_a_subscription():
    load_handlers()
    assert {event.split(".")[0] for event in parts(agent=True)[1]} == EVENT_HANDLERS.keys() - {SLASH_COMMAND}
    assert all(each["callback_id"] in INTERACTION_HANDLERS for each in manifest(agent=True)["features"]["shortcuts"])


def test_the_docs_give_the_reason_for_each_scope():
    page = (ROOT / "docs/slack-setup.md").read_text()
    assert set(re.findall(r"^\| `([\w:.]+)` \| To ", page, re.MULTILINE)) == set(SCOPES | AGENT_SCOPES)


@needs_shared_data
@pytest.mark.parametrize("agent", [True, False])
def test_the_manifests_pass_slacks_schema_and_name_lists(agent):
    validate(manifest(agent=agent), contract("manifest/manifest.schema.1.0.0.json"))
    (scopes, events), names = parts(agent), contract("manifest/allowed-names.json")
    assert scopes <= set(names["bot_scopes"])
    assert events <= set(names["events"])
    for event, any_of in contract("events/_scopes.json").items():
        assert event not in events or not any_of or scopes & set(any_of), event


@needs_shared_data
def test_the_fake_holds_to_slacks_method_schemas():
    for name, method in METHODS.items():
        schema = contract(f"methods/{name}.json") | contract("methods/_corrections.json").get(name, {})
        assert set(schema["required"]) <= method.arguments <= set(schema["args"]), name
        assert method.scope in str(schema["scope"]), name


@needs_shared_data
def test_every_sample_payload_is_handled(lore, team):
    team.channels["C111"] = team.channel("111", [team.bot])
    for name in ("W111", "U111", "U222", "W222"):
        team.users[name] = {"id": name, "team_id": team.id, "name": name}
    paths = sorted(CONTRACT.glob("events/[cf]*/[!_]*.json"), key=lambda path: path.stem.startswith(("app_un", "tok")))
    for number, path in enumerate(paths):
        sample = json.loads(path.read_text().replace("https://hooks.slack.invalid", f"http://{team.server.host}"))
        sample = sample.get("payload", sample)
        if "trigger_id" in sample:
            ours = {"team_id": team.id, "team": {"id": team.id}, "trigger_id": f"sample.{number}"}
            team.send("slash_commands" if "command" in sample else "interactive", sample | ours)
        elif not path.stem.startswith(("envelope.hello", "envelope.disc", "view_closed")):
            team.emit(sample.get("event", sample) | {"event_time": None}, "app_mention")
        lore.settle(patience=0)
    assert Event.objects.filter(payload__isnull=True).count() == Event.objects.count() > 50
