"""What the console does for, and to, people in Slack."""

from memory.models import Document
from memory.workspaces.settings import policy_change
from slackbot.models import Gap, Post
from tests.cast import actor
from tests.console.helpers import browser
from tests.slackbot.fake.files import share
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import CHIEF, COLLEAGUE, GUEST, INSIDER, MEMBER, OPERATOR, REVIEWER


def groups(client):
    return {ids: channels for ids, _, channels in client.get("/console/gaps/").context["rows"]}


def test_gaps_are_grouped_and_one_answer_reaches_every_asker(lore, team):
    lore.ask(team.general, MEMBER, "what is the wifi password hint?")
    lore.ask(team.partners, GUEST, "Does anyone know the wifi password hint?")
    lore.ask(team.pricing, COLLEAGUE, "what's our wifi password hint")
    lore.ask(team.general, MEMBER, "who feeds the <b>fish</b>?")
    lore.ask(team.exec, CHIEF, "what is the wifi password hint?")
    lore.tell(REVIEWER, "when is my review?")
    reviewer = browser(lore.person(REVIEWER))
    (wifi, fish), (hidden,) = groups(reviewer), set(groups(browser(lore.person(INSIDER)))) - set(groups(reviewer))
    assert groups(reviewer) == {wifi: ["#general", "#partners", "#pricing"], fish: ["#general"]}
    assert "<b>fish" not in reviewer.get("/console/gaps/").text
    assert reviewer.post("/console/gaps/", {"gaps": hidden, "answer": "Heron"}).status_code == 404

    reviewer.post("/console/gaps/", {"gaps": wifi, "answer": "The wifi password hint is on the fridge."})
    lore.settle()
    for asker in (MEMBER, GUEST, COLLEAGUE):
        assert "on the fridge" in shown(lore.directs(asker)[-1])
    assert sorted(fact.channel.name for fact in lore.facts()) == ["partners", "pricing"]  # the guest needs a copy
    assert browser(lore.person(MEMBER)).post("/console/gaps/", {"gaps": fish, "dismiss": "1"}).status_code == 403
    reviewer.post("/console/gaps/", {"gaps": f"{fish},{hidden}", "dismiss": "1"})
    assert (groups(reviewer), Gap.objects.filter(answer=None).count()) == ({}, 2)


def test_unprompted_posts_can_be_switched_off(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    lore.say(team.pricing, COLLEAGUE, "The Pro plan is $39 a month.")
    assert len(lore.directs(COLLEAGUE)) == 1
    policy_change(actor=actor(lore.person(OPERATOR)), values={"unprompted_posts": False})
    lore.say(team.pricing, CHIEF, "The Pro plan is $59 a month.")
    assert Post.objects.filter(builder="conflict", person__slack_id=CHIEF).exists()
    assert lore.directs(CHIEF) == []


def test_shared_files_can_be_left_unread(lore, team):
    policy_change(actor=actor(lore.person(OPERATOR)), values={"slack_files": False})
    share(team, team.general, MEMBER, "notes.txt", b"Lunch is at noon.")
    lore.settle()
    assert not Document.objects.exists()
