"""What follows storing: embed, capture, link. Each stage finds its work in the tables, so any run can be resumed."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import timedelta
from functools import partial

from django.db import connection
from django.utils import timezone

from memory.capture.backlog import Backlog, capturing, embedding, shared_with_a_thread, shared_with_workers
from memory.capture.language_model import NotRead, model_capture
from memory.capture.linking import link_batch, unlinked, vector_batch, without_vectors
from memory.capture.windows import PAUSE, awaiting_model, readable_with
from memory.errors import ModelUnavailable
from memory.models import Workspace
from memory.neural.runtime import in_bulk
from memory.search.embedder import current_embedder
from memory.search.indexes import VectorIndex, fact_index, message_index
from memory.work.jobs import give_way_if_stopping, job_add
from memory.work.locks import database_lock
from memory.work.progress import Meter, no_progress

ROWS_WORTH_ANALYSING = 500
ROWS_WORTH_A_THREAD = 1000
RECENT_MESSAGES = 5000
POLL_SECONDS = 0.05
RECOUNT_SECONDS = 5
READ_BY_MODEL = "memory.read_by_model"
MEANWHILE = {
    "embed": "Search works by keyword until a later import or `lore runlore` can fetch it.",
    "capture": "Facts will be captured once it can be.",
    "link": "Facts will be linked once it can be.",
}


def schedule_catch_up(workspace: Workspace) -> None:
    """Have a worker run `catch_up`. Call it in the transaction that stored or erased something."""
    job_add(workspace=workspace, kind="memory.catch_up", again=True)


def catch_up(workspace: Workspace, *, meter: Meter = no_progress, waits_for_model: bool = True) -> list[str]:
    """Run every stage to its end. Returns a notice for each stage that must wait for its model.

    Without `waits_for_model`, the language model's part is left to a job, so that it holds up nothing else.
    """
    read_recent_first(workspace, meter)
    notices = run_stage("embed", partial(embed, workspace, meter), workspace)
    if not waits_for_model and model_capture().clearance(workspace) is not None:
        job_add(workspace=workspace, kind=READ_BY_MODEL, again=True)
    failure = read_by_model(workspace, meter) if waits_for_model else None
    notices += [f"{failure} The rest was read locally, and the model reads it later."] if failure else []
    return notices + read_locally(workspace, meter, stands_in=failure is not None)


def read_recent_first(workspace: Workspace, meter: Meter) -> None:
    """Take the newest messages of a large import through every stage, so that people can ask about them meanwhile."""
    with suppress(ModelUnavailable):  # the stages that follow report that
        unembedded = embedding(workspace)
        times = list(unembedded.waiting.order_by("-at").values_list("at", flat=True)[: 2 * RECENT_MESSAGES])
        if len(times) < 2 * RECENT_MESSAGES:
            return
        start = times[RECENT_MESSAGES - 1]
        stages = {
            "embed": partial(run_shared, "Embedding the newest", unembedded.since(start), meter),
            "capture": partial(run_shared, "Capturing the newest", capturing(workspace).since(start), meter),
            "link": partial(link, workspace, meter),
        }
        for name, stage in stages.items():
            run_stage(name, stage, workspace)


def read_by_model(workspace: Workspace, meter: Meter) -> NotRead | None:
    """Whatever it leaves, because the talk has not paused or the model cannot go on, a job comes back to."""
    if (clearance := model_capture().clearance(workspace)) is None:
        return None
    failure = None
    try:
        with database_lock(f"read_by_model:{workspace.pk}"), suppress(ModelUnavailable):  # the local stages report that
            model_capture().read(workspace, meter)
    except NotRead as error:
        failure = error
    if failure or awaiting_model(workspace, clearance).exists():
        wait = timedelta(seconds=failure.retry_after) if failure else PAUSE / 4
        job_add(workspace=workspace, kind=READ_BY_MODEL, key="later", run_after=timezone.now() + wait, again=True)
    return failure


def read_locally(workspace: Workspace, meter: Meter, *, stands_in: bool) -> list[str]:
    stages = {"capture": capture, "link": link}
    return [
        notice
        for name, stage in stages.items()
        for notice in run_stage(name, partial(stage, workspace, meter, stands_in), workspace)
    ]


def run_stage(name: str, stage: Callable[[], None], workspace: Workspace) -> list[str]:
    try:
        with database_lock(f"{name}:{workspace.pk}"), in_bulk():
            stage()
    except ModelUnavailable as error:
        return [f"{error} {MEANWHILE[name]}"]
    return []


def run_batches(label: str, waiting: int, batch: Callable[[], int], meter: Meter) -> None:
    if waiting >= ROWS_WORTH_ANALYSING:
        analyse()
    if waiting:
        with meter(label, waiting) as advance:
            while count := batch():
                advance(count)
                give_way_if_stopping()
    if waiting >= ROWS_WORTH_ANALYSING:
        analyse()


def run_shared(label: str, backlog: Backlog, meter: Meter) -> None:
    """Workers help with a large backlog. It ends when their batches have ended too."""
    left, counted_at = backlog.waiting.count(), time.monotonic()

    def batch() -> int:
        nonlocal left, counted_at
        while not (count := backlog.take_batch()) and backlog.waiting.exists():
            time.sleep(POLL_SECONDS)
        if (is_shared or has_thread) and (not count or time.monotonic() - counted_at > RECOUNT_SECONDS):
            count, counted_at = max(count, left - backlog.waiting.count()), time.monotonic()
        left -= count
        return count

    has_thread = left >= ROWS_WORTH_A_THREAD
    thread = shared_with_a_thread(backlog) if has_thread else nullcontext()
    with shared_with_workers(backlog, left) as is_shared, thread:
        run_batches(label, left, batch, meter)


def analyse() -> None:
    """An embedded server may stop before autovacuum wakes, and would plan with no statistics."""
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE memory_message, memory_embedding, memory_termcount, memory_fact, memory_link")
        cursor.execute("ANALYZE memory_channel, memory_person, memory_channel_members")
        cursor.execute("SELECT gin_clean_pending_list('message_terms'), gin_clean_pending_list('fact_terms')")


def embed(workspace: Workspace, meter: Meter) -> None:
    embedder = current_embedder()
    run_shared("Embedding", embedding(workspace), meter)
    index_if_needed(message_index(embedder.name), meter)


def index_if_needed(index: VectorIndex, meter: Meter) -> None:
    """After the rows are in: building in one go is much quicker than feeding an index row by row."""
    if index.is_needed():
        with meter("Indexing vectors", 1) as advance:
            index.create()
            advance(1)


def capture(workspace: Workspace, meter: Meter, stands_in: bool = False) -> None:
    run_shared("Capturing facts", capturing(workspace, stands_in=stands_in), meter)


def add_fact_vectors(workspace: Workspace, meter: Meter) -> None:
    run_batches("Reading subjects", without_vectors(workspace).count(), lambda: vector_batch(workspace), meter)
    index_if_needed(fact_index(), meter)


def link(workspace: Workspace, meter: Meter, stands_in: bool = False) -> None:
    add_fact_vectors(workspace, meter)
    waiting, clearance = unlinked(workspace), model_capture().clearance(workspace)
    if clearance is not None and not stands_in:
        by_model = waiting.filter(readable_with(clearance), reading__isnull=False)
        waiting = waiting.exclude(pk__in=by_model.values("pk"))
        if by_model.exists():
            job_add(workspace=workspace, kind=READ_BY_MODEL, again=True)
    run_batches("Linking facts", waiting.count(), lambda: link_batch(workspace, waiting), meter)
