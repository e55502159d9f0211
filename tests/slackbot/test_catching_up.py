from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import COLLEAGUE, INSIDER, MEMBER

CHOICE = "We decided to use Heron for invoices."


def test_a_thread_is_summarised_by_mention_or_shortcut_and_the_card_goes_with_an_edit(lore, team):
    thread = team.say(team.general, COLLEAGUE, "Which billing vendor should handle the invoice migration?")
    choice = lore.say(team.general, MEMBER, CHOICE, thread)
    team.shortcut(team.general, INSIDER, thread, "summarise_this")
    assert CHOICE in shown(lore.whispered(INSIDER))
    card = lore.ask(team.general, INSIDER, "summarise this thread", thread)
    assert f"p{choice['ts'].replace('.', '')}" in shown(card)
    assert lore.directs(INSIDER) == []
    team.edit(team.general, choice, "We decided to use Egret for invoices.")
    lore.settle()
    assert "Heron" not in shown(card)


def test_a_private_channel_is_summarised_only_in_private(lore, team):
    lore.say(team.exec, INSIDER, CHOICE)
    assert "no such channel" in shown(lore.ask(team.general, INSIDER, f"catch me up on <#{team.exec.id}|exec>"))
    assert CHOICE in shown(lore.directs(INSIDER)[-1])
    assert "Nothing was said in #general" in shown(lore.command(team.general, INSIDER, "catch up"))
    assert "No question is waiting" in shown(lore.command(team.general, INSIDER, "gaps"))


def test_the_log_comes_as_a_message_or_as_a_canvas_that_goes_with_its_sources(lore, team):
    choice = lore.say(team.pricing, MEMBER, CHOICE)
    assert CHOICE in shown(lore.ask(team.pricing, COLLEAGUE, "log"))
    assert "Open the log" in shown(lore.ask(team.general, COLLEAGUE, f"log <#{team.pricing.id}|pricing> as a canvas"))
    (canvas,) = team.called("canvases.create")
    assert CHOICE in canvas["document_content"]["markdown"]
    team.delete(team.pricing, choice)
    lore.settle()
    assert team.called("canvases.delete") == [{"canvas_id": "F1"}]
