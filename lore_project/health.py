"""Checks of the servers, the processes and the memory itself."""

import shutil
from collections.abc import Iterator
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection
from django_celery_beat.models import PeriodicTask
from rich.filesize import decimal

from integrations.key_rotation import UNREADABLE_REMEDY, describe_unreadable, unreadable_secrets
from lore_project.monitoring.backlog import backlog
from lore_project.serving.presence import broker_answers, needed_parts, running_parts
from lore_project.startup.schema import applied_migrations, migration_files, unknown_migrations
from memory.models import Message, Workspace
from memory.monitoring.checks import Check, Finding
from memory.neural.encoders import PARTS as LEARNED_PARTS
from memory.neural.encoders import built_folder
from memory.neural.hub import local_folder
from memory.search.embedder import FILES

MIN_PGVECTOR = (0, 8)
MIN_FREE_BYTES = 2**30
CROWDED = 0.8
LONGEST_WAIT_SECONDS = 300


def check_database() -> Iterator[Finding]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT current_setting('server_version'), extversion FROM pg_extension WHERE extname = 'vector'"
        )
        postgres, pgvector = cursor.fetchone()
    where = "at LORE_DATABASE_URL" if settings.CONFIG.database_url else f"embedded in {settings.CONFIG.home}"
    detail = f"PostgreSQL {postgres.split()[0]} with pgvector {pgvector}, {where}."
    if tuple(map(int, pgvector.split(".")[:2])) < MIN_PGVECTOR:
        yield Finding("error", "database", detail, "Install pgvector 0.8 or later; run ALTER EXTENSION vector UPDATE.")
    else:
        yield Finding("ok", "database", detail)


def check_migrations() -> Iterator[Finding]:
    applied = applied_migrations()
    if later := unknown_migrations(applied):
        yield Finding("error", "migrations", f"A newer Lore has applied {later[0]}.", "Upgrade this one too.")
    elif pending := migration_files().keys() - applied:
        yield Finding("error", "migrations", f"Not applied: {len(pending)}.", "Start Lore again, which applies them.")
    else:
        yield Finding("ok", "migrations", f"All {len(applied)} are applied.")


def check_connections() -> Iterator[Finding]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT sum(numbackends), current_setting('max_connections')::int FROM pg_stat_database")
        used, most = cursor.fetchone()
    if used > CROWDED * most:
        remedy = "Raise max_connections, or run fewer processes."
        yield Finding("warning", "connections", f"{used} of the database's {most} are in use.", remedy)


def check_secret_key() -> Iterator[Finding]:
    config = settings.CONFIG
    if unreadable := unreadable_secrets():
        yield Finding("error", "secret key", describe_unreadable(unreadable), UNREADABLE_REMEDY)
    elif config.old_secret_key:
        yield Finding("warning", "secret key", "LORE_OLD_SECRET_KEY is set.", "Run `lore reencrypt`, then remove it.")
    elif config.database_url and not config.secret_key:
        remedy = f"Set LORE_SECRET_KEY, on every machine, to what {config.home / 'secret-key'} holds."
        yield Finding("warning", "secret key", "Only this machine has it.", remedy)


def check_disk() -> Iterator[Finding]:
    folders = {"LORE_HOME": settings.CONFIG.home, "LORE_CACHE": settings.CONFIG.cache}
    free = {name: shutil.disk_usage(folder).free for name, folder in folders.items() if folder.exists()}
    if not free:
        return
    tightest = min(free, key=free.__getitem__)
    detail = f"{decimal(free[tightest])} free under {tightest}."
    if free[tightest] >= MIN_FREE_BYTES:
        yield Finding("ok", "disk", detail)
    else:
        yield Finding("warning", "disk", detail, "Make room. Work that fails on a full disk resumes by itself.")


def check_processes() -> Iterator[Finding]:
    if settings.CONFIG.redis_url and not broker_answers():
        yield Finding("error", "broker", "Nothing answers at LORE_REDIS_URL.", "Start that server, or mend the URL.")
        return
    running = running_parts()
    needed = needed_parts(slack=Workspace.objects.filter(is_connected=True).exists())
    if stopped := [part for part in needed if part not in running]:
        only = "".join(f" --only {part}" for part in stopped) if running else ""
        yield Finding("warning", "processes", f"Not running: {', '.join(stopped)}.", f"Run `lore runlore{only}`.")
    else:
        yield Finding("ok", "processes", f"Running: {', '.join(f'{running[part]} {part}' for part in needed)}.")
    if paused := PeriodicTask.objects.filter(enabled=False).order_by("name").values_list("name", flat=True):
        remedy = "Switch them on under Settings, in the console."
        yield Finding("warning", "schedules", f"Paused: {', '.join(paused)}.", remedy)


def check_address() -> Iterator[Finding]:
    url = urlsplit(settings.LORE_PUBLIC_URL)
    if url.scheme == "http" and url.hostname not in ("127.0.0.1", "localhost", "::1"):
        remedy = "Put Lore behind a proxy that speaks HTTPS, and set LORE_PUBLIC_URL to its address."
        yield Finding("warning", "address", f"{settings.LORE_PUBLIC_URL} sends sign-in links unencrypted.", remedy)
    else:
        yield Finding("ok", "address", settings.LORE_PUBLIC_URL)


def check_local_models() -> Iterator[Finding]:
    missing = [] if local_folder(settings.LORE_EMBEDDING_MODEL, FILES) else [settings.LORE_EMBEDDING_MODEL]
    missing += [part for part in LEARNED_PARTS if not (built_folder(part) / "model.onnx").exists()]
    if missing:
        remedy = "Each is fetched when first needed. With no network, set LORE_MODELS_DIR."
        yield Finding("warning", "local models", f"Not ready yet: {', '.join(missing)}.", remedy)
    else:
        yield Finding("ok", "local models", f"In {settings.LORE_CACHE}.")


def check_memory() -> Iterator[Finding]:
    if not (workspaces := Workspace.objects.count()):
        yield Finding(
            "warning", "memory", "There is no workspace yet.", "Run `lore runlore`, and open its set-up link."
        )
        return
    yield Finding("ok", "memory", f"Workspaces: {workspaces}. Messages: {Message.objects.live().count():,}.")


def check_backlog() -> Iterator[Finding]:
    waiting = backlog()
    stages = "".join(f" To {stage}: {count:,}." for stage, count in waiting.stages.items() if count)
    detail = f"Jobs due: {waiting.due_jobs:,}.{stages}"
    if waiting.longest_wait > LONGEST_WAIT_SECONDS:
        remedy = "Start a worker, or one more: `lore runlore --only worker`."
        yield Finding("warning", "backlog", f"{detail} One has waited {waiting.longest_wait // 60:,.0f} min.", remedy)
    elif stages and not running_parts()["worker"]:
        yield Finding("warning", "backlog", detail, "`lore runlore` works through them.")
    else:
        yield Finding("ok", "backlog", detail)
    if parked := waiting.parked_jobs:
        remedy = "Retry them under Failed work, in the console."
        yield Finding("warning", "jobs", f"Parked after failing: {parked:,}.", remedy)


CHECKS: list[Check] = [
    check_database,
    check_migrations,
    check_connections,
    check_secret_key,
    check_disk,
    check_processes,
    check_address,
    check_local_models,
    check_memory,
    check_backlog,
]
