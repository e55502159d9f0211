from research.glossary.entries import term_define
from tests.cast import actor
from tests.helpers import tables_holding
from tests.slackbot.fake.limits import shown
from tests.slackbot.fake.team import buttons
from tests.slackbot.scene import CHIEF, COLLEAGUE, GUEST, INSIDER, MEMBER

UNKNOWN = "who is the vendor for the Heron migration?"


def test_home_teaches_then_shows_what_waits_for_this_person(lore, team, clock):
    assert "/invite @Lore" in shown(lore.home(MEMBER))
    lore.say(team.general, MEMBER, "The office wifi is called Sparrow.", days_ago=400)
    lore.say(team.general, MEMBER, "I will send the pricing deck on Friday.")
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    price = lore.say(team.general, COLLEAGUE, "The Pro plan costs $35 a month.")
    lore.say(team.exec, INSIDER, "The Heron budget is $5,000.")
    text = shown(lore.home(MEMBER))
    for title in ("Your open commitments", "Conflicts that wait", "Fading", "#general, #partners"):
        assert title in text
    assert text.count("pricing deck") == 1
    assert "Heron" not in text
    assert "#exec" not in text
    for label in ("Done", "Still true", "Keep $35 a month"):
        (button,) = (each for each in buttons(team.homes[MEMBER]) if label.startswith(each["text"]["text"]))
        team.interact(team.direct(MEMBER), MEMBER, {"type": "block_actions", "actions": [button], "channel": None})
        lore.settle()
    assert {each["text"]["text"] for each in buttons(team.homes[MEMBER])} == {"Dismiss"}
    assert "Sparrow" in shown(team.homes[MEMBER]).split("Strongest facts")[1]
    assert "$35" in shown(team.homes[MEMBER])
    team.delete(team.general, price)
    lore.settle()
    assert "$35" not in shown(team.homes[MEMBER])


def test_home_is_drawn_again_when_access_narrows_in_any_way(lore, team):
    team.say(team.partners, MEMBER, "The Heron budget is $5,000.")
    lore.say(team.exec, INSIDER, "The Egret plan is $79 a month.")

    def homes():
        lore.settle()
        return [[word for word in ("Heron", "Egret") if word in shown(team.homes[user])] for user in users]

    for user in (users := (INSIDER, CHIEF, COLLEAGUE)):
        lore.home(user)
    assert homes() == [["Heron", "Egret"], ["Heron", "Egret"], ["Heron"]]
    team.leave(team.exec, INSIDER)
    team.change_user(CHIEF, is_restricted=True)
    assert homes() == [["Heron"], ["Egret"], ["Heron"]]
    team.partners.family = "groups"  # and no event tells of it
    lore.restart()
    assert homes() == [["Heron"], ["Egret"], []]


def test_a_briefing_cites_what_a_newcomer_needs_and_nothing_hidden(lore, team):
    team.say(team.pricing, MEMBER, "We decided that the Pro plan is $29 a month.", days_ago=20)
    team.say(team.pricing, COLLEAGUE, "We changed the Pro plan to $49 a month.", days_ago=3)
    team.say(team.pricing, MEMBER, "Bo Lund owns billing.", days_ago=2)
    team.say(team.pricing, MEMBER, "ARR stands for annual recurring revenue.", days_ago=1)
    team.say(team.pricing, MEMBER, "I will send the pricing deck on Friday.")
    team.say(team.exec, INSIDER, "Heron is our code name for the merger.")
    lore.say(team.exec, INSIDER, "The Heron budget is $5,000.")
    term_define(actor=actor(lore.person(MEMBER)), term="Pro", meaning="the paid tier")
    text = shown(lore.command(team.general, CHIEF, "brief <#CPRICING|pricing>"))
    for expected in ("Recent reversals", "Owners", "was $29", "Open commitments"):
        assert expected in text
    terms = text.split("*Local terms*")[1]
    assert ("ARR: annual recurring revenue" in terms, "Pro: the paid tier" in terms) == (True, True)
    assert all("(<http" in line for line in text.split("\n") if line.startswith("•"))
    assert "$49" in shown(lore.command(team.general, CHIEF, "brief Pro plan"))
    assert "no channel" in shown(lore.command(team.partners, GUEST, "brief #pricing"))
    assert "Heron" not in shown(lore.ask(team.general, INSIDER, "brief #exec"))
    assert "Heron: merger" in shown(lore.directs(INSIDER)[-1])


def test_ask_them_sends_nothing_until_the_asker_clicks_and_keeps_the_reply(lore, team):
    lore.say(team.general, COLLEAGUE, "Any thoughts on the Heron migration?")
    lore.say(team.exec, CHIEF, "Is the Heron migration worth it?")
    card = lore.ask(team.general, MEMBER, UNKNOWN)
    assert "|Bo Lund> has talked about this" in shown(card)
    assert "Only the person who asked" in lore.click(team.general, INSIDER, card, "Ask them")
    assert lore.directs(COLLEAGUE) == []
    assert UNKNOWN in shown(lore.command(team.general, INSIDER, "gaps"))
    for _ in range(2):
        lore.click(team.general, MEMBER, card, "Ask them")
    lore.restart()
    (asked,) = lore.directs(COLLEAGUE)
    assert lore.directs(CHIEF) == []
    team.click(team.direct(COLLEAGUE), COLLEAGUE, asked, "Answer")
    team.submit(COLLEAGUE, lore.opened(), answer="Kestrel Systems")
    assert "Remembered in #general" in shown(lore.whispered(COLLEAGUE))
    assert "Kestrel Systems" in shown(lore.directs(MEMBER)[-1])
    assert shown(lore.command(team.general, INSIDER, UNKNOWN)).startswith("*Kestrel Systems")
    assert "No question is waiting" in shown(lore.command(team.general, INSIDER, "gaps"))


def test_a_private_question_stays_private_and_a_thread_reply_answers_it(lore, team):
    lore.say(team.general, COLLEAGUE, "Any thoughts on the Heron migration?")
    lore.say(team.exec, CHIEF, "Is the Heron migration worth it?")
    card = lore.command(team.general, INSIDER, UNKNOWN)
    assert "Cyrus Vale" in shown(card).split("talked about")[0].split("\n")[-1]
    assert "No question is waiting" in shown(lore.command(team.general, COLLEAGUE, "gaps"))
    team.leave(team.exec, CHIEF)
    lore.settle()
    lore.click(team.general, INSIDER, card, "Ask them")
    assert lore.directs(CHIEF) == []
    lore.tell(COLLEAGUE, "The vendor for the Heron migration is Kestrel.", thread=lore.directs(COLLEAGUE)[0])
    assert "Kestrel" in shown(lore.directs(INSIDER)[-1])


def test_a_person_exports_erases_and_opts_out(lore, team):
    lore.say(team.general, INSIDER, "The Heron plan is $29 a month.")
    lore.say(team.exec, INSIDER, "We decided to acquire Heronsoft.")
    lore.say(team.general, COLLEAGUE, "The Team plan is $99 a month.", days_ago=2)
    lore.tell(INSIDER, "remind me tomorrow about Heron")
    lore.tell(INSIDER, "where does a Heron nest?")
    team.leave(team.exec, INSIDER)
    lore.settle()
    card = lore.command(team.general, INSIDER, "me")
    assert "Messages: 1" in shown(card)
    lore.click(team.general, INSIDER, card, "Export")
    export = lore.directs(INSIDER)[-1]["uploaded"]
    assert [each["text"] for each in export["messages"]] == ["The Heron plan is $29 a month."]
    assert "Heronsoft" not in str(export)
    assert len(export["reminders"]) == len(export["questions"]) == 1

    lore.click(team.general, INSIDER, card, "Erase everything")
    assert "opted out" in lore.click(team.general, INSIDER, card, "Opt out")
    lore.say(team.general, INSIDER, "The Heron plan is $39 a month.")
    lore.restart()
    assert tables_holding("Heron") == []
    assert lore.texts(team.general) == ["The Team plan is $99 a month."]
    lore.say(team.general, INSIDER, "@Lore remember the Wren plan is $5 a month")
    assert "Remembered in #general" in shown(lore.whispered(INSIDER))
