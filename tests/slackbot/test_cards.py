from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from harness.models import Judgement
from memory.models import Confirmation, Fact
from research.answering.answer import Answer, Claim
from slackbot.cards.answers import answer_card
from tests.slackbot.fake.limits import check_blocks, pings, shown
from tests.slackbot.fake.team import buttons
from tests.slackbot.scene import CHIEF, COLLEAGUE, INSIDER, MEMBER, PRICE, REVIEWER, until


def priced(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    return lore.ask(team.general, CHIEF, PRICE)


def open_modal(team, user, card):
    team.click(team.general, user, card, "Correct")
    return until(lambda: team.views and team.views.pop())


def test_anyone_confirms_and_only_its_author_or_a_reviewer_forgets(lore, team):
    card = priced(lore, team)
    assert "Confirmed" in lore.click(team.general, CHIEF, card, "Confirm")
    assert Confirmation.objects.get().person.slack_id == CHIEF
    assert "Only its author" in lore.click(team.general, CHIEF, card, "Forget")
    assert "$29" in shown(card)
    assert "Forgotten" in lore.click(team.general, REVIEWER, card, "Forget")
    assert "$29" not in str(card)
    assert lore.facts() == []


def test_the_author_corrects_in_a_modal_and_the_card_follows(lore, team):
    card = priced(lore, team)
    view = open_modal(team, MEMBER, card)
    assert view["title"]["text"] == "Correct this fact"
    team.submit(MEMBER, view, value="$35", reason="  ")
    assert "The reason is empty" in shown(lore.whispered(MEMBER))
    team.submit(MEMBER, view, value="$35", reason="I misread the sheet")
    assert "Corrected to $35" in shown(lore.whispered(MEMBER))
    assert shown(card).startswith("*$35")
    assert "I misread the sheet" in shown(card)


def test_anyone_else_opens_a_dispute(lore, team):
    card = priced(lore, team)
    view = open_modal(team, COLLEAGUE, card)
    assert view["title"]["text"] == "Dispute this fact"
    team.submit(COLLEAGUE, view, value="$35", reason=None)
    assert "dispute" in shown(lore.whispered(COLLEAGUE))
    assert shown(card).startswith("*Disputed")
    assert "Which is right" in shown(lore.directs(MEMBER)[0])


def test_a_button_gives_nothing_to_someone_who_has_lost_access(lore, team):
    lore.say(team.exec, CHIEF, "The Pro plan is $79 a month.")
    card = lore.ask(team.exec, INSIDER, PRICE)
    team.leave(team.exec, INSIDER)
    lore.settle()
    assert "no such fact" in lore.click(team.exec, INSIDER, card, "Forget")
    modal = shown(open_modal(team, INSIDER, card))
    assert ("no such fact" in modal, "$79" in modal, len(lore.facts())) == (True, False, 1)


def test_a_click_stores_a_statement_that_capture_did_not(lore, team):
    lore.workspace.channels.update(captures=False)
    card = priced(lore, team)
    assert "Only its author" in lore.click(team.general, CHIEF, card, "Forget")
    assert not Fact.objects.exists()
    assert "Confirmed" in lore.click(team.general, CHIEF, card, "Confirm")
    assert [fact.author.slack_id for fact in lore.facts()] == [MEMBER]


def test_a_conflict_goes_to_the_people_involved_and_one_click_settles_it(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    lore.say(team.pricing, COLLEAGUE, "The Pro plan is $39 a month.")
    (hers,), (his,) = lore.directs(MEMBER), lore.directs(COLLEAGUE)
    assert lore.directs(CHIEF) == []
    (give_way,) = buttons(hers)
    assert give_way["text"]["text"].startswith("Keep $39")
    assert "Only a reviewer" in lore.click(team.direct(CHIEF), CHIEF, hers, give_way["text"]["text"])

    team.click(team.direct(MEMBER), MEMBER, hers, give_way["text"]["text"])
    lore.settle()
    assert shown(hers) == shown(his)
    assert shown(his).startswith("Settled. What stands: $39")


def test_a_conflict_with_a_hidden_side_is_told_only_to_who_sees_both(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    lore.say(team.exec, CHIEF, "The Pro plan is $39 a month.")
    assert (len(lore.directs(CHIEF)), len(lore.directs(MEMBER))) == (1, 0)


WORDS = st.builds(
    lambda pieces, times: "".join(pieces) * times,
    st.lists(st.sampled_from(["<!channel>", "@here ", "&", "<@U1>", ">", "\n", "|", "é", " ", "word"]), max_size=6),
    st.sampled_from([1, 40, 900]),
)
SOURCES = st.lists(
    st.fixed_dictionaries(
        {"text": WORDS, "author": WORDS, "channel": WORDS, "permalink": WORDS.map("https://a.example/{}".format)}
    ),
    max_size=4,
).map(lambda sources: sources * 20)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(WORDS, SOURCES, SOURCES)
def test_any_answer_fits_slacks_limits_and_pings_nobody(text, citations, nearest):
    answer = Answer("answered", [Claim(text or "x"), Claim(text)], citations, nearest=nearest, notices=[text])
    content = answer_card(answer, ZoneInfo("UTC")).content()
    check_blocks(content["blocks"])
    assert len(content["text"]) <= 4000
    assert not pings(content)


def test_anyone_in_the_channel_rates_an_answer(lore, team):
    card = priced(lore, team)
    assert "Thank you" in lore.click(team.general, MEMBER, card, "Not helpful")
    assert "Thank you" in lore.click(team.general, CHIEF, card, "Helpful")
    assert Judgement.objects.get(run__channel__isnull=False).score == 6
