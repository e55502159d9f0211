"""Import the company, a stage at a time."""

import time
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import psutil
from django.conf import settings
from django.db import connection
from django.db.models import F

from lore_project.benchmark.company import Company
from lore_project.benchmark.figures import Figure, peak_memory, seconds_for
from lore_project.benchmark.synthetic import CLUSTER, ClusteringEmbedder, fill_with_facts
from memory import pipeline
from memory.access import Door
from memory.capture.backlog import Backlog, embedding
from memory.capture.store import unread
from memory.models import Fact, Message, Workspace
from memory.neural.encoders import PARTS, encoder
from memory.search.embedder import current_embedder
from memory.search.indexes import fact_index
from memory.search.vectors import embed_batch
from memory.work.progress import progress
from slackbot.export.importer import Options, export_import

SAMPLE = 500
MESSAGES_A_FACT = 50


def import_figures(company: Company, export: Path, slug: str, asked: Collection[str] | None) -> Iterator[Figure]:
    """With `asked`, vectors are synthesised, and only the decisions on those subjects are read."""
    count, empty_bytes, cpu = company.messages, database_bytes(), -cpu_seconds()
    storing = seconds_for(
        lambda: export_import(path=export, options=Options(slug, local=True), door=Door.CLI, meter=progress)
    )
    cpu += cpu_seconds()
    yield Figure("searchable by keyword", count / storing, "messages/s")
    yield peak_memory("after storing")
    workspace = Workspace.objects.get(slug=slug)
    if asked is not None:
        yield from synthesise(workspace, company, asked)
    else:
        yield (own := embedder_rate(count))
        for part in PARTS:  # so that loading them is not timed
            encoder(part)
        cpu -= cpu_seconds()
        stages = {"embed": pipeline.embed, "capture": pipeline.capture, "link": pipeline.link}
        seconds = {name: seconds_for(partial(stage, workspace, progress)) for name, stage in stages.items()}
        cpu += cpu_seconds()
        yield from (Figure(f"stage {name}", count / spent, "messages/s") for name, spent in seconds.items())
        for measure, spent in (("import to vectors", seconds["embed"]), ("whole import", sum(seconds.values()))):
            rate = count / (storing + spent)
            yield Figure(measure, rate, "messages/s", f"{rate / own.value:.0%} of the embedder's rate")
        yield Figure("CPU for a message", 1000 * cpu / count, "ms", "with Postgres, where it is embedded")
    yield peak_memory("after the import")
    yield Figure("facts", Fact.objects.filter(workspace=workspace).count(), "")
    yield Figure("disk for a message", (database_bytes() - empty_bytes) / count, "bytes", "indexes and facts included")


def embedder_rate(count: int) -> Figure:
    spread = Message.objects.alias(turn=F("pk") % max(1, count // SAMPLE)).filter(turn=0)
    texts = list(spread.values_list("text", flat=True))
    embedder = current_embedder()
    embedder.embed(texts[:8])
    return Figure("embedder alone", len(texts) / seconds_for(lambda: embedder.embed(texts)), "messages/s")


def synthesise(workspace: Workspace, company: Company, asked: Collection[str]) -> Iterator[Figure]:
    real, work = embedding(workspace), partial(embed_batch, workspace, ClusteringEmbedder(current_embedder()))
    backlog = Backlog(workspace, real.stage, real.waiting, real.batch_size, work)
    pipeline.run_batches("Synthesising vectors", backlog.waiting.count(), backlog.take_batch, progress)
    started = time.perf_counter()
    pipeline.embed(workspace, progress)
    yield Figure("indexing vectors", time.perf_counter() - started, "s", f"one in {CLUSTER} is real")
    unread(workspace).exclude(text__regex="|".join(asked)).update(unread=0)
    pipeline.catch_up(workspace, meter=progress)
    fill_with_facts(workspace, company, company.messages // MESSAGES_A_FACT)
    pipeline.index_if_needed(fact_index(), progress)
    pipeline.analyse()


def database_bytes() -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        return int(cursor.fetchone()[0])


def cpu_seconds() -> float:
    """Of this process and, where it is on this machine, of the Postgres process that serves it."""
    if settings.CONFIG.database_url:
        return time.process_time()
    backend = psutil.Process(connection.connection.info.backend_pid).cpu_times()
    return time.process_time() + backend.user + backend.system
