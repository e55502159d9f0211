from datetime import UTC, date, datetime, time

import pytest

from memory.facts.remember import fact_correct
from slackbot.models import Reminder
from slackbot.reminders.repeats import next_day
from slackbot.reminders.times import Unclear, read_when, split_when
from tests.api.helpers import Rest
from tests.cast import actor
from tests.helpers import tables_holding
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import COLLEAGUE, INSIDER, MEMBER

MONDAY = datetime(2027, 3, 8, 12, tzinfo=UTC)


def fired(posts):
    return [shown(each) for each in posts if each["text"].startswith("Reminder:")]


@pytest.mark.parametrize(
    ("text", "day", "at"),
    [
        ("on Friday", 12, None),
        ("to call Bo tomorrow at 3:30pm", 9, time(15, 30)),
        ("on Friday that the launch is June 24", 12, None),
        ("at noon on 20 March about the Q2 plan for next week", 20, time(12)),
        ("tomorrow at 12am", 9, time(0)),
    ],
)
def test_a_date_is_read(text, day, at):
    when = read_when(text, MONDAY)
    assert (when.day.day, when.time) == (day, at)


@pytest.mark.parametrize(
    "text", ["next week", "on 3/4", "Friday at 5", "Thursday or Friday", "every hour", "tomorrow at 9am PST"]
)
def test_an_unclear_date_is_asked_about(text):
    with pytest.raises(Unclear):
        read_when(text, MONDAY)


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("tuesday 10am to put the script up", "put the script up"),
        ("on jan 14 about the renewal", "the renewal"),
        ("to call Bo tomorrow at 3:30pm", "call Bo"),
        ("tomorrow morning that the launch is on June 24", "the launch is on June 24"),
        ("that the launch is on Friday", "the launch is on Friday"),
        ("in 2 hours: stretch", "stretch"),
        ("to water the plants every other Friday", "water the plants"),
        ("a day before the offsite", "a day before the offsite"),
    ],
)
def test_the_words_that_say_when_are_not_part_of_the_reminder(text, what):
    assert split_when(text, MONDAY.date())[1] == what


@pytest.mark.parametrize(
    ("text", "repeats", "days"),
    [
        ("every Monday at 3pm to plan", "every week on Monday", ["03-08", "03-15", "03-22"]),
        ("on Tuesdays and Fridays to run", "every week on Tuesday and Friday", ["03-09", "03-12", "03-16"]),
        ("to pay every other friday", "every 2 weeks on Friday", ["03-12", "03-26", "04-09"]),
        ("every weekday from Friday to stand up", "every weekday", ["03-12", "03-15", "03-16"]),
        ("daily to breathe", "every day", ["03-09", "03-10", "03-11"]),
        ("every month on the 31st to invoice", "every month on the 31st", ["03-31", "04-30", "05-31"]),
    ],
)
def test_a_reminder_can_repeat(text, repeats, days):
    when = read_when(text, MONDAY)
    second = next_day(when.repeats, when.day)
    assert when.repeats == repeats
    assert [when.day, second, next_day(repeats, second)] == [date.fromisoformat(f"2027-{each}") for each in days]


@pytest.mark.parametrize("text", ["tomorrow that we deploy every Monday", "weekly report is due on Friday"])
def test_what_repeats_within_the_text_does_not_repeat_the_reminder(text):
    assert read_when(text, MONDAY).repeats == ""


def test_a_colleague_is_told_who_asked_and_can_stop_a_repeating_reminder(lore, team, clock):
    card = lore.tell(MEMBER, f"remind <@{COLLEAGUE}> every Tuesday at 10am to put the script up")
    assert "I will remind Bo Lund on Tuesday 9 March 2027 at 10:00 (UTC), then every week on Tuesday" in shown(card)
    assert Rest(lore.person(INSIDER)).ok("GET /reminders")["items"] == []
    for moment in ("2027-03-09 10:00", "2027-03-30 10:30"):
        clock.set(moment)
    first, second = lore.directs(COLLEAGUE)
    assert first["text"] == "Reminder from Mina Park: put the script up"
    assert "archives/DUMINA" not in shown(first)
    assert "due on Tuesday 16 March" in shown(second)
    assert lore.click(team.direct(COLLEAGUE), COLLEAGUE, second, "Stop") == "Cancelled."
    clock.set("2027-04-06 10:00")
    assert Reminder.objects.get().state == "cancelled"
    assert len([each for each in lore.directs(COLLEAGUE) if "script" in each["text"]]) == 2


def test_a_reminder_keeps_its_local_hour_through_daylight_saving_and_fires_once(lore, team, clock):
    team.change_user(MEMBER, tz="America/New_York")
    card = lore.tell(MEMBER, "remind me on March 15 to send the deck")
    assert "Monday 15 March 2027 at 09:00 (America/New_York)" in shown(card)
    clock.set("2027-03-15 12:58")
    assert fired(lore.directs(MEMBER)) == []
    clock.set("2027-03-15 13:00")
    lore.restart()
    (text,) = fired(lore.directs(MEMBER))
    assert "send the deck" in text
    assert "archives/DUMINA/p" in text
    assert "late" not in text


def test_a_channels_reminder_moves_with_its_fact_and_says_when_it_is_late(lore, team, clock):
    assert "24 June 2027" in shown(lore.ask(team.general, MEMBER, "remind the channel when the beta ends on June 24"))
    lore.say(team.general, COLLEAGUE, "Change of plan: the beta now ends on July 1.")
    assert "moved a reminder to Thursday 1 July" in shown(lore.directs(MEMBER)[-1])
    clock.set("2027-06-24 10:00")
    assert fired(team.posts(team.general)) == []
    clock.set("2027-07-02 10:00")
    (text,) = fired(team.posts(team.general))
    assert "Bo Lund in #general" in text
    assert "This is late" in text


def test_a_bare_day_moves_a_reminder_within_the_month_of_its_date(lore, team, clock):
    lore.say(team.general, COLLEAGUE, "The team offsite is on April 9.")
    lore.tell(MEMBER, "remind me a day before the team offsite")
    clock.set("2027-03-15 10:00")
    lore.say(team.pricing, COLLEAGUE, "We are pushing the team offsite to the 23rd.")
    assert "moved a reminder to Thursday 22 April" in shown(lore.directs(MEMBER)[-1])


def test_a_reminder_is_dropped_with_its_plan(lore, team, clock):
    lore.say(team.general, COLLEAGUE, "The team offsite is on April 20.")
    assert "Monday 19 April" in shown(lore.tell(MEMBER, "remind me a day before the team offsite"))
    owner, plan = actor(lore.person(COLLEAGUE)), lore.facts()[0]
    fact_correct(actor=owner, fact_id=plan.pk, value="The team offsite is cancelled.", reason="No budget")
    lore.settle()
    assert "dropped" in shown(lore.directs(MEMBER)[-1])
    clock.set("2027-04-20 10:00")
    assert fired(lore.directs(MEMBER)) == []


def test_someone_who_lost_access_gets_only_their_own_words(lore, team, clock):
    lore.say(team.exec, INSIDER, "The board meeting is on April 20 at the Heron hotel.")
    assert "Heron" in shown(lore.tell(INSIDER, "remind me about the board meeting"))
    team.leave(team.exec, INSIDER)
    lore.settle()
    clock.set("2027-04-20 09:00")
    (text,) = fired(lore.directs(INSIDER))
    assert "Heron" not in text


def test_an_unclear_reminder_is_dated_listed_cancelled_and_erased(lore, team, clock):
    question = lore.say(team.general, MEMBER, "@Lore remind us next week about Heron")
    (card,) = team.posts(team.general, question)
    assert "Which day?" in shown(card)
    team.click(team.general, MEMBER, card, "Say when")
    team.submit(MEMBER, lore.opened(), when="Friday at 3pm")
    assert "Friday 12 March 2027 at 15:00" in shown(lore.whispered(MEMBER))
    listing = lore.command(team.general, COLLEAGUE, "reminders")
    assert "Only the person who set" in lore.click(team.general, COLLEAGUE, listing, "Cancel")
    assert lore.click(team.general, MEMBER, listing, "Cancel") == "Cancelled."
    clock.set("2027-03-12 15:00")
    assert fired(team.posts(team.general)) == []
    team.delete(team.general, question)
    lore.settle()
    assert tables_holding("Heron") == []
    assert "Heron" not in shown(card)


def test_reminders_are_set_moved_and_cancelled_over_rest_and_sent_in_slack(lore, team, clock):
    rest, deck = Rest(lore.person(MEMBER)), {"text": "2027-03-12 15:00 send the deck", "scope": "channel:pricing"}
    first, again = (rest.ok("POST /reminders", deck, **{"Idempotency-Key": "deck"}) for _ in range(2))
    assert (again, first["due_at"]) == (first, "2027-03-12T15:00:00Z")
    own = rest.ok("POST /reminders", {"text": "on Friday to water the plants"})
    for body, why in [
        ({"text": "next week"}, "Which day?"),
        ({"text": "tomorrow", "scope": "workspace"}, "personal or channel:NAME"),
    ]:
        assert why in rest("POST /reminders", body).json()["error"]["message"]
    assert Reminder.objects.count() == 2

    colleague = Rest(lore.person(COLLEAGUE))
    assert colleague.ok("GET /reminders")["items"] == [first]
    assert [colleague(f"DELETE /reminders/{each['id']}").status_code for each in (first, own)] == [403, 404]
    assert "Wednesday 10 March" in rest.ok(f"PATCH /reminders/{first['id']}", {"when": "Wednesday"})["when"]
    assert rest(f"DELETE /reminders/{own['id']}").status_code == 204
    clock.set("2027-03-12 16:00")
    assert (len(fired(team.posts(team.pricing))), lore.directs(MEMBER)) == (1, [])
    assert [each["id"] for each in rest.ok("GET /reminders?state=sent")["items"]] == [first["id"]]


def test_the_date_of_a_slack_only_fact_does_not_come_out_over_rest(lore, team, clock):
    lore.workspace.channels.filter(slack_id=team.exec.id).update(slack_only=True)
    lore.say(team.exec, INSIDER, "The board meeting is on April 20.")
    assert "20 April" in shown(lore.tell(INSIDER, "remind me about the board meeting"))
    rest = Rest(lore.person(INSIDER))
    assert "I don't know when" in rest("POST /reminders", {"text": "about the board meeting"}).text
    assert rest.ok("GET /reminders")["items"] == []


def test_a_workspace_that_is_not_in_slack_takes_no_reminder(cast):
    assert "not connected" in Rest(cast.member)("POST /reminders", {"text": "tomorrow"}).text
