"""Dismissing a fact from a card or a list, and correcting an answer that has no one fact behind it."""

from memory.facts.quotations import quotation_remember
from tests.cast import actor
from tests.slackbot.fake.limits import shown
from tests.slackbot.fake.team import buttons
from tests.slackbot.scene import CHIEF, MEMBER, PRICE


def labels(card):
    return [each["text"]["text"] for each in buttons(card)]


def test_one_click_dismisses_from_an_answer_and_one_undoes_it(lore, team):
    message = lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    card = lore.ask(team.general, CHIEF, PRICE)
    assert message.get("reactions")
    assert "Only its author" in lore.click(team.general, CHIEF, card, "Dismiss")
    team.click(team.general, MEMBER, card, "Dismiss")
    receipt = lore.whispered(MEMBER)
    assert (lore.facts(), message.get("reactions") or None) == ([], None)
    assert lore.texts(team.pricing) == ["The Pro plan is $29 a month."]
    assert "It is back" in lore.click(team.general, MEMBER, receipt, "Undo")
    assert len(lore.facts()) == 1


def test_each_row_of_a_list_has_the_button(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    lore.say(team.pricing, MEMBER, "The office opens at 8am.")
    listed = lore.ask(team.general, MEMBER, "what changed this week?")
    for card in (listed, lore.command(team.general, MEMBER, "changes"), lore.command(team.pricing, MEMBER, "brief")):
        assert labels(card).count("Dismiss") == 2
    assert "Dismissed" in lore.click(team.general, MEMBER, listed | {"blocks": listed["blocks"][:2]}, "Dismiss")
    assert len(lore.facts()) == 1


def test_home_is_drawn_again_after_a_dismissal(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    assert labels(lore.home(CHIEF)) == []
    button = buttons(lore.home(MEMBER))[0]
    team.interact(team.direct(MEMBER), MEMBER, {"type": "block_actions", "actions": [button], "channel": None})
    lore.settle()
    assert "$29" not in shown(team.homes[MEMBER])


def test_an_item_of_a_list_is_corrected_in_a_modal(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    lore.say(team.pricing, MEMBER, "The office opens at 8am.")
    team.click(team.general, MEMBER, lore.ask(team.general, CHIEF, "what changed this week?"), "Correct")
    team.submit(MEMBER, lore.opened(), value="$35", reason="I misread the sheet", citation="1 channel:pricing")
    assert "Corrected to $35" in shown(lore.whispered(MEMBER))
    assert lore.facts()[-1].amends.value == "$29 a month"


def test_words_that_are_no_fact_are_corrected_and_other_facts_of_their_message_stand(lore, team):
    filler = "There was a long chat about the weather, the coffee machine and who had the best holiday. " * 3
    lore.workspace.channels.update(captures=False)
    lore.say(team.pricing, MEMBER, f"The office opens at 8am. {filler}The Pro plan is $29 a month.")
    said = {"actor": actor(lore.person(MEMBER)), "message": lore.channel(team.pricing).messages.get()}
    other = quotation_remember(**said, quote="The office opens at 8am.").fact
    card = lore.ask(team.general, CHIEF, PRICE)
    assert "$29" in shown(card).partition("\n")[0]
    team.click(team.general, MEMBER, card, "Correct")
    team.submit(MEMBER, lore.opened(), value="$35", reason="I misread the sheet")
    assert "Corrected to $35" in shown(lore.whispered(MEMBER))
    assert lore.facts()[-1].amends != other
    assert shown(lore.ask(team.general, CHIEF, PRICE)).startswith("*$35")
