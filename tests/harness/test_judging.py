from copy import deepcopy

import pytest

from harness.judge.model_judge import model_judge_set
from harness.judge.score import run_judge
from harness.models import Case, Judgement
from memory.access import Door
from memory.citations.sources import message_source
from memory.errors import NotFound
from memory.facts.lifecycle import fact_confirm
from memory.facts.remember import fact_correct, fact_dispute
from memory.work.jobs import run_due_jobs
from memory.workspaces.settings import policy_change
from research.models import Run
from research.respond import respond
from research.runs.ratings import run_rate
from tests.api.helpers import Rest
from tests.cast import actor
from tests.console.helpers import browser
from tests.helpers import tables_holding
from tests.scripted import Fails

PRICE = "How much is the Pro plan?"


@pytest.fixture
def said(cast):
    old = cast.post(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    other = cast.post(cast.general, cast.member, "Parental leave is 16 weeks.", "2026-03-10 10:00")
    return (
        old,
        cast.say(cast.pricing, cast.member, "We changed the Pro plan to $49 a month.", "2026-03-24 10:00"),
        other,
    )


def asked(cast, question=PRICE, person=None, **more):
    return respond(actor=actor(person or cast.colleague), question=question, **more).run


def judged(run, headline=None, citing=None):
    """With a headline or a source in place of its own, as a worse Lore might have answered."""
    run = deepcopy(run)
    if headline:
        run.answer |= {"headline": headline, "text": headline}
    if citing:
        run.answer |= {"citations": [message_source(citing)], "history": [], "fact_id": str(citing.facts.get().pk)}
        run.messages.add(citing)
        run.facts.add(citing.facts.get())
    run_judge(run)
    return Judgement.objects.get(run=run)


def failed(judgement):
    return [check["name"] for check in judgement.checks if not check["passed"]]


def test_each_check_catches_its_own_fault(cast, said):
    (old, _, other), run = said, asked(cast)
    assert not Judgement.objects.exists()  # the asker does not wait for it
    run_due_jobs()
    assert (failed(run.judgement), run.judgement.score > 7) == ([], True)
    for fault, judgement in {
        "supported": judged(run, "$59 a month."),
        "current": judged(run, "$29 a month.", old),
        "addressed": judged(run, "16 weeks.", other),
    }.items():
        assert (failed(judgement), judgement.score < 5) == ([fault], True)


def test_the_past_a_report_and_a_later_change_are_no_fault(cast, said):
    runs = [
        asked(cast, "How much was the Pro plan on 10 March 2026?"),
        asked(cast),
        asked(cast, "What changed in 2026?"),
    ]
    cast.say(cast.pricing, cast.member, "We changed the Pro plan to $59 a month.", "2099-01-01 10:00")
    assert [failed(judged(run)) for run in runs] == [[], [], []]


def test_not_knowing_is_right_only_when_the_asker_could_not_have_known(cast, operator, said):
    cast.say(cast.exec, cast.insider, "The retention bonus is $9,000.")
    policy_change(actor=operator, values={"answer_threshold": 20})
    question = "How much is the retention bonus?"
    assert failed(judged(asked(cast, question))) == []
    assert failed(judged(asked(cast, question, cast.chief))) == ["addressed"]


def test_a_run_that_fails_scores_nothing(cast, monkeypatch):
    monkeypatch.setattr("research.respond.answer_simply", lambda context: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        asked(cast)
    run_due_jobs()
    assert Run.objects.get().judgement.score == 0


def test_a_model_judge_adds_its_view_within_its_budget_and_cannot_overrule_a_check(cast, operator, said, request):
    run, model = asked(cast), request.getfixturevalue("model")
    alone = judged(run).score
    assert model.requests == []
    model_judge_set(actor=operator, endpoint="(settings)", tokens_per_day=10_000)
    model.will({"reason": "Too curt.", "score": 2})
    assert judged(run).score == pytest.approx((alone + 2) / 2, abs=0.11)
    model.will({"reason": "Flawless.", "score": 10})
    overruled = judged(run, "$59 a month.")
    assert (overruled.score, overruled.opinion["score"]) == (0, 10)
    for nonsense in ({"reason": "Superb.", "score": 99}, Fails(400)):
        model.will(nonsense)
        assert judged(run).score == alone
    model.will({"reason": "Flawless.", "score": 10})
    model.requests.clear()
    model.configure(model_reads_private=False)
    assert judged(run).opinion is None
    model.configure(model_reads_private=True)
    model_judge_set(actor=operator, endpoint="(settings)", tokens_per_day=400)
    assert (judged(run).opinion, model.requests) == (None, [])


def test_what_people_do_outranks_the_judge_and_makes_cases(cast, said):
    asker, fact = actor(cast.member), said[1].facts.get()
    run = asked(cast, person=cast.member)

    def score():
        run_due_jobs()
        return Judgement.objects.get(run=run).score

    run_rate(actor=asker, run_id=run.pk, is_helpful=False)
    assert score() == 2
    fact_confirm(actor=actor(cast.colleague), fact_id=fact.pk)  # who never saw that answer
    assert (score(), Case.objects.count()) == (2, 0)
    fact_confirm(actor=asker, fact_id=fact.pk)
    assert score() == 10
    case = Case.objects.get(suite__name="feedback")
    assert (case.question, case.asker, case.sources, "$49" in case.expected[0]) == (PRICE, cast.member, [said[1]], True)
    correction = fact_correct(actor=asker, fact_id=fact.pk, value="$45", reason="A slip").fact
    assert score() == 0
    assert (Case.objects.get().expected, Case.objects.get().sources) == (["$45"], [correction])
    run_rate(actor=asker, run_id=run.pk, is_helpful=True)
    assert score() == 0
    assert not Case.objects.visible_to(actor(cast.superuser)).exists()  # it was asked in private


def test_a_dispute_in_slack_counts_against_the_channels_answer_and_makes_no_case(cast, said):
    reply = respond(actor=actor(cast.member, Door.SLACK).speaking_in(cast.general), question=PRICE)
    fact_dispute(actor=actor(cast.colleague, Door.SLACK), fact_id=reply.fact_id, value="$35")
    run_due_jobs()
    assert (reply.run.judgement.score, Case.objects.count()) == (2, 0)


def test_rating_and_reasons_are_for_those_who_see_the_run_and_go_with_its_source(cast):
    message = cast.say(cast.exec, cast.insider, "The Heron plan is $79 a month.")
    run, rest = asked(cast, "How much is the Heron plan?", cast.chief), Rest(cast.chief)
    with pytest.raises(NotFound):
        run_rate(actor=actor(cast.superuser), run_id=run.pk, is_helpful=False)
    fact_confirm(actor=actor(cast.chief), fact_id=message.facts.get().pk)
    run_due_jobs()
    assert rest(f"PUT /runs/{run.pk}/rating", {"helpful": False}).status_code == 204
    shown = rest.ok(f"GET /runs/{run.pk}/judgement")
    assert (shown["score"], shown["judge_score"] > 5, len(shown["checks"])) == (2, True, 3)
    page = browser(cast.chief).post(f"/console/runs/{run.pk}/", {"helpful": "yes"}, follow=True).text
    assert "Score: 10.0 of 10" in page
    assert shown["checks"][0]["reason"] in page
    assert "harness_case" in tables_holding("Heron")
    cast.delete(message)
    assert (tables_holding("Heron"), Judgement.objects.count()) == ([], 0)
