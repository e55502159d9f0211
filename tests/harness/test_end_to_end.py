"""From a drop to a rollback, with real answers, real jobs and the REST routes."""

import random

from harness.models import Finding, Proposal
from harness.track_record import track_record
from memory.audit import audit_entries
from memory.work.jobs import run_due_jobs
from memory.workspaces.settings import policy_change
from research.agents.services import agent_list, agent_save, routing_set
from research.respond import respond
from tests.api.helpers import Rest
from tests.cast import actor
from tests.harness.office import FACTS, next_day, restating
from tests.playing import Cue

CARELESS = "Answer with whatever you saw last."
MOST = len(FACTS) - 1  # a change to the answer weights may cost a case
_, PRICE, _ = FACTS[0]


def analyst_answers(operator, model, is_careless):
    """Every question goes to one agent."""

    model.will(lambda request: restating(Cue.of(request), is_careless(request["messages"][0]["content"])))
    analyst = agent_list(operator).get(name="analyst")
    routing_set(actor=operator, agent_id=analyst.pk, every_question=True)
    return analyst


def the_open_proposal(rest):
    (proposal,) = rest.ok("GET /proposals?status=open")["items"]
    finding = Finding.objects.get(pk=proposal["finding"]["id"])
    assert finding.cause == "drop"
    assert "The suite office fell" in finding.evidence
    replayed = {each["case_id"] for each in rest.ok(f"GET /evaluations/{proposal['after']['id']}/results")["items"]}
    assert replayed == set(finding.held_out_ids)
    assert replayed.isdisjoint(finding.choosing_ids)
    assert (proposal["before"]["passed"], proposal["worse"]) == (0, [])
    assert proposal["after"]["passed"] >= 5
    return proposal


def ask(cast):
    cast.workspace.refresh_from_db()
    return respond(actor=actor(cast.colleague), question=PRICE)


def test_a_degraded_agent_is_noticed_mended_and_rolled_back(cast, operator, office, model):
    rest, analyst = Rest(cast.operator), analyst_answers(operator, model, lambda system: CARELESS in system)
    assert next_day(office).passed >= MOST
    assert not Finding.objects.exists()

    agent_save(actor=operator, agent_id=analyst.pk, prompt=CARELESS)
    degraded = next_day(office)
    assert degraded.passed == 0, [each.answer["notices"] for each in degraded.results.all()]
    proposal = the_open_proposal(rest)
    assert proposal["change"]["what"] == "Prompt of the agent analyst"
    assert proposal["change"]["after"] == f"Version 1: {analyst.prompt}"
    assert proposal["after"]["cost"] > 0
    assert "$49" not in ask(cast).headline  # nothing changes until a person accepts

    rest.ok(f"POST /proposals/{proposal['id']}/accept")
    assert next_day(office).passed >= MOST
    assert "$49" in ask(cast).headline
    run_due_jobs()
    mended, degraded = track_record(operator)
    assert (mended.composition, degraded.composition) == tuple(f"agent: analyst v{n} on scripted-1" for n in (1, 2))
    assert mended.scores.mean > 5 > degraded.scores.mean

    assert rest.ok(f"POST /proposals/{proposal['id']}/roll-back")["status"] == "rolled_back"
    assert "$49" not in ask(cast).headline
    logged = audit_entries(actor(cast.auditor)).filter(changes_text__startswith="proposal.")
    assert [(each.changes_text, each.additional_data["person"]) for each in logged] == [
        ("proposal.rolled_back", cast.operator.pk),
        ("proposal.accepted", cast.operator.pk),
    ]


def test_a_bad_threshold_is_noticed_mended_and_rolled_back_with_no_model(cast, operator, office):
    rest = Rest(cast.operator)
    assert next_day(office).passed >= MOST

    policy_change(actor=operator, values={"answer_threshold": 20})
    assert next_day(office).passed == 0
    proposal = the_open_proposal(rest)
    assert proposal["change"] == {"what": "Answer threshold", "before": "20", "after": "0"}
    assert ask(cast).status == "unknown"

    rest.ok(f"POST /proposals/{proposal['id']}/accept")
    recovered = next_day(office)
    assert (recovered.passed >= MOST, recovered.tokens) == (True, 0)

    rest.ok(f"POST /proposals/{proposal['id']}/roll-back")
    assert ask(cast).status == "unknown"


def test_seeded_noise_alone_yields_no_proposal(operator, office, model):
    luck = random.Random(11)
    analyst_answers(operator, model, lambda _: luck.random() < 0.3)
    passed = [next_day(office).passed for _ in range(3)]
    assert passed != sorted(passed)  # the score did fall
    assert not Finding.objects.exists()
    assert not Proposal.objects.exists()
