"""A person hears when someone else replaces what they decided, and sees who will read a correction."""

import pytest

from memory.models import Fact
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import CHIEF, COLLEAGUE, GUEST, INSIDER, MEMBER

PRICE, CHANGE = "The Pro plan is $29 a month.", "The Pro plan goes up to $49 a month."


def test_the_author_is_told_once_and_disputes_it_in_one_click(lore, team):
    lore.say(team.pricing, MEMBER, PRICE)
    lore.say(team.general, COLLEAGUE, CHANGE)
    lore.restart()
    (card,) = lore.directs(MEMBER)
    assert "$29 a month is now $49 a month" in shown(card)
    assert lore.directs(COLLEAGUE) == []
    assert "Disputed" in lore.click(team.direct(MEMBER), MEMBER, card, "Dispute")
    assert "now disputed" in shown(card)
    assert "Which is right" in shown(lore.directs(COLLEAGUE)[0])


def test_nobody_is_told_of_their_own_change_a_hidden_one_or_when_muted(lore, team):
    lore.say(team.pricing, MEMBER, PRICE)
    lore.say(team.pricing, MEMBER, CHANGE)
    lore.say(team.exec, INSIDER, "The Pro plan goes up to $79 a month.")
    assert lore.directs(MEMBER) == []
    lore.command(team.pricing, MEMBER, "mute")
    lore.say(team.pricing, COLLEAGUE, "The Pro plan goes down to $59 a month.")
    assert lore.directs(MEMBER) == []
    assert "$79 a month is now $59" in shown(lore.directs(INSIDER)[0])


def test_a_guests_change_asks_the_member_to_settle_it(lore, team):
    team.join(team.pricing, GUEST)
    lore.say(team.pricing, MEMBER, PRICE)
    lore.say(team.pricing, GUEST, "The Pro plan is now $1 a month.")
    (card,) = lore.directs(MEMBER)
    assert "Which is right" in shown(card)
    assert "(guest) in #pricing" in shown(card)
    answer = shown(lore.ask(team.general, COLLEAGUE, "how much is the Pro plan?"))
    assert answer.index("$29") < answer.index("$1 ") < answer.index("(guest)")


@pytest.mark.parametrize(("chosen", "channel"), [({}, "exec"), ({"scope": "channel:general"}, "general")])
def test_a_correction_in_slack_stays_narrow_until_it_is_widened(lore, team, chosen, channel):
    lore.say(team.exec, CHIEF, "The Pro plan is $29 a month.")
    lore.say(team.general, CHIEF, "Pro plan: $29 a month.")
    team.click(team.general, CHIEF, lore.ask(team.general, CHIEF, "how much is the Pro plan?"), "Correct")
    view = lore.opened()
    (select,) = (block["element"] for block in view["blocks"] if block.get("block_id") == "scope")
    assert select["initial_option"]["text"]["text"] == "Members of #exec"
    team.submit(CHIEF, view, value="$35", reason="The Heron deal", **chosen)
    assert "Corrected to $35" in shown(lore.whispered(CHIEF))
    assert Fact.objects.get(origin=Fact.Origin.CORRECTED).channel.name == channel
