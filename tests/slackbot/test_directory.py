"""Joins, leaves, renames and the rest, heard as events or found by reconciling."""

import pytest
from django.utils import timezone

from memory.access import Actor, Door
from memory.facts.lifecycle import fact_erase
from memory.models import Job, Message
from slackbot.install.connection import channels_allow
from slackbot.models import Installation
from tests.helpers import tables_holding
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import CHIEF, COLLEAGUE, INSIDER, MEMBER, OPERATOR, PRICE


def reads(lore, user):
    return set(Message.objects.visible_to(Actor.of(lore.person(user), Door.SLACK)).values_list("text", flat=True))


def let_the_grace_period_pass(lore):
    Job.objects.filter(kind__startswith="slack.purge").update(run_after=timezone.now())
    lore.settle()


@pytest.mark.parametrize("is_heard", [True, False])
def test_access_follows_joins_leaves_deactivation_and_privacy(lore, team, is_heard):
    team.say(team.partners, MEMBER, "partners")
    lore.say(team.exec, CHIEF, "exec")
    team.is_heard = is_heard
    team.join(team.exec, MEMBER)
    team.leave(team.exec, INSIDER)
    team.change_user(CHIEF, deleted=True)
    team.partners.family, team.partners.name, team.general.is_shared = "groups", "friends", True
    team.say(team.partners, MEMBER, "made this channel private", subtype="channel_convert_to_private")
    team.emit({"type": "group_rename", "channel": {"id": team.partners.id, "name": "friends"}})
    team.emit({"type": "channel_shared", "channel": team.general.id, "connected_team_id": "TGLOBEX"})
    lore.settle() if is_heard else lore.restart()

    seen = [reads(lore, user) for user in (MEMBER, INSIDER, CHIEF, COLLEAGUE)]
    assert seen == [{"partners", "exec"}, {"partners"}, set(), set()]
    assert (lore.channel(team.partners).name, lore.channel(team.general).is_shared) == ("friends", True)


def test_events_that_come_late_restore_no_access(lore, team):
    lore.say(team.exec, CHIEF, "exec")
    active = dict(team.users[CHIEF])
    team.change_user(CHIEF, deleted=True)
    lore.settle()
    team.emit({"type": "user_change", "user": active})
    team.emit({"type": "member_joined_channel", "user": MEMBER, "channel": team.exec.id})
    lore.settle()
    assert reads(lore, CHIEF) == reads(lore, MEMBER) == set()


def test_a_channel_that_gets_a_new_id_keeps_its_memory(lore, team):
    lore.say(team.exec, CHIEF, "before")
    question = lore.say(team.exec, CHIEF, "@Lore remind us tomorrow about Heron")
    team.channels["CSHARED"], team.exec.id = team.channels.pop(team.exec.id), "CSHARED"
    lore.say(team.exec, CHIEF, "between")
    team.emit({"type": "channel_id_changed", "old_channel_id": "CEXEC", "new_channel_id": "CSHARED"})
    lore.settle()
    assert lore.texts(team.exec) == ["before", "between"]
    assert Message.objects.count() == 2
    team.edit(team.exec, question)
    lore.settle()
    assert len(team.posts(team.exec, question)) == 1
    team.delete(team.exec, question)
    lore.settle()
    assert tables_holding("Heron") == []


def test_an_archived_channel_is_kept_and_a_deleted_one_is_erased(lore, team):
    lore.say(team.pricing, MEMBER, "The codename is Heron.")
    team.pricing.is_archived, team.pricing.members = True, set()
    team.emit({"type": "channel_archive", "channel": team.pricing.id})
    lore.settle()
    assert reads(lore, MEMBER) == {"The codename is Heron."}
    team.emit({"type": "channel_deleted", "channel": team.channels.pop(team.pricing.id).id})
    lore.settle()
    assert tables_holding("Heron") == []


def test_a_private_channel_that_archiving_puts_lore_out_of_is_hidden_and_not_erased(lore, team):
    lore.say(team.exec, CHIEF, "Heron")
    team.exec.is_archived, team.exec.members = True, set()
    team.emit({"type": "group_archive", "channel": team.exec.id})
    lore.settle()
    let_the_grace_period_pass(lore)
    assert (reads(lore, CHIEF), lore.texts(team.exec)) == (set(), ["Heron"])


def test_outside_the_allowlist_lore_neither_reads_nor_answers(lore, team):
    channels_allow(actor=Actor.of(lore.person(OPERATOR), Door.CONSOLE), names="#General, CEXEC, launch")
    for channel in (team.general, team.pricing, team.exec):
        team.say(channel, CHIEF, channel.name)
    team.join(random := team.channel("random", [MEMBER]), team.bot)
    team.say(team.pricing, MEMBER, f"@Lore {PRICE}")
    assert "I don't work in this conversation" in shown(lore.whispered(MEMBER))
    assert (reads(lore, CHIEF), team.posts(random)) == ({"general", "exec"}, [])


def test_removed_from_a_channel_lore_hides_it_then_erases_it_and_can_be_invited_back(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    fact_erase(actor=Actor.of(lore.person(MEMBER), Door.CONSOLE), fact_id=lore.facts()[0].pk)
    lore.say(team.pricing, MEMBER, "The codename is Heron.")
    for has_waited in (False, True):
        team.leave(team.pricing, team.bot)
        lore.settle()
        assert reads(lore, MEMBER) == set()
        if has_waited:
            let_the_grace_period_pass(lore)
        assert bool(tables_holding("Heron")) != has_waited
        team.join(team.pricing, team.bot)
        lore.settle()
        let_the_grace_period_pass(lore)
        assert reads(lore, MEMBER) == {"The codename is Heron."}


@pytest.mark.parametrize("is_heard", [True, False])
def test_uninstalled_lore_drops_its_tokens_and_erases_what_came_from_slack(lore, team, is_heard):
    team.say(team.pricing, MEMBER, "The codename is Heron.")
    lore.tell(MEMBER, "remember my word is Egret")
    lore.tell(MEMBER, "remember for everyone: our mascot is an Ibis")
    team.is_installed, team.is_heard = False, is_heard
    team.emit({"type": "app_uninstalled"})
    lore.settle() if is_heard else lore.restart()
    assert (reads(lore, MEMBER), Installation.objects.get().bot_token) == (set(), "")
    let_the_grace_period_pass(lore)
    assert tables_holding("Heron") == tables_holding("Egret") == tables_holding("Ibis") == []


def test_what_was_asked_in_a_deleted_channel_goes_from_private_runs_and_approvers_cards(lore, team):
    lore.ask(team.pricing, INSIDER, "where does a Heron nest?")
    lore.ask(team.pricing, MEMBER, "deploy Heron to production")
    (copy,) = lore.directs(OPERATOR)
    assert "Heron" in shown(copy)
    team.emit({"type": "channel_deleted", "channel": team.channels.pop(team.pricing.id).id})
    lore.settle()
    assert (tables_holding("Heron"), "Heron" in shown(copy)) == ([], False)


def test_a_request_to_act_is_still_erased_with_its_message_under_a_new_channel_id(lore, team):
    request = lore.say(team.exec, CHIEF, "@Lore deploy Heron to production")
    team.channels["CSHARED"], team.exec.id = team.channels.pop(team.exec.id), "CSHARED"
    team.emit({"type": "channel_id_changed", "old_channel_id": "CEXEC", "new_channel_id": "CSHARED"})
    lore.settle()
    team.delete(team.exec, request)
    lore.settle()
    assert tables_holding("Heron") == []


@pytest.mark.parametrize("team_id", ["TACME", "TSIBLING", "EORG"])
def test_someone_from_a_sibling_workspace_is_an_outsider(lore, team, team_id):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    for name, teams in (("Sid Ray", ["TSIBLING"]), ("Bea Two", ["TSIBLING", team.id])):
        team.user(name, team_id=team_id, enterprise_user={"enterprise_id": "EORG", "teams": teams})
    team.join(bridge := team.channel("bridge", [MEMBER, "USID", "UBEA"]), team.bot)
    assert "$29" not in shown(lore.ask(bridge, "USID", PRICE))
    assert (reads(lore, "USID"), reads(lore, "UBEA")) == (set(), {"The Pro plan is $29 a month."})


def test_a_channel_shared_across_the_organisation_is_quoted_no_other_channel(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    team.join(bridge := team.channel("bridge", [MEMBER], is_org_shared=True), team.bot)
    assert "$29" not in shown(lore.ask(bridge, MEMBER, PRICE))
