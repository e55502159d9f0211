import re

from memory.auth.signin import link_holder
from tests.helpers import tables_holding
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import CHIEF, COLLEAGUE, INSIDER, MEMBER, PRICE


def test_help_names_every_command(lore, team):
    for typed in ("", "help"):
        text = shown(lore.command(team.general, MEMBER, typed))
        assert all(f"/lore {name}" in text for name in ("help", "remember", "search", "changes", "console"))


def test_a_command_answers_its_asker_alone_even_where_lore_is_absent(lore, team):
    lore.say(team.exec, CHIEF, "The Pro plan is $79 a month.")
    elsewhere = team.channel("random", [MEMBER, INSIDER])
    assert shown(lore.command(elsewhere, INSIDER, PRICE)).startswith("*$79")
    assert "$79" not in shown(lore.command(elsewhere, MEMBER, PRICE))
    assert "for you alone" in shown(lore.command(elsewhere, MEMBER, "remember lunch is at noon"))
    assert "in #general" in shown(lore.command(team.general, MEMBER, "remember the office opens at 8am"))
    assert "Say what to remember" in shown(lore.command(team.general, MEMBER, "remember"))


def test_search_and_changes_mark_what_was_replaced_and_hide_what_is_private(lore, team):
    team.say(team.pricing, MEMBER, "The Pro plan is $29 a month.", days_ago=20)
    team.say(team.pricing, COLLEAGUE, "We changed the Pro plan to $49 a month.")
    lore.say(team.exec, CHIEF, "We decided that the codename is Heron.")

    found = shown(lore.command(team.general, MEMBER, "search Pro plan from:<@UMINA|mina> in:<#CPRICING|pricing>"))
    assert ("$29" in found, "Superseded by" in found, "$49" in found) == (True, True, False)
    assert "Heron" not in shown(lore.command(team.general, MEMBER, "search codename"))
    changes = shown(lore.command(team.general, MEMBER, "changes"))
    assert ("$49" in changes, "was $29" in changes, "Heron" in changes) == (True, True, False)
    assert "$49" not in shown(lore.command(team.general, CHIEF, "changes <#CEXEC|exec> 30"))
    assert "Heron" not in shown(lore.ask(team.general, CHIEF, "changes"))
    assert "Heron" in shown(lore.directs(CHIEF)[-1])


def test_the_console_link_is_private_and_never_stored(lore, team):
    question = team.say(team.general, MEMBER, "@Lore console")
    (token,) = re.findall(r"/console/login/([\w-]+)/", shown(lore.whispered(MEMBER)))
    assert link_holder(token).slack_id == MEMBER
    assert (tables_holding(token), team.posts(team.general, question)) == ([], [])


def test_a_reply_whose_response_url_has_expired_becomes_a_direct_message(lore, team):
    team.command(team.general, MEMBER, "help")
    for grant in team.response_urls.values():
        grant["expires"] = 0
    lore.settle()
    assert "/lore search" in shown(lore.directs(MEMBER)[0])
