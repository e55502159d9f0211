import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from memory import pipeline
from memory.capture.backlog import HELP, HELP_LANE
from memory.facts.selectors import fact_list
from memory.models import Embedding, Fact, Job, Message
from memory.neural.runtime import in_bulk, on_all_cores
from memory.pipeline import catch_up, schedule_catch_up
from memory.search import vectors
from memory.work import jobs
from memory.work.jobs import job_add, run_due_jobs
from memory.work.progress import no_progress, time_left
from tests.cast import actor
from tests.helpers import run_one_job


def elsewhere(work):
    """As another worker would, on a connection of its own."""

    def and_close():
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        return pool.submit(and_close).result()


@pytest.fixture
def backlog(cast, monkeypatch):
    monkeypatch.setattr(vectors, "BATCH", 2)
    monkeypatch.setattr("memory.capture.backlog.ROWS_WORTH_SHARING", 5)
    return [cast.post(cast.general, cast.member, f"good morning {number}") for number in range(7)]


def test_a_worker_takes_what_the_importer_has_not_and_nothing_is_done_twice(
    transactional_db, cast, backlog, monkeypatch
):
    embed_batch, taken = vectors.embed_batch, []

    def watched(workspace, embedder, waiting):
        taken.extend((threading.get_ident(), message.pk) for message in waiting)
        if len(taken) == 2:
            assert elsewhere(lambda: run_one_job(HELP_LANE))
        return embed_batch(workspace, embedder, waiting)

    monkeypatch.setattr(vectors, "embed_batch", watched)
    assert catch_up(cast.workspace) == []
    assert sorted(pk for _, pk in taken) == [message.pk for message in backlog]
    assert sum(thread != threading.get_ident() for thread, _ in taken) == 5
    assert (Embedding.objects.count(), Message.objects.filter(unread__gt=0).count()) == (7, 0)
    assert not Job.objects.filter(kind=HELP).exists()


def test_a_worker_that_is_told_to_stop_keeps_its_batch_and_gives_the_job_back(cast, backlog, monkeypatch):
    stopping, embed_batch = threading.Event(), vectors.embed_batch
    monkeypatch.setattr(jobs, "stopping", stopping)
    monkeypatch.setattr(vectors, "embed_batch", lambda *arguments: stopping.set() or embed_batch(*arguments))
    schedule_catch_up(cast.workspace)
    assert (run_due_jobs(), Embedding.objects.count()) == (1, 2)
    assert list(Job.objects.values_list("status", "attempts")) == [("pending", 0)]


def test_a_question_does_not_queue_behind_an_import():
    release, begun = threading.Event(), threading.Event()

    def importing():
        with in_bulk():
            return on_all_cores(lambda _: (begun.set(), release.wait(30), os.nice(0))[1:], range(20))

    with ThreadPoolExecutor() as pool:
        bulk = pool.submit(importing)
        begun.wait()
        assert on_all_cores(lambda _: release.is_set(), range(2)) == [False, False]
        release.set()
    # Lower than a question, but not so low that other programs on the host leave it nothing.
    assert all(was_released and 0 < niceness <= max(5, os.nice(0)) for was_released, niceness in bulk.result())


def test_a_full_disk_parks_no_job(cast, monkeypatch):
    def work(job):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setitem(jobs.HANDLERS, "test", work)
    job = job_add(workspace=cast.workspace, kind="test")
    Job.objects.update(attempts=jobs.MAX_ATTEMPTS - 1)
    run_due_jobs()
    job.refresh_from_db()
    assert (job.status, job.error) == ("pending", "The disk is full.")


def test_a_large_import_is_answerable_from_its_newest_messages_first(cast, monkeypatch):
    monkeypatch.setattr(pipeline, "RECENT_MESSAGES", 2)
    texts = ["Pro is $29", "good morning", "good evening", "good night", "Pro is $49"]
    for month, text in enumerate(texts, 1):
        cast.post(cast.general, cast.member, text, f"2026-0{month}-02 10:00")
    seen = {}

    def meter(label, total):
        seen[label] = total, list(Fact.objects.filter(is_linked=True).values_list("value", flat=True))
        return no_progress(label, total)

    assert catch_up(cast.workspace, meter=meter) == []
    assert seen["Embedding"] == (3, ["$49"])
    assert [view.fact.value for view in fact_list(actor=actor(cast.member), statuses=["superseded"])] == ["$29"]


def test_a_second_thread_shares_a_large_backlog(transactional_db, cast, backlog, monkeypatch):
    monkeypatch.setattr(pipeline, "ROWS_WORTH_A_THREAD", 5)
    embed_batch, taken, both_working = vectors.embed_batch, [], threading.Barrier(2, timeout=60)

    def watched(workspace, embedder, waiting):
        if len(taken) < 4:
            taken.extend(message.pk for message in waiting)
            both_working.wait()
        return embed_batch(workspace, embedder, waiting)

    monkeypatch.setattr(vectors, "embed_batch", watched)
    assert catch_up(cast.workspace) == []
    assert len(set(taken)) == 4
    assert (Embedding.objects.count(), Message.objects.filter(unread__gt=0).count()) == (7, 0)


@pytest.mark.parametrize(
    ("done", "seconds", "expected"),
    [
        (0, 5, ""),
        (90, 90, "less than a minute left"),
        (25, 600, "about 30 min left"),
        (1, 600, "about 16 hours left"),
        (100, 600, ""),
    ],
)
def test_the_time_left(done, seconds, expected):
    assert time_left(done, 100, seconds) == expected
