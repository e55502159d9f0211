from io import StringIO

import pytest
from django.core.management import call_command

from memory.errors import InvalidInput, NotAllowed
from slackbot.install.channels import channels_join
from tests.cast import actor
from tests.console.helpers import browser
from tests.slackbot.scene import COLLEAGUE, MEMBER, OPERATOR


def test_an_operator_picks_public_channels_and_lore_joins_them(lore, team):
    design, sales, legal = (team.channel(name, [MEMBER, COLLEAGUE]) for name in ("design", "sales", "legal"))
    team.channel("board", [MEMBER], family="groups")
    team.say(design, MEMBER, "The logo is teal.")
    console = browser(lore.person(OPERATOR))
    page = console.get("/console/slack/join/").text
    assert ["#design" in page, "#board" in page, "#general" in page] == [True, False, False]
    console.post("/console/slack/join/", {"channel": [design.id]})
    call_command("setup", "--join", "#sales", stdout=StringIO())
    lore.settle()
    assert [team.bot in each.members for each in (design, sales, legal)] == [True, True, False]
    assert "The logo is teal." in lore.texts(design)
    with pytest.raises(InvalidInput, match="Did you mean #legal"):
        channels_join(actor=actor(lore.person(OPERATOR)), names=["legl"])
    with pytest.raises(NotAllowed):
        channels_join(actor=actor(lore.person(MEMBER)), names=["legal"])


def test_an_app_that_may_not_join_is_told_how_and_goes_on_working(lore, team):
    team.scopes = [each for each in team.scopes if each != "channels:join"]
    console = browser(lore.person(OPERATOR))
    assert "add the bot scope channels:join" in console.get("/console/slack/join/").text
    assert "The app lacks" not in console.get("/console/slack/").text
