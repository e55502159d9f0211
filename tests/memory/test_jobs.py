from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from memory.facts.lifecycle import fact_confirm
from memory.facts.remember import fact_remember
from memory.facts.selectors import fact_get, fact_list
from memory.models import Fact, Job, Message
from memory.pipeline import schedule_catch_up
from memory.tasks import start_upkeep
from memory.work import jobs
from memory.work.jobs import RetryLater, job_add, job_retry, run_due_jobs
from tests.cast import actor
from tests.helpers import tables_holding


@pytest.fixture
def handler(monkeypatch):
    return lambda function: monkeypatch.setitem(jobs.HANDLERS, "test", function)


def test_a_key_runs_once_unless_asked_for_again(cast, handler):
    handler(lambda job: None)
    for again, runs in ((False, 1), (False, 0), (True, 1)):
        job_add(workspace=cast.workspace, kind="test", key="a", again=again)
        assert run_due_jobs() == runs


def test_work_asked_for_while_it_runs_is_not_lost(cast, handler):
    handler(lambda job: job.generation or job_add(workspace=cast.workspace, kind="test", again=True))
    job_add(workspace=cast.workspace, kind="test")
    assert run_due_jobs() == 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("dies_after_commit", [False, True])
def test_asking_for_a_job_waits_for_no_other_transaction_and_is_not_lost(cast, handler, monkeypatch, dies_after_commit):
    runs = []
    handler(runs.append)
    job = job_add(workspace=cast.workspace, kind="test")
    run_due_jobs()
    if dies_after_commit:
        monkeypatch.setattr(transaction, "on_commit", lambda *arguments, **options: None)

    with closing(connection.copy()) as other, other.cursor() as cursor, transaction.atomic():
        cursor.execute("BEGIN")
        cursor.execute("UPDATE memory_job SET error = '' WHERE id = %s", [job.pk])
        connection.cursor().execute("SET LOCAL lock_timeout = '1s'")
        job_add(workspace=cast.workspace, kind="test", again=True)
        cursor.execute("COMMIT")

    assert Job.objects.filter(kind=jobs.REARM).exists() == dies_after_commit
    run_due_jobs()
    assert runs == [job, job]


def test_a_poisonous_job_is_parked_without_its_text_and_holds_up_no_other(cast, handler):
    def work(job):
        if job.key == "bad":
            raise ValueError("private words")

    handler(work)
    bad, good = (job_add(workspace=cast.workspace, kind="test", key=key) for key in ("bad", "good"))
    for _ in range(jobs.MAX_ATTEMPTS):
        Job.objects.update(run_after=timezone.now())
        run_due_jobs()
    assert dict(Job.objects.values_list("pk", "status")) == {bad.pk: "parked", good.pk: "done"}
    assert tables_holding("private words") == []
    job_retry(actor=actor(cast.operator), job_id=bad.pk)
    assert run_due_jobs() == 1


def test_waiting_is_no_failure(cast, handler):
    def work(job):
        raise RetryLater(60)

    handler(work)
    job = job_add(workspace=cast.workspace, kind="test")
    assert run_due_jobs() == 1
    job.refresh_from_db()
    assert (job.status, job.attempts) == ("pending", 0)
    assert job.run_after > timezone.now() + timedelta(seconds=50)


def test_a_worker_captures_what_was_stored(cast):
    message = cast.post(cast.pricing, cast.member, "The Pro plan is $29 a month.")
    schedule_catch_up(cast.workspace)
    run_due_jobs()
    assert message.facts.exists()


def days_ago(days):
    return f"{timezone.now() - timedelta(days=days):%Y-%m-%d %H:%M}"


def test_strength_halves_and_grows_with_other_voices_only(cast, settings):
    def strength():
        return fact_get(actor=actor(cast.member), fact_id=fact.pk).strength.value

    fact = cast.say(
        cast.pricing, cast.member, "The Pro plan is $29.", days_ago(settings.LORE_HALF_LIFE_DAYS)
    ).facts.get()
    assert strength() == pytest.approx(0.3, abs=0.01)
    cast.say(cast.general, cast.member, "The Pro plan is $29.", days_ago(0))
    assert strength() == pytest.approx(0.6, abs=0.01)
    cast.say(cast.exec, cast.insider, "The Pro plan is $29.", days_ago(0))
    assert strength() == pytest.approx(0.6, abs=0.01)
    cast.say(cast.pricing, cast.colleague, "The Pro plan is $29.", days_ago(0))
    assert strength() == pytest.approx(0.8, abs=0.01)


def test_the_daily_pass_marks_faded_facts_and_keeps_everything_by_default(cast):
    fact = cast.say(cast.pricing, cast.member, "The Pro plan is $29.", days_ago(2000)).facts.get()
    Fact.objects.update(learned_at=fact.said_at)
    start_upkeep()
    run_due_jobs()
    assert Fact.objects.get().faded_at
    fact_confirm(actor=actor(cast.member), fact_id=fact.pk)
    assert [view.fact for view in fact_list(actor=actor(cast.member))] == [fact]


def test_retention_erases_what_is_older(cast, settings):
    settings.LORE_RETENTION_DAYS = 30
    cast.say(cast.pricing, cast.member, "The Kestrel plan is $29.", days_ago(31))
    recent = cast.say(cast.general, cast.member, "The office is in Leeds.", days_ago(29))
    told = fact_remember(actor=actor(cast.member), text="The Kestrel launch is in May").fact
    Fact.objects.filter(pk=told.pk).update(said_at=timezone.now() - timedelta(days=31))
    start_upkeep()
    run_due_jobs()
    assert list(Message.objects.live()) == [recent]
    assert tables_holding("kestrel") == []
