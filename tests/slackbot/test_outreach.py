from slackbot.models import Digest
from tests.console.helpers import browser
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import CHIEF, COLLEAGUE, GUEST, INSIDER, MEMBER

PRICE = "how much is the Pro plan?"
PROMISE = "I will send the pricing deck on Friday."


def digests(team, channel):
    return [shown(each) for each in team.posts(channel) if each["text"].startswith("Digest")]


def test_a_digest_keeps_its_local_hour_and_is_silent_when_nothing_happened(lore, team, clock):
    reply = lore.command(team.pricing, MEMBER, "digest daily at 9am America/New_York")
    assert "every day at 09:00 (America/New_York)" in shown(reply)
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    clock.set("2027-03-08 14:00")
    clock.set("2027-03-13 14:00")
    assert len(digests(team, team.pricing)) == 1

    lore.say(team.pricing, COLLEAGUE, "We changed the Pro plan to $49 a month.")
    lore.say(team.pricing, MEMBER, "I will send the pricing deck on Monday.")
    lore.say(team.exec, INSIDER, "We changed the Pro plan to $79 a month.")
    clock.set("2027-03-14 12:58")
    assert len(digests(team, team.pricing)) == 1
    clock.set("2027-03-14 13:00")
    lore.restart()
    clock.set("2027-03-14 14:00")
    _, text = digests(team, team.pricing)
    for expected in (
        "*Decisions and changes*",
        "$49",
        "was $29",
        "Due 15 March",
        "2 messages from 2 people",
        "archives/",
    ):
        assert expected in text
    assert "$79" not in text


def test_a_digest_is_set_in_the_console_and_obeys_the_audience_when_it_is_sent(lore, team, clock):
    client, channel = browser(lore.person(MEMBER)), lore.channel(team.pricing)
    form = {"channel": channel.pk, "day": "tuesday", "time": "08:30", "zone": "Europe/Berlin"}
    client.post("/console/digests/", form)
    assert str(Digest.objects.get()) == "every Tuesday at 08:30 (Europe/Berlin)"
    page = client.get("/console/digests/").text
    assert '"tuesday" selected' in page
    assert "#exec" not in page
    assert client.post("/console/digests/", form | {"channel": lore.channel(team.exec).pk}).status_code == 404

    lore.say(team.general, MEMBER, "The Pro plan is $29 a month.")
    lore.say(team.pricing, MEMBER, "We changed the Pro plan to $49 a month.")
    team.join(team.pricing, GUEST)
    lore.settle()
    clock.set("2027-03-09 07:30")
    (text,) = digests(team, team.pricing)
    assert "$49" in text
    assert "$29" not in text

    lore.command(team.pricing, COLLEAGUE, "mute here")
    lore.say(team.pricing, MEMBER, "The Team plan is $99 a month.")
    clock.set("2027-03-16 07:30")
    assert len(digests(team, team.pricing)) == 1


def test_an_owner_is_nudged_the_day_before_and_can_snooze_then_finish(lore, team, clock):
    lore.say(team.general, MEMBER, PROMISE)
    clock.set("2027-03-11 08:58")
    assert lore.directs(MEMBER) == []
    clock.set("2027-03-11 09:00")
    lore.restart()
    (card,) = lore.directs(MEMBER)
    assert "due on Friday 12 March" in shown(card)
    assert "not yours" in lore.click(team.general, COLLEAGUE, card, "Done")
    lore.click(team.direct(MEMBER), MEMBER, card, "Snooze")
    clock.set("2027-03-12 09:00")
    _, again = lore.directs(MEMBER)
    assert lore.click(team.direct(MEMBER), MEMBER, again, "Done") == "Marked done."
    assert "no longer open" in shown(card)


def test_no_nudge_follows_a_backfill_lost_access_or_not_mine(lore, team, clock):
    with team.unheard():
        team.say(team.general, MEMBER, PROMISE)
    lore.restart()
    lore.say(team.exec, INSIDER, "I will sign the office lease on Friday.")
    lore.say(team.pricing, COLLEAGUE, "I will fix the login bug on Friday.")
    assert len(lore.facts()) == 3
    team.leave(team.exec, INSIDER)
    lore.settle()
    clock.set("2027-03-11 09:00")
    assert lore.directs(MEMBER) == lore.directs(INSIDER) == []
    lore.click(team.direct(COLLEAGUE), COLLEAGUE, lore.directs(COLLEAGUE)[0], "Not mine")
    assert "open commitments" not in shown(lore.home(COLLEAGUE))


def test_a_follower_hears_of_changes_that_they_may_see_within_the_cap(lore, team, clock, settings):
    settings.LORE_UNPROMPTED_PER_DAY = 1
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    card = lore.ask(team.general, CHIEF, PRICE)
    for user in (CHIEF, COLLEAGUE, INSIDER):
        assert "Following" in lore.click(team.general, user, card, "Follow")
    lore.command(team.general, INSIDER, "mute")
    lore.say(team.exec, INSIDER, "We changed the Pro plan to $79 a month.")
    lore.restart()
    (told,) = lore.directs(CHIEF)
    assert "$79" in shown(told)
    assert lore.directs(COLLEAGUE) == lore.directs(INSIDER) == []

    # The second change waits for the next day, and by then the follower has left the channel.
    lore.say(team.exec, INSIDER, "We changed the Pro plan to $89 a month.")
    team.leave(team.exec, CHIEF)
    lore.say(team.pricing, MEMBER, "We changed the Pro plan to $49 a month.")
    assert (len(lore.directs(CHIEF)), len(lore.directs(COLLEAGUE))) == (1, 1)
    lore.click(team.direct(COLLEAGUE), COLLEAGUE, lore.directs(COLLEAGUE)[0], "Unfollow")
    clock.set("2027-03-09 12:30")
    _, later = lore.directs(CHIEF)
    assert "$49" in shown(later)
    assert "$89" not in shown(later)

    with team.unheard():
        team.say(team.pricing, MEMBER, "We changed the Pro plan to $59 a month.")
    lore.restart()
    clock.set("2027-03-11 12:30")
    assert (len(lore.directs(CHIEF)), len(lore.directs(COLLEAGUE))) == (2, 1)


def test_a_follower_hears_of_a_change_that_is_to_come(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    lore.click(team.general, CHIEF, lore.ask(team.general, CHIEF, PRICE), "Follow")
    lore.say(team.pricing, MEMBER, "From 1 September 2099 the Pro plan will be $49 a month.")
    assert "From 1 September 2099 it will be $49 a month" in shown(lore.directs(CHIEF)[-1])
