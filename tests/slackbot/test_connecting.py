import io
import json
from urllib.parse import parse_qs, urlsplit

import pytest
from django.core.management import call_command

from integrations.secrets import encrypt
from memory.access import Actor, Door
from memory.errors import InvalidInput
from memory.models import Message, Workspace
from memory.pipeline import catch_up
from slackbot.export.importer import Options, export_import
from slackbot.health import check_slack
from slackbot.install.connection import connect_from_settings
from slackbot.manifest import manifest
from slackbot.models import Installation
from slackbot.runtime.bot import running_bot
from tests.console.helpers import browser
from tests.helpers import tables_holding
from tests.scripted import ScriptedModel, capable
from tests.slackbot.scene import CHIEF, INSIDER, MEMBER, OPERATOR, until


def setup(monkeypatch, typed, *arguments):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    call_command("setup", *arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def test_setup_prints_the_link_checks_the_tokens_and_stores_them_encrypted(db, team, monkeypatch):
    with pytest.raises(InvalidInput, match="Give both tokens"):
        setup(monkeypatch, team.bot_token)
    with pytest.raises(InvalidInput, match=r"The app token was refused \(invalid_auth\)"):
        setup(monkeypatch, f"{team.bot_token}\nxapp-1-wrong")
    assert not Workspace.objects.exists()

    output = setup(monkeypatch, f"{team.app_token}\n{team.bot_token}\n", "--guests")
    (link,) = (word for word in output.split() if word.startswith("https://api.slack.com/apps?"))
    assert json.loads(parse_qs(urlsplit(link).query)["manifest_json"][0]) == manifest(agent=False)
    assert "Connected Acme" in output
    assert Workspace.objects.get().domain == "acme.slack.com"
    assert tables_holding(team.bot_token) == tables_holding(team.app_token) == []


def test_setup_in_a_terminal_goes_on_to_the_language_model(db, team, monkeypatch, settings):
    monkeypatch.setattr("sys.stdin", typed := io.StringIO("1\nlarge\nno\n"))
    typed.isatty, secrets = lambda: True, iter([team.app_token, team.bot_token, "swordfish"])
    for module in ("slackbot.management.commands.setup", "integrations.llm.setup"):
        monkeypatch.setattr(f"{module}.getpass", lambda question: next(secrets))
    with ScriptedModel(settings) as model:
        model.will(capable)
        call_command("setup", stdout=(output := io.StringIO()))
    assert "Lore now uses large" in output.getvalue()
    assert set(model.keys) == {"swordfish"}


def test_the_environment_connects_one_workspace_and_doctor_names_a_missing_scope(db, team, settings):
    assert [finding.level for finding in check_slack()] == ["warning"]
    settings.LORE_SLACK_BOT_TOKEN, settings.LORE_SLACK_CHANNELS = team.bot_token, "general,#pricing"
    with pytest.raises(InvalidInput, match="LORE_SLACK_APP_TOKEN is not set"):
        connect_from_settings()
    settings.LORE_SLACK_APP_TOKEN = team.app_token
    team.scopes.remove("reactions:write")
    for _ in range(2):
        (error,) = (finding for finding in check_slack() if finding.level == "error")
        assert "lacks the scope reactions:write" in error.detail
        connect_from_settings()
    assert Installation.objects.get().allowed_channels == ["general", "pricing"]


def test_another_apps_token_is_refused_by_setup_and_doctor(db, team, slack_server, monkeypatch, settings):
    other = slack_server.team("Acme")
    with pytest.raises(InvalidInput, match=f"app token belongs to the Slack app {other.app_id}"):
        setup(monkeypatch, f"{team.bot_token}\n{other.app_token}\n")
    settings.LORE_SLACK_BOT_TOKEN, settings.LORE_SLACK_APP_TOKEN = team.bot_token, other.app_token
    assert [finding.level for finding in check_slack()] == ["error"]


@pytest.mark.parametrize("names_its_app", [True, False])
def test_a_bot_with_another_apps_token_does_not_claim_to_listen(lore, slack_server, names_its_app):
    other = slack_server.team("Acme")
    other.app_token = other.app_token if names_its_app else "xapp-1-nameless"
    Installation.objects.update(app_token=encrypt(other.app_token))
    with running_bot():
        until(lambda: "belongs to the Slack app" in Installation.objects.get().error)
        assert not Installation.objects.get().is_listening
    assert bool(other.connections) != names_its_app


def test_a_workspace_added_in_the_console_is_served_with_no_restart(lore, team, slack_server):
    globex = slack_server.team("Globex")
    lobby = globex.channel("general", [stan := globex.user("Stan Grey"), globex.bot])
    tokens = {"action": "connect", "bot_token": globex.bot_token, "app_token": globex.app_token}
    assert browser(lore.person(MEMBER)).post("/console/slack/", tokens).status_code == 403
    console = browser(lore.person(OPERATOR))
    with running_bot():
        page = console.post("/console/slack/", tokens, follow=True).text
        assert ("Connected Globex" in page, globex.bot_token in page) == (True, False)
        assert ("#pricing" in page, "#exec" in page) == (True, False)
        until(lambda: globex.sockets)
        question = globex.say(lobby, stan, "@Lore help")
        until(lambda: globex.posts(lobby, question))
        assert console.post("/console/slack/", tokens).status_code == 403  # it is now somebody else's

        console.post("/console/slack/", {"action": "disconnect", "confirmation": "yes"})
        assert Installation.objects.active().count() == 2
        console.post("/console/slack/", {"action": "disconnect", "confirmation": "acme"})
        assert [str(each) for each in Installation.objects.active()] == ["Globex"]
    assert globex.violations == []


def test_an_imported_workspace_joins_up_with_the_live_one(unconnected, team, tmp_path):
    with team.unheard():
        said = {
            "pricing": team.say(team.pricing, MEMBER, "The Pro plan is $29 a month.", days_ago=9),
            "exec": team.say(team.exec, CHIEF, "猫", days_ago=9),
        }
        team.leave(team.exec, INSIDER)
    files = {
        "users.json": [{"id": user, "name": user.lower()} for user in (MEMBER, CHIEF, INSIDER, "UGONE")],
        "channels.json": [{"id": "CPRICING", "name": "pricing", "members": [MEMBER]}],
        "groups.json": [{"id": f"C{name.upper()}", "name": name, "members": [INSIDER]} for name in ("exec", "board")],
        "board/2026-01-01.json": [said["exec"]],
    } | {f"{name}/2026-01-01.json": [message] for name, message in said.items()}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    imported, _ = export_import(path=tmp_path, options=Options(), door=Door.CLI)
    catch_up(imported)

    lore = unconnected.connect()
    lore.settle()
    assert (Workspace.objects.get(), Message.objects.count(), len(lore.facts())) == (imported, 3, 1)
    # From now on only Slack says who may read what.
    assert Message.objects.visible_to(Actor.of(lore.person(INSIDER), Door.SLACK)).count() == 1
    assert lore.person("UGONE").is_outsider
