"""Import the benchmark's export, a stage at a time."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import psutil
from django.conf import settings
from django.db import connection
from django.db.models import F

from lore_project.benchmark.figures import Figure, peak_memory, seconds_for
from lore_project.benchmark.synthetic import CopyingEmbedder, copy_facts
from memory import pipeline
from memory.access import Door
from memory.capture.store import unread
from memory.models import Fact, Message, Workspace
from memory.neural.encoders import PARTS, encoder
from memory.search.embedder import current_embedder
from memory.search.indexes import fact_index
from memory.search.vectors import embed_batch, unembedded
from memory.work.progress import progress
from slackbot.export.importer import Options, export_import

SAMPLE = 500


def import_figures(export: Path, slug: str, count: int, *, synthetic: bool) -> Iterator[Figure]:
    empty_bytes, cpu = database_bytes(), -cpu_seconds()
    storing = seconds_for(
        lambda: export_import(path=export, options=Options(slug, local=True), door=Door.CLI, meter=progress)
    )
    cpu += cpu_seconds()
    yield Figure("searchable by keyword", count / storing, "messages/s")
    yield peak_memory("after storing")
    workspace = Workspace.objects.get(slug=slug)
    if synthetic:
        yield from synthesise(workspace)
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


def synthesise(workspace: Workspace) -> Iterator[Figure]:
    embedder = CopyingEmbedder(current_embedder())
    waiting = unembedded(workspace, embedder.name).order_by("embedded_with", "pk")
    pipeline.run_batches("Embedding", waiting.count(), partial(embed_batch, workspace, embedder, waiting), progress)
    seconds = seconds_for(partial(pipeline.embed, workspace, progress))
    yield Figure("indexing vectors", seconds, "s", f"{len(embedder.known):,} are real")
    unread(workspace).exclude(channel__slack_id__startswith="C0X").update(unread=0)
    pipeline.catch_up(workspace, meter=progress)
    copy_facts(workspace)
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
