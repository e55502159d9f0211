"""Copy every table as it stood at one moment. It blocks no reader and no writer."""

import shutil
from contextlib import suppress
from importlib.metadata import version
from io import BufferedWriter
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from django.db import connection, transaction
from django.utils import timezone

from lore_project.backup.archive import (
    BLOCK,
    FORMAT,
    MANIFEST,
    Manifest,
    Table,
    open_for_writing,
    table_member,
    upload_member,
)
from lore_project.backup.catalog import run, sequence_values, table_columns, with_names
from lore_project.console.uploads import uploads_folder
from lore_project.startup.schema import applied_migrations
from memory.work.locks import database_lock
from memory.work.progress import Advance, Meter

ROWS_BETWEEN_REPORTS = 1000


def backup_save(path: Path, meter: Meter) -> Manifest:
    with database_lock("migrate"):  # waits for one that is under way
        columns = table_columns()
    with open_for_writing(path) as archive, transaction.atomic():
        run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL statement_timeout = 0")
        run("LOCK TABLE {} IN ACCESS SHARE MODE", list(columns))  # a later migration waits for this copy
        taken_at = timezone.now()
        columns = table_columns()
        uploads = save_uploads(archive)
        tables = {
            name: Table(columns=columns[name], rows=run("SELECT count(*) FROM {}", name)[0][0]) for name in columns
        }
        manifest = Manifest(
            format=FORMAT,
            lore=version("lore-memory"),
            taken_at=taken_at,
            migrations=sorted(applied_migrations()),
            tables=tables,
            sequences=sequence_values(),
            uploads=uploads,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        with meter("Saving rows", manifest.rows) as advance:
            for name, table in tables.items():
                save_table(archive, name, table, advance)
    return manifest


def save_table(archive: ZipFile, name: str, table: Table, advance: Advance) -> None:
    member: Any = archive.open(table_member(name), "w", force_zip64=True)
    statement = with_names("COPY {} ({}) TO STDOUT (FORMAT binary)", name, table.columns)
    with (
        BufferedWriter(member, BLOCK) as file,
        connection.wrap_database_errors,
        connection.cursor() as cursor,
        cursor.copy(statement) as rows,
    ):
        for number, row in enumerate(rows):  # the last is an end mark
            file.write(row)
            if number and not number % ROWS_BETWEEN_REPORTS:
                advance(ROWS_BETWEEN_REPORTS)
    advance(table.rows % ROWS_BETWEEN_REPORTS)


def save_uploads(archive: ZipFile) -> list[str]:
    """Exports that were accepted and still wait to be imported."""
    names = []
    for upload in sorted(uploads_folder().glob("*.zip")):
        with (
            suppress(FileNotFoundError),
            upload.open("rb") as file,
            archive.open(upload_member(upload.name), "w", force_zip64=True) as member,
        ):
            shutil.copyfileobj(file, member, BLOCK)
            names.append(upload.name)
    return names
