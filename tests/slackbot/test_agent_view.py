from memory.models import Job
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import CHIEF, MEMBER, PRICE, acme


def viewing(channel):
    return {"entities": [{"type": "slack#/types/channel_id", "value": channel.id, "team_id": "TACME"}]}


def open_view(lore, team, channel):
    where = {"user": MEMBER, "channel": team.direct(MEMBER).id, "context": viewing(channel)}
    team.emit({"type": "app_home_opened", "tab": "messages"} | where)
    lore.settle()


def test_the_agent_view_suggests_prompts_shows_status_and_knows_the_channel_being_viewed(lore, team):
    team.say(team.pricing, CHIEF, "The Pro plan is $29 a month.")
    lore.say(team.general, CHIEF, "We decided that the codename is Heron.")
    open_view(lore, team, team.pricing)
    assert "thread_ts" not in team.prompts[-1]
    prompt = team.prompts[-1]["prompts"][0]
    assert prompt["title"] == "What changed in #pricing?"

    card = lore.tell(MEMBER, prompt["message"])
    assert ("$29" in shown(card), "Heron" in shown(card), "thread_ts" in card) == (True, False, True)
    assert team.statuses == ["processing", "active"]
    assert "Heron" in shown(lore.tell(MEMBER, prompt["message"], app_context=viewing(team.general)))

    where = {"user": MEMBER, "channel": team.direct(MEMBER).id, "context": viewing(team.exec)}
    team.emit({"type": "app_context_changed"} | where)
    lore.settle()
    assert "exec" not in str(team.prompts[-1])


def test_a_change_of_context_that_names_nobody_is_passed_over(lore, team):
    team.emit({"type": "app_context_changed", "context": viewing(team.pricing)})
    lore.settle()
    assert (team.prompts, Job.objects.exclude(error="").count()) == ([], 0)
    assert not [event for event in team.subscribed if event.startswith("assistant_thread")]


def test_each_agent_call_falls_back_to_a_plain_message(lore, team):
    team.fail("assistant.threads.setSuggestedPrompts", "not_allowed", "not_allowed")
    open_view(lore, team, team.general)
    open_view(lore, team, team.general)
    (welcome,) = lore.directs(MEMBER)
    assert "What changed this week?" in shown(welcome)

    team.fail("agents.sessions.setStatus", "feature_disabled", "feature_disabled")
    team.fail("assistant.threads.setStatus", None, "not_allowed")
    assert "I don't know" in shown(lore.tell(MEMBER, PRICE))
    assert team.statuses == ["is looking…"]
    assert "I don't know" in shown(lore.tell(MEMBER, PRICE))
    assert len(lore.directs(MEMBER)) == 3


def test_without_the_agent_view_a_direct_message_is_answered_below_it(unconnected, slack_server):
    unconnected.team = team = acme(slack_server, agent=False)
    unconnected.connect().settle()
    assert "thread_ts" not in unconnected.tell(MEMBER, PRICE)
    assert (team.statuses, team.violations) == ([], [])
