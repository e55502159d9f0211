"""The rules of searching and deciding. A rule stands in for each replay here, and other modules replay for real."""

import random

import pytest

from harness.models import Finding, Proposal, Result
from harness.proposals.descriptions import description_of
from harness.proposals.findings import improvement_seek, split_in_half
from harness.proposals.services import proposal_accept, proposal_list, proposal_reject, proposal_roll_back
from harness.setups import current_setup
from harness.suites.cases import CaseInput, case_add, suite_save
from harness.suites.evaluations import evaluation_start
from integrations.llm.endpoints import endpoint_save
from memory.errors import InvalidInput, NotAllowed, NotFound
from memory.work.jobs import run_due_jobs
from memory.workspaces.settings import policy_change
from research.agents.services import agent_list, routing_set, team_list
from tests.cast import actor
from tests.console.helpers import browser
from tests.harness.office import FACTS, next_day, office_suite


@pytest.fixture
def suite(cast):
    return office_suite(cast)


@pytest.fixture
def passing(monkeypatch):
    def when(rule):
        def tried(case, preview):
            outcome = "passed" if rule(preview.setup, case) else "failed"
            return Result(case=case, workspace=case.workspace, outcome=outcome), None

        monkeypatch.setattr("harness.suites.replay.replay_case", tried)

    return when


def sought(operator):
    finding = improvement_seek(actor=operator)
    run_due_jobs()
    return Proposal.objects.filter(finding=finding).first()


@pytest.fixture
def proposal(operator, suite, passing):
    passing(lambda setup, case: setup["answer_threshold"] < 0)
    return sought(operator)


@pytest.mark.parametrize("part", ["routing", "mode", "members", "model", "breadth"])
def test_each_kind_of_change_is_found_made_and_undone(cast, operator, suite, passing, model, part):
    team, agents = team_list(operator).get(name="council"), {each.name: each.pk for each in agent_list(operator)}
    routing_set(actor=operator, team_id=team.pk, every_question=True)
    endpoint_save(actor=actor(cast.superuser), name="big", provider="openai_compat", base_url=model.url, model="xl")
    key, value, words = {
        "routing": ("routing:default", {"agent": agents["scout"], "team": None, "every_question": True}, "agent scout"),
        "mode": (f"team:{team.pk}:mode", "router", "Router"),
        "members": (f"team:{team.pk}:members", [agents["analyst"], agents["historian"]], "analyst, historian"),
        "model": (f"agent:{agents['skeptic']}:model", ["big", "xl"], "big (xl)"),
        "breadth": ("search_breadth", 2, "2"),
    }[part]
    base = current_setup(cast.workspace)
    passing(lambda setup, case: setup[key] == value)
    proposal = sought(operator)
    assert words in description_of(operator, proposal).after
    assert current_setup(cast.workspace) == base
    proposal_accept(actor=operator, proposal_id=proposal.pk)
    assert current_setup(cast.workspace) == base | {key: value}
    proposal_roll_back(actor=operator, proposal_id=proposal.pk)
    assert current_setup(cast.workspace) == base


def test_a_change_that_wins_by_luck_is_not_proposed(operator, suite, passing):
    luck = random.Random(3)
    passing(lambda setup, case: luck.random() < 0.6)
    assert [sought(operator) for _ in range(3)] == [None] * 3
    assert Finding.objects.filter(conclusion__endswith="no clear gain.").count() >= 2


def test_cases_that_share_a_source_are_never_split(operator, suite):
    first = suite.cases.first()
    for number in range(4):
        case_add(actor=operator, suite_id=suite.pk, given=CaseInput(f"Wording {number}?", [], [first.sources[0].ref]))
    sharing = [sum(case.sources == first.sources for case in half) for half in split_in_half(list(suite.cases.all()))]
    assert sorted(sharing) == [0, 5]


def test_with_too_few_cases_it_says_so(operator):
    suite_save(actor=operator, name="empty")
    assert sought(operator) is None
    assert "at least 10 cases" in Finding.objects.get().conclusion


def test_the_cases_that_got_worse_are_shown(cast, operator, suite, passing):
    for number in range(8):
        case_add(actor=operator, suite_id=suite.pk, given=CaseInput(f"<b>Question {number}</b>?", status="unknown"))
    loser = split_in_half(list(suite.cases.all()))[1][0]
    passing(lambda setup, case: (setup["answer_threshold"] < 0) != (case == loser))
    assert sought(operator).difference.worse == [loser.pk]
    page = browser(cast.operator).get("/console/harness/")
    assert [each.case for each in page.context["waiting"][0]["worse"]] == [loser]
    assert ("9 better and 1 worse" in page.text, "<b>" in page.text) == (True, False)


def test_a_better_composition_in_a_comparison_leads_to_a_proposal(operator, suite, passing):
    passing(lambda setup, case: setup["answer_threshold"] == -7)
    evaluation_start(actor=operator, suite_id=suite.pk, composition="answer_threshold=-7", against="current")
    run_due_jobs()
    assert (Proposal.objects.get().finding.cause, Proposal.objects.get().value) == ("rival", -7)


def test_a_rejected_proposal_does_not_come_straight_back(operator, proposal, time_machine):
    assert sought(operator) == proposal
    proposal_reject(actor=operator, proposal_id=proposal.pk)
    assert sought(operator) is None
    with pytest.raises(InvalidInput, match="rejected"):
        proposal_accept(actor=operator, proposal_id=proposal.pk)
    time_machine.move_to(proposal.finding.noticed_at.replace(year=proposal.finding.noticed_at.year + 4))
    assert sought(operator).value == proposal.value


def test_a_proposal_whose_base_has_changed_is_withdrawn(cast, operator, proposal):
    policy_change(actor=operator, values={"search_breadth": 2})
    with pytest.raises(InvalidInput, match="withdrawn"):
        proposal_accept(actor=operator, proposal_id=proposal.pk)
    assert proposal_list(operator).get().status == "withdrawn"
    assert current_setup(cast.workspace)["answer_threshold"] == 0


def test_a_later_drop_proposes_the_rollback(cast, operator, suite, proposal, passing):
    proposal_accept(actor=operator, proposal_id=proposal.pk)
    assert next_day(suite).passed == len(FACTS)
    passing(lambda setup, case: setup["answer_threshold"] >= 0)
    next_day(suite)
    rollback = Proposal.objects.get(status="open")
    assert rollback.undoes == proposal
    proposal_accept(actor=operator, proposal_id=rollback.pk)
    assert Proposal.objects.get(pk=proposal.pk).status == "rolled_back"
    assert current_setup(cast.workspace)["answer_threshold"] == 0


def test_only_its_operators_decide_and_a_rollback_undoes_no_later_edit(cast, operator, proposal):
    for person, refusal in ((cast.reviewer, NotAllowed), (cast.stranger, NotFound)):
        with pytest.raises(refusal):
            proposal_accept(actor=actor(person), proposal_id=proposal.pk)
    for _ in range(2):
        assert proposal_accept(actor=operator, proposal_id=proposal.pk).status == "accepted"
    policy_change(actor=operator, values={"answer_threshold": 3})
    with pytest.raises(InvalidInput, match="changed again"):
        proposal_roll_back(actor=operator, proposal_id=proposal.pk)


def test_a_long_search_gives_way_and_resumes(operator, suite, passing, monkeypatch):
    monkeypatch.setattr("harness.throttle.SLICE_SECONDS", 0)
    replays = []
    passing(
        lambda setup, case: not replays.append((setup["answer_threshold"], case.pk)) and setup["answer_threshold"] < 0
    )
    improvement_seek(actor=operator)
    assert run_due_jobs() > len(replays) == len(set(replays))
    assert Proposal.objects.get().value == -1
