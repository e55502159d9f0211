from datetime import timedelta

import pytest
from django.utils import timezone

from memory.access import Actor, Door
from memory.audit import audit
from memory.facts.lifecycle import fact_forget
from memory.ingest.erasure import messages_erase
from memory.models import Message
from slackbot.models import Presence
from tests.helpers import run_one_job, tables_holding
from tests.slackbot.fake.limits import shown
from tests.slackbot.fake.team import reactions
from tests.slackbot.scene import CHIEF, COLLEAGUE, INSIDER, MEMBER


def test_invited_to_a_channel_lore_says_hello_once_and_backfills_in_silence(lore, team):
    launch = team.channel("launch", [MEMBER, COLLEAGUE])
    parent = team.say(launch, MEMBER, "The Pro plan is $29 a month.")
    team.say(launch, COLLEAGUE, "The Pro plan is $39 a month.", thread=parent)
    team.say(launch, COLLEAGUE, "has joined the channel", subtype="channel_join")
    team.say(launch, COLLEAGUE, "@Lore are you there?")
    team.join(launch, team.bot)
    lore.settle()
    lore.restart()
    (hello,) = team.posts(launch)
    assert "I read this channel" in shown(hello)
    assert (len(lore.texts(launch)), len(lore.facts())) == (2, 2)
    assert (reactions(parent), lore.directs(MEMBER)) == ([], [])


def test_a_backfill_waits_out_a_rate_limit_and_resumes_after_a_restart(lore, team):
    team.page_size, launch = 15, team.channel("launch", [MEMBER])
    said = [team.say(launch, MEMBER, f"猫 {number}", days_ago=400 - number) for number in range(50)]
    said += [team.say(launch, MEMBER, f"犬 {number}", thread=said[0]) for number in range(20)]
    team.fail("conversations.history", None, 429)
    team.calls.clear()
    team.join(launch, team.bot)
    lore.accept()
    while len(team.called("conversations.history")) < 2:
        assert run_one_job()
    assert 0 < len(lore.texts(launch)) <= 15

    lore.restart()
    pages = [each.get("cursor") for each in team.called("conversations.history") if each["channel"] == launch.id]
    assert pages[:5] == [None, "1:15", "1:15", "1:30", "1:45"]
    assert sorted(lore.texts(launch)) == sorted(each["text"] for each in said)


def test_an_expired_cursor_starts_the_reading_again(lore, team):
    team.page_size, launch = 2, team.channel("launch", [MEMBER])
    for number in range(5):
        team.say(launch, MEMBER, f"猫 {number}")
    team.fail("conversations.history", None, "invalid_cursor")
    team.join(launch, team.bot)
    lore.settle()
    assert len(lore.texts(launch)) == 5


def test_catching_up_finds_late_replies_edits_and_deletions(lore, team):
    launch = team.say(team.general, MEMBER, "The launch is on 2 May.", days_ago=30)
    aside = team.say(team.general, MEMBER, "a stray Egret", thread=launch, days_ago=29)
    secret = team.say(team.general, MEMBER, "a stray Heron", days_ago=10)
    price = lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    with team.unheard():
        late = team.say(team.general, COLLEAGUE, "The launch has moved to 9 May.", thread=launch)
        team.delete(team.general, secret)
        team.delete(team.general, aside)
        team.edit(team.pricing, price, "The Pro plan is $39 a month.")
    lore.restart()
    assert lore.texts(team.general) == [launch["text"], late["text"]]
    assert late["ts"] in [fact.message.ts for fact in lore.facts()]
    assert lore.texts(team.pricing) == ["The Pro plan is $39 a month."]
    assert tables_holding("Heron") == tables_holding("Egret") == []


def test_what_slack_no_longer_shows_of_the_distant_past_is_not_taken_for_deleted(lore, team):
    old = lore.say(team.general, MEMBER, "from before the plan's limit", days_ago=80)
    del team.general.messages[old["ts"]]
    lore.restart()
    assert Message.objects.live().count() == 1
    assert not Presence.objects.exclude(reading_since=None).exists()


@pytest.mark.parametrize("latest_first", [True, False])
def test_a_long_thread_loses_only_its_deleted_replies(lore, team, latest_first):
    team.page_size, team.latest_replies_first = 3, latest_first
    parent = team.say(team.general, MEMBER, "猫")
    replies = [team.say(team.general, MEMBER, f"犬 {number}", thread=parent) for number in range(10)]
    lore.settle()
    with team.unheard():
        team.delete(team.general, replies.pop(4))
    team.fail("conversations.replies", None, None, "invalid_cursor")
    lore.restart()
    assert lore.texts(team.general) == [each["text"] for each in [parent, *replies]]


def test_a_gap_in_a_list_erases_nothing_that_slack_still_has(lore, team, monkeypatch):
    parent = team.say(team.general, MEMBER, "猫")
    team.say(team.general, MEMBER, "犬", thread=parent)
    lore.say(team.pricing, MEMBER, "鳥")
    team.fail("conversations.replies", "thread_not_found")
    monkeypatch.setattr(team.pricing, "ordered", list)
    lore.restart()
    assert Message.objects.live().count() == 3


def test_an_edit_that_comes_late_or_that_slack_cannot_decrypt_erases_nothing(lore, team):
    message = team.say(team.general, MEMBER, "猫")
    emptied = message | {"text": "", "edited": {"ts": team.stamp()}}
    team.edit(team.general, message, "犬")
    lore.settle()
    for late in (emptied, message | {"subtype": "ekm_access_denied"}):
        team.announce(team.general, {"subtype": "message_changed", "ts": team.stamp(), "message": late})
    lore.settle()
    assert lore.texts(team.general) == ["犬"]


def test_once_a_month_the_oldest_threads_are_read_again(lore, team):
    team.page_size = 1
    parent = team.say(team.general, MEMBER, "猫", days_ago=400)
    reply = team.say(team.general, MEMBER, "犬", thread=parent, days_ago=399)
    lore.say(team.general, MEMBER, "鳥", days_ago=200)
    with team.unheard():
        team.edit(team.general, reply, "魚")
    lore.restart()
    assert "犬" in lore.texts(team.general)
    Presence.objects.update(read_whole_at=timezone.now() - timedelta(days=31))
    lore.restart()
    assert lore.texts(team.general) == ["猫", "魚", "鳥"]


def test_replies_that_the_sync_wrongly_erased_come_back_and_no_others(lore, team):
    parent = team.say(team.general, MEMBER, "猫")
    lost, forgotten, erased, of_someone_gone, deleted = (
        team.say(team.general, user, text, thread=parent)
        for user, text in [
            (MEMBER, "The Pro plan is $29 a month."),
            (COLLEAGUE, "The launch is on 2 May."),
            (INSIDER, "犬"),
            (CHIEF, "鳥"),
            (MEMBER, "魚"),
        ]
    )
    lore.settle()
    channel, sync = lore.channel(team.general), Actor.system(lore.workspace, Door.SLACK)
    price, launch = lore.facts()
    fact_forget(actor=Actor.of(lore.person(COLLEAGUE), Door.SLACK), fact_id=launch.pk)
    messages_erase(actor=Actor.of(lore.person(INSIDER), Door.SLACK), channel=channel, stamps=[erased["ts"]])
    messages_erase(actor=sync, channel=channel, stamps=[each["ts"] for each in (lost, forgotten, of_someone_gone)])
    audit(actor=Actor.of(lore.person(CHIEF), Door.SLACK), event="person.erased", target=lore.person(CHIEF))
    team.delete(team.general, deleted)
    lore.settle()

    Presence.objects.update(read_whole_at=None)  # as the upgrade leaves it
    lore.restart()
    assert (lore.texts(team.general), lore.facts()) == (["猫", lost["text"]], [price])
