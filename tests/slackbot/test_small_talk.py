import pytest

from slackbot.answers.small_talk import HELP, reply_to_small_talk
from slackbot.models import Gap
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import MEMBER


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
