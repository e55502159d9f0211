import random
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from harness.models import Finding, Judgement
from harness.proposals.findings import drop_in, notice_runs
from harness.statistics import Difference, Scores, share_of
from harness.track_record import track_record
from research.agents.composition import Composition, resolve_auto_team
from research.agents.services import team_list, team_save
from research.models import Route, Run


def scored(cast, composition, scores, kind=Route.SIMPLE, days_ago=0, **more):
    at = timezone.now() - timedelta(days=days_ago)
    runs = Run.objects.bulk_create(
        Run(workspace=cast.workspace, kind=kind, composition=composition, asked_at=at, **more) for _ in scores
    )
    Judgement.objects.bulk_create(
        Judgement(run=run, judge_score=score) for run, score in zip(runs, scores, strict=True)
    )


def noisy(luck, count, right=0.85):
    return [luck.uniform(7, 10) if luck.random() < right else luck.uniform(0, 4) for _ in range(count)]


def test_the_record_parts_compositions_and_kinds_and_trusts_many_runs_more(cast, operator):
    scored(cast, "lucky", [10], ms=50)
    scored(cast, "steady", [8, 10] * 20, ms=200, cost=0.01)
    scored(cast, "steady", [2], Route.RESEARCH)
    scored(cast, "steady", [0] * 5, days_ago=100)
    research, steady, lucky = track_record(operator)
    assert (research.kind, research.scores.mean) == ("research", 2)
    assert (steady.scores.count, steady.scores.mean, steady.ms, steady.cost) == (40, 9, 200, pytest.approx(0.01))
    assert lucky.scores.estimate.low < 1 < 8 < steady.scores.estimate.low
    assert lucky.ms_interval is None


def test_an_auto_team_mostly_takes_its_best_record_and_explores_only_its_own_members(cast, operator, model):
    team = team_save(actor=operator, team_id=team_list(operator).get(name="council").pk, mode="auto")
    auto = Composition.of_team(team)
    keys = [each.key(cast.workspace) for each in auto.candidates()]
    scored(cast, keys[3], [9] * 10, Route.COMPLEX)
    scored(cast, keys[0], [3] * 10, Route.COMPLEX)
    scored(cast, keys[0], [10] * 30)
    scored(cast, "agent: scout v1 on scripted-1", [10] * 30, Route.COMPLEX)
    random.seed(1)
    chosen = Counter(resolve_auto_team(auto, cast.workspace, Route.COMPLEX).key(cast.workspace) for _ in range(60))
    assert 45 < chosen[keys[3]] < 60
    assert chosen.keys() <= set(keys[1:])


def test_noise_is_seldom_a_drop_and_a_real_fall_nearly_always_is():
    luck = random.Random(1)
    assert sum(bool(drop_in(noisy(luck, 300))) for _ in range(300)) <= 2
    assert sum(bool(drop_in(noisy(luck, 30, right=0.3) + noisy(luck, 270))) for _ in range(100)) >= 95


def test_a_drop_in_live_scores_is_noticed_once_and_a_harder_kind_of_question_is_none(cast):
    luck = random.Random(2)
    scored(cast, "simple", noisy(luck, 80), days_ago=2)
    scored(cast, "research", noisy(luck, 40, right=0.2), Route.RESEARCH, days_ago=1)
    notice_runs(cast.workspace)
    assert not Finding.objects.exists()
    for _ in range(2):
        scored(cast, "simple", noisy(luck, 30, right=0.2))
        notice_runs(cast.workspace)
    assert Finding.objects.get().evidence.startswith("The last 30 simple questions scored")


def test_a_clearly_better_composition_is_noticed(cast, model):
    scored(cast, "simple on large", [9] * 20, days_ago=1)
    scored(cast, "simple on small", [5] * 20)
    notice_runs(cast.workspace)
    assert "9.0 for “simple on large” against 5.0" in Finding.objects.get(cause="rival").evidence


def test_the_statistics_match_their_tables():
    interval = share_of(8, 10)
    assert (interval.low, interval.high) == pytest.approx((0.490, 0.943), abs=0.001)
    assert Difference(20, 5, list(range(9)), [10]).chance == pytest.approx(11 / 1024)
    assert [Difference(9, 0, list(range(n)), []).is_clear for n in (0, 4, 5)] == [False, False, True]
    assert Scores.of([10, 10]).estimate.low < 5
