from io import StringIO

import pytest
from django.core.management import call_command

from memory.errors import InvalidInput, NotAllowed
from slackbot.answers.small_talk import HELP, reply_to_small_talk
from slackbot.install.channels import channels_join
from slackbot.models import Gap
from tests.cast import actor
from tests.console.helpers import browser
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import COLLEAGUE, MEMBER, OPERATOR


@pytest.mark.parametrize(
    "text", ["thanks!", "Thank you so much :pray:", "ok, got it", "👍", "that's wrong", "good bot"]
)
def test_a_courtesy_is_no_question(text):
    assert reply_to_small_talk(text)
    assert not HELP.fullmatch(text)


@pytest.mark.parametrize("text", ["", "what can you do", "hi there, who are you?", "can you help me?", "Good morning!"])
def test_a_call_for_help_is_no_question(text):
    assert HELP.fullmatch(text)


@pytest.mark.parametrize(
    "text",
    ["thanks, and who owns billing", "is that ok", "help me choose a vendor", "what do you know about Heron", "价格"],
)
def test_a_question_is_neither(text):
    assert not reply_to_small_talk(text)
    assert not HELP.fullmatch(text)


def test_thanks_and_a_call_for_help_leave_no_gap(lore, team):
    assert shown(lore.ask(team.general, MEMBER, "thanks!")) == "You're welcome."
    assert "/lore remind" in shown(lore.tell(MEMBER, "what can you do"))
    assert not Gap.objects.exists()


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
