"""Each team mode, from the question to the stored run."""

import json
import threading

import pytest

from memory.access import Door
from research.agents.composition import Composition
from research.agents.services import agent_list, routing_set, team_list, team_save
from research.models import Run
from research.respond import respond, run_trial
from tests.cast import actor
from tests.playing import cues, play
from tests.scripted import Fails, Says

QUESTION = "Should we raise the price of the Pro plan?"
CURRENT, CHURN = "We changed the Pro plan to $49 a month", "Two customers left over the Pro plan price"


def ask(cast, question=QUESTION, **more):
    return respond(actor=actor(cast.colleague, Door.SLACK).speaking_in(cast.general), question=question, **more)


def route_to(cast, name, **more):
    operator = actor(cast.operator)
    routing_set(actor=operator, team_id=team_list(operator).get(name=name).pk, **more)


def in_favour(cue):
    return cue.position("for", "We should raise the price.", CURRENT)


def divided(cue):
    return cue.position("against", "We should not raise it.", CHURN) if cue.agent == "skeptic" else in_favour(cue)


@pytest.mark.django_db(transaction=True)
def test_a_council_answers_blind_and_at_once_then_cross_examines_and_keeps_dissent(priced, model):
    together = threading.Barrier(3, timeout=20)

    def part(cue):
        if cue.stage == "answer":
            together.wait()
        return divided(cue)

    play(model, part)
    reply = ask(priced)
    assert reply.text.splitlines() == [
        f"Advice: We should raise the price. {CURRENT}",
        f"• Dissent from skeptic: We should not raise it. {CHURN}",
    ]
    assert [each["text"] for each in reply.citations] == [f"{CURRENT}.", f"{CHURN}."]
    assert ["Position of" in cue.text for cue in cues(model, "answer")] == [False] * 3
    assert [cue.text.count("Position of") for cue in cues(model, "examine") + cues(model, "judge")] == [3] * 4
    run = Run.objects.get()
    steps = {step["name"]: step["details"] for step in run.steps}
    assert steps["skeptic answers"] == steps["skeptic cross-examines"] == ["We should not raise it.", CHURN]
    assert (run.route, run.team.name, run.tokens) == ("complex", "council", 7 * 120)


def test_a_member_or_the_lead_failing_does_not_fail_the_council(priced, model):
    play(model, lambda cue: Says("Hmm.") if cue.agent == "historian" or cue.stage == "judge" else divided(cue))
    reply = ask(priced)
    assert reply.headline.startswith("Advice: We should raise")
    assert "Dissent from skeptic" in reply.text
    assert any(notice.startswith("historian: The language model") for notice in reply.notices)


def test_a_router_picks_one_specialist_and_the_next_if_that_fails(priced, model):
    route_to(priced, "specialists")
    order = Says(json.dumps({"specialists": ["nobody", "scout", "skeptic"]}))
    play(model, lambda cue: order if cue.stage == "route" else Fails(400) if cue.agent == "scout" else divided(cue))
    reply = ask(priced)
    assert [step.name for step in reply.steps] == ["Evidence", "Router", "scout answers", "skeptic answers"]
    assert reply.headline == f"Advice: We should not raise it. {CHURN}"


def the_last(workspace, kind, candidates):
    assert kind == "complex"
    return candidates[-1]


def test_an_auto_team_takes_the_composition_that_the_record_picks(priced, model, settings):
    settings.LORE_COMPOSITION_CHOOSER = "tests.research.agents.test_teams.the_last"
    operator = actor(priced.operator)
    team_save(actor=operator, team_id=team_list(operator).get(name="council").pk, mode="auto")
    play(model, divided)
    run = ask(priced).run
    assert (run.composition, run.team.name, len(model.requests)) == ("agent: skeptic v1 on scripted-1", "council", 1)


def test_a_channel_has_its_own_routing_which_may_take_every_question(priced, model):
    operator = actor(priced.operator)
    historian = agent_list(operator).get(name="historian")
    routing_set(actor=operator, channel_id=priced.general.pk, agent_id=historian.pk, every_question=True)
    play(model, lambda cue: cue.position("neither", "", CURRENT))
    assert ask(priced, "How much is the Pro plan?").run.agent == historian
    elsewhere = actor(priced.colleague, Door.SLACK).speaking_in(priced.pricing)
    assert respond(actor=elsewhere, question=QUESTION).run.team.name == "council"


def test_what_the_evidence_does_not_bear_out_is_dropped(priced, model):
    alone = Composition.of_agent(agent_list(actor(priced.operator))[0])

    def reply_to(advice, reason, citing=CURRENT):
        play(model, lambda cue: cue.position("for", advice, reason, citing))
        return run_trial(alone, actor(priced.colleague, Door.SLACK).speaking_in(priced.general), QUESTION)

    for advice in ("We should raise it to $99.", "I raised the price."):
        assert reply_to(advice, CURRENT).headline == f"Advice: Advises going ahead. {CURRENT}"
    for reason, citing in (("The Pro plan is $59 a month", CURRENT), ("The Pro plan is billed by Stripe", "$29")):
        reply = reply_to("We should raise the price.", reason, citing)
        assert "Lore's local answer" in reply.notices[-1]
        assert reason not in reply.headline
    assert not Run.objects.exists()


def test_with_no_model_that_may_read_it_the_question_takes_the_research_route_and_says_so(priced, model):
    private = respond(actor=actor(priced.member), question=QUESTION)
    model.configure(model_provider="none")
    for reply, cause in ((private, "may not read a question"), (ask(priced), "No language model is set")):
        assert (reply.route, reply.run.team) == ("research", None)
        assert cause in reply.notices[-1]
    assert "Should we" not in model.heard


def test_private_evidence_reaches_neither_the_model_nor_a_channel_and_erasure_reaches_the_run(priced, model):
    priced.say(priced.exec, priced.insider, "We will raise the Pro plan price to $77 a month.", "2026-05-01 10:00")
    play(model, divided)
    respond(actor=actor(priced.insider, Door.SLACK).speaking_in(priced.general), question=QUESTION)
    assert "$77" not in model.heard + json.dumps(Run.objects.get().answer)
    priced.delete(priced.general.messages.get())
    assert not Run.objects.exists()
