import threading

import pytest
from django.db import connection
from django.utils import timezone

import research.routes.deep
from memory.models import Job
from memory.work.jobs import run_due_jobs
from research.models import Run
from slackbot.models import Question
from tests.helpers import tables_holding
from tests.playing import Cue, answers
from tests.scripted import ScriptedModel
from tests.slackbot.fake.limits import shown
from tests.slackbot.fake.research import ACTION_TOKEN
from tests.slackbot.scene import CHIEF, GUEST, INSIDER, MEMBER, PRICE

PHASES = ["Plan", "Glossary", "Search", "Graph", "Report", "Learn"]


def test_the_trace_streams_and_the_canvas_has_only_what_its_channel_may_see(lore, team):
    source = lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.", days_ago=20)
    lore.say(team.exec, CHIEF, "We changed the Pro plan to $777 a month.")
    card = lore.ask(team.general, INSIDER, f"research {PRICE}")

    assert [call["chunks"][0]["title"] for call in team.called("chat.appendStream")] == PHASES
    assert (team.streams, team.statuses) == (set(), ["processing", "active"])
    (canvas,) = team.called("canvases.create")
    assert f"/CPRICING/p{source['ts'].replace('.', '')})" in canvas["document_content"]["markdown"]
    assert team.called("canvases.access.set") == [
        {"canvas_id": "F1", "access_level": "read", "channel_ids": ["CGENERAL"]}
    ]
    assert f"https://acme.slack.com/docs/{team.id}/F1" in shown(card)
    assert "$777" not in f"{canvas}{card}"
    assert "$777" in shown(lore.directs(INSIDER)[-1])

    team.delete(team.pricing, source)
    lore.settle()
    assert team.called("canvases.delete") == [{"canvas_id": "F1"}]
    assert "I withdrew this" in shown(card)


def test_the_command_edits_one_direct_message_and_falls_back_when_a_canvas_cannot_be_shared(lore, team):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    team.fail("canvases.access.set", "canvas_disabled_user_team")
    assert "direct message" in shown(lore.command(team.general, MEMBER, f"research {PRICE}"))
    trace, report = sorted(map(shown, lore.directs(MEMBER)), key=lambda text: "Decision timeline" in text)
    assert all(phase in trace for phase in ["Research done.", *PHASES])
    assert "Decision timeline" in report
    assert team.called("canvases.access.set")[0]["user_ids"] == [MEMBER]
    assert team.called("canvases.delete") == [{"canvas_id": "F1"}]
    assert len(team.posts(team.general)) == 1  # the greeting


def test_no_canvas_outlives_a_crash_its_question_or_lores_place_in_the_channel(lore, team, monkeypatch):
    def deleted():
        lore.settle()
        return [call["canvas_id"] for call in team.called("canvases.delete")]

    source = lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    with monkeypatch.context() as patch:
        patch.setattr("slackbot.answers.research.report_card", lambda *_: 1 / 0)
        question = team.say(team.general, MEMBER, f"@Lore research {PRICE}")
        lore.settle(patience=0)
    Job.objects.filter(kind="slack.question").update(run_after=timezone.now())
    lore.settle()
    Job.objects.filter(kind="slack.canvas").update(run_after=timezone.now())
    assert deleted() == ["F1"]
    team.delete(team.general, question)
    assert deleted() == ["F1", "F2"]

    lore.ask(team.general, MEMBER, f"research {PRICE}")
    team.leave(team.general, team.bot)
    lore.settle()
    team.delete(team.pricing, source)
    assert deleted() == ["F1", "F2", "F3"]


def test_slack_stopping_the_stream_ends_a_run_that_the_router_chose(lore, team):
    team.fail("chat.appendStream", "stopped_by_user")
    question = lore.say(team.general, MEMBER, "@Lore why did the Pro plan change?")
    assert (Run.objects.get().outcome, team.posts(team.general, question)) == ("stopped", [])


@pytest.mark.parametrize("streams", [True, False])
def test_stop_is_the_askers_alone(lore, team, monkeypatch, streams):
    team.fail("chat.startStream", None if streams else "feature_disabled")
    question, plan_for = team.say(team.general, MEMBER, f"@Lore research {PRICE}"), research.routes.deep.plan_for

    def other_workers():
        lore.accept()
        elsewhere = threading.Thread(target=lambda: (run_due_jobs(), connection.close()))
        elsewhere.start()
        elsewhere.join()

    def click_while_planning(text):
        other_workers()
        for user in (CHIEF, MEMBER):
            assert not Question.objects.get().is_stopped
            if streams:
                where = {"channel": team.general.id, "thread_ts": question["ts"]}
                team.emit({"type": "agent_session_stopped", "user": user} | where)
            else:
                team.click(team.general, user, team.posts(team.general, question)[0], "Stop")
            other_workers()
        return plan_for(text)

    monkeypatch.setattr(research.routes.deep, "plan_for", click_while_planning)
    lore.settle()
    posts = [shown(each).strip("*") for each in team.posts(team.general, question)]
    assert (Run.objects.get().outcome, team.streams, posts) == ("stopped", set(), [] if streams else ["Stopped."])
    assert streams or "Only the person who asked" in shown(team.ephemerals[0])


def test_live_results_reach_the_asker_and_no_table(lore, team):
    elsewhere = team.channel("sales", [CHIEF])
    team.say(elsewhere, CHIEF, "The Pro plan is $59 for Axolotl Inc.")
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    lore.ask(team.general, MEMBER, PRICE)
    assert team.called("assistant.search.context") == []

    lore.say(team.general, INSIDER, f"@Lore {PRICE}", action_token=ACTION_TOKEN)
    fresh = shown(lore.whispered(INSIDER))
    assert ("Axolotl" in fresh, "$29" in fresh) == (True, False)
    assert len(team.called("assistant.search.context")) == 1
    assert tables_holding("Axolotl") == []

    question = lore.say(team.general, MEMBER, f"@Lore {PRICE}", action_token="expired")
    assert "$29" in shown(team.posts(team.general, question)[-1])
    assert team.ephemerals == []
    lore.say(team.direct(GUEST), GUEST, PRICE, action_token=ACTION_TOKEN)
    assert len(team.called("assistant.search.context")) == 2


def test_no_reasoning_of_a_model_reaches_slack(lore, team, settings):
    lore.say(team.pricing, MEMBER, "The Pro plan is $29 a month.")
    cue = Cue("", "answer", "[1] The Pro plan is $29", [], [])
    draft, final = (cue.answer((text, "$29")).text for text in ("Axolotl says $99.", "The Pro plan is $29 a month."))
    with ScriptedModel(settings) as model:
        model.configure(model_provider="openai_compat")
        for reply, is_local in ((f"<think>{draft}</think>{final}", False), (f"<think>{draft}", True)):
            model.will(reply)
            text = shown(lore.ask(team.general, MEMBER, PRICE))
            assert ("$29" in text, "local answer" in text) == (True, is_local)
    assert "Axolotl" not in str(team.calls)


def test_erasing_a_person_deletes_the_canvas_that_is_named_for_their_question(lore, team):
    lore.say(team.pricing, CHIEF, "The Pro plan is $29 a month.")
    lore.ask(team.general, MEMBER, f"research {PRICE}")
    lore.click(team.general, MEMBER, lore.command(team.general, MEMBER, "me"), "Erase everything")
    assert team.called("canvases.delete") == [{"canvas_id": "F1"}]


def test_a_model_answers_in_slack_and_is_asked_again_only_for_what_the_asker_alone_can_see(lore, team, settings):
    said = lore.say(team.pricing, MEMBER, "pro or team for them? ok, the Pro plan, at $29")
    aside = lore.say(team.pricing, CHIEF, "nice")
    with ScriptedModel(settings) as model:
        model.configure(model_provider="openai_compat", model_reads_private=True)
        model.will(answers(("They get Pro for $29.", "at $29")))
        card = lore.ask(team.general, CHIEF, PRICE)
        assert shown(card).startswith("*They get Pro for $29.*")
        assert said["ts"].replace(".", "") in shown(card)
        assert len([each for each in model.requests if "Question:" in str(each)]) == 1
        model.configure(model_provider="none")
        team.edit(team.pricing, aside, "very nice")
        lore.settle()
        assert shown(card).startswith("*They get Pro for $29.*")
        team.delete(team.pricing, aside)
        lore.settle()
        assert "They get Pro" not in shown(card)
