"""Many questions at once in Slack."""

import threading

from django.utils import timezone

from memory.models import Job
from memory.work import question_queue
from memory.work.question_queue import question_turn
from slackbot.runtime.bot import running_bot
from tests.playing import answers
from tests.scripted import ScriptedModel
from tests.slackbot.fake.limits import shown
from tests.slackbot.scene import COLLEAGUE, MEMBER, PRICE, until


def test_twenty_questions_that_wait_for_a_model_delay_neither_a_search_nor_a_deletion(lore, team, settings):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    slip, may_answer = lore.say(team.general, MEMBER, "wrong channel, sorry"), threading.Event()
    with ScriptedModel(settings) as model, running_bot():
        model.configure(model_provider="openai_compat", model_timeout=600)
        model.will(lambda request: may_answer.wait() and answers(("It is $29 a month.", "is $29 a month"))(request))
        try:
            questions = [team.say(team.general, COLLEAGUE, f"@Lore {PRICE}") for _ in range(20)]
            until(lambda: len(model.requests) == 20, 120)
            team.delete(team.general, slip)
            until(lambda: slip["text"] not in lore.texts(team.general), 120)
            team.command(team.general, MEMBER, "search Pro plan")
            assert "$29" in shown(until(lambda: team.ephemerals, 120)[0])
        finally:
            may_answer.set()
        until(lambda: all(team.posts(team.general, each) for each in questions), 120)


def test_with_a_full_queue_the_asker_hears_so_once_and_is_answered_later(lore, team, monkeypatch):
    monkeypatch.setattr(question_queue, "MAX_QUESTIONS", 1)

    def run_again():
        Job.objects.filter(kind="slack.question").update(run_after=timezone.now())
        lore.settle()

    with question_turn():
        question = lore.say(team.general, MEMBER, f"@Lore {PRICE}")
        run_again()
        assert "no need to ask again" in shown(lore.whispered(MEMBER))
        assert team.posts(team.general, question) == []
    run_again()
    assert len(team.posts(team.general, question)) == 1
