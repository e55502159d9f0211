from memory.models import Message
from research.models import Run
from tests.scripted import ScriptedModel
from tests.slackbot.fake.limits import shown
from tests.slackbot.fake.team import buttons
from tests.slackbot.scene import CHIEF, COLLEAGUE, GUEST, INSIDER, MEMBER, OPERATOR, PRICE

RATINGS = ["Helpful", "Not helpful"]


def test_a_mention_gets_the_current_value_then_what_it_replaced_and_the_sources(lore, team):
    old = lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.", days_ago=20)
    new = lore.say(team.pricing, COLLEAGUE, "We changed the Pro plan to $49 a month.")
    card = lore.ask(team.general, CHIEF, PRICE)

    text = shown(card)
    assert text.startswith("*$49")
    assert text.index("Replaces") < text.index("Mina Park in #pricing") < text.index("Bo Lund in #pricing")
    for source in (old, new):
        assert f"https://acme.slack.com/archives/CPRICING/p{source['ts'].replace('.', '')}|" in text
    labels = [each["text"]["text"] for each in buttons(card)]
    assert labels == ["Confirm", "Correct", "Follow", "Dismiss", "Forget", *RATINGS]
    # Neither the question nor the answer becomes evidence, and thanks add nothing.
    lore.say(team.general, CHIEF, "thanks!", thread=card)
    assert (lore.texts(team.general), len(lore.facts())) == (["thanks!"], 2)


def test_lore_says_when_it_does_not_know_and_ignores_bots(lore, team):
    card = lore.ask(team.general, MEMBER, PRICE)
    assert "I don't know" in shown(card)
    assert [each["text"]["text"] for each in buttons(card)] == RATINGS
    question = lore.say(team.general, MEMBER, f"@Lore {PRICE}", bot_id="BOTHER")
    assert team.posts(team.general, question) == []


def test_a_channel_hears_nothing_private_and_the_asker_gets_it_directly(lore, team):
    ignorant = shown(lore.ask(team.general, INSIDER, PRICE))
    lore.say(team.exec, CHIEF, "The Pro plan is $79 a month.")

    assert shown(lore.ask(team.general, INSIDER, PRICE)) == ignorant
    (private,) = lore.directs(INSIDER)
    assert "$79" in shown(private)
    assert shown(lore.ask(team.general, MEMBER, PRICE)) == ignorant
    assert lore.directs(MEMBER) == []
    assert "$79" in shown(lore.ask(team.exec, INSIDER, PRICE))


def test_a_private_change_does_not_show_through_a_public_answer(lore, team):
    lore.say(team.pricing, CHIEF, "The Pro plan is $29 a month.")
    before = shown(lore.ask(team.general, INSIDER, PRICE))
    assert lore.directs(INSIDER) == []
    lore.say(team.exec, CHIEF, "We changed the Pro plan to $79 a month.")
    assert shown(lore.ask(team.general, INSIDER, PRICE)) == before
    assert "*$79" in shown(lore.directs(INSIDER)[0])


def test_guests_and_outsiders_narrow_a_channel_to_its_own_words(lore, team):
    lore.say(team.pricing, CHIEF, "The Pro plan is $29 a month.")
    assert "$29" not in shown(lore.ask(team.partners, MEMBER, PRICE))
    assert "$29" in shown(lore.directs(MEMBER)[0])
    assert "$29" not in shown(lore.ask(team.partners, GUEST, PRICE)) + shown(lore.tell(GUEST, PRICE))

    outsider = team.user("Stan Grey", team_id="TGLOBEX")
    team.join(team.general, outsider)
    assert "$29" not in shown(lore.ask(team.general, COLLEAGUE, PRICE))
    assert "$29" not in shown(lore.tell(outsider, PRICE))


def test_a_guest_who_joined_while_lore_was_down_counts_before_the_first_answer(lore, team):
    lore.say(team.pricing, CHIEF, "The Pro plan is $29 a month.")
    with team.unheard():
        team.join(team.general, GUEST)
    question = team.say(team.general, MEMBER, f"@Lore {PRICE}")
    lore.accept()
    lore.restart()
    assert "$29" not in shown(team.posts(team.general, question)[0])


def test_a_follow_up_needs_no_mention_until_someone_else_joins_in(lore, team):
    lore.say(team.pricing, COLLEAGUE, "The Pro plan is $29 a month.")
    question = lore.say(team.general, MEMBER, f"@Lore {PRICE}")
    lore.say(team.general, MEMBER, "and who decided that?", thread=question)
    _, follow_up = team.posts(team.general, question)
    assert "Bo Lund" in follow_up["text"]
    assert lore.texts(team.general) == []
    assert set(Run.objects.values_list("conversation", flat=True)) == {f"CGENERAL/{question['ts']}"}

    lore.say(team.general, CHIEF, "I remember that meeting", thread=question)
    lore.say(team.general, MEMBER, "were you there?", thread=question)
    assert len(team.posts(team.general, question)) == 2


def test_quoted_text_neither_pings_nor_links(lore, team):
    trap = "The Pro plan is $29 a month, <!channel> @here <@UBO> &lt;!everyone&gt; &lt;https://evil.example|ok&gt;"
    lore.say(team.pricing, MEMBER, trap)
    card = lore.command(team.general, CHIEF, "search Pro plan")
    assert "&lt;!everyone&gt; &lt;https://evil.example|ok&gt;" in shown(card)
    assert "://" not in lore.ask(team.general, CHIEF, PRICE)["text"]


def test_a_question_that_is_too_long_is_refused_to_its_asker_alone(lore, team):
    question = team.say(team.general, MEMBER, "@Lore " + "why " * 1000)
    assert "at most 2,000 characters" in shown(lore.whispered(MEMBER))
    assert team.posts(team.general, question) == []


def test_in_a_group_message_lore_keeps_nothing_and_says_where_to_ask(lore, team):
    huddle = team.channel("huddle", [MEMBER, COLLEAGUE, team.bot], family="mpim")
    team.say(huddle, MEMBER, f"@Lore {PRICE}")
    assert "direct message" in shown(lore.whispered(MEMBER))
    assert not Message.objects.exists()


def test_the_fuller_answer_carries_no_question_out_of_a_slack_only_channel(lore, team, tickets, settings):
    lore.workspace.channels.filter(slack_id=team.general.id).update(slack_only=True)
    tickets.add(lore.person(OPERATOR), "search")
    lore.say(team.exec, CHIEF, "The Pro plan is $79 a month.")
    with ScriptedModel(settings) as model:
        model.configure(model_provider="openai_compat", model_reads_private=True)
        lore.ask(team.general, INSIDER, PRICE)
    assert "$79" in shown(lore.directs(INSIDER)[-1])
    assert (PRICE in model.heard, tickets.calls, Run.objects.filter(channel=None).count()) == (False, [], 0)
