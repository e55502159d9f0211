"""Fill an empty database from a backup, in one transaction. The schema comes from Lore's migrations, not the file."""

import shutil
from zipfile import ZipFile

from django.contrib.contenttypes.models import ContentType
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from approvals.gate import approvals_ask_again
from lore_project.backup.archive import BLOCK, Manifest, table_member, upload_member
from lore_project.backup.catalog import indexes_and_references, own_functions, run, table_columns, with_names
from lore_project.console.uploads import uploads_folder
from lore_project.serving.presence import running_parts
from lore_project.startup.schema import applied_migrations, apply_migrations
from memory.errors import InvalidInput
from memory.models import Workspace
from memory.search.indexes import every_index
from memory.work.locks import database_lock
from memory.work.progress import Meter, notice

MIGRATIONS_TABLE = MigrationRecorder.Migration._meta.db_table


def backup_restore(archive: ZipFile, manifest: Manifest, meter: Meter) -> None:
    with database_lock("migrate"), transaction.atomic():
        run("SET LOCAL statement_timeout = 0")
        require_empty()
        notice("Preparing the database...")
        drop_schema()
        apply_migrations(only=set(manifest.migrations))
        load_tables(archive, manifest, meter)
        ContentType.objects.clear_cache()
        apply_migrations()  # those that came after the backup
        for index in every_index():
            if index.is_needed():
                notice("Indexing vectors...")
                index.create()
        approvals_ask_again()
        run("ANALYZE {}", list(table_columns()))
        restore_uploads(archive, manifest)


def require_empty() -> None:
    """All that people put into Lore belongs to a workspace. Tables that a first command made do not count."""
    tables = set(table_columns())
    workspaces = Workspace._meta.db_table
    if workspaces in tables:
        run("LOCK TABLE {} IN SHARE MODE", workspaces)
        if run("SELECT 1 FROM {} LIMIT 1", workspaces):
            raise InvalidInput(
                "The target is not empty: it holds a workspace. Restore into a new LORE_HOME or an empty database."
            )
    if foreign := sorted(tables - migrated_tables()):
        raise InvalidInput(f"The target is not empty: its table {foreign[0]} is not Lore's. Use an empty database.")
    if running := running_parts():
        raise InvalidInput(f"Lore is running on the target ({', '.join(sorted(running))}). Stop it first.")


def migrated_tables() -> set[str]:
    loader = MigrationLoader(None)
    applied = sorted(applied_migrations() & loader.graph.nodes.keys())
    models = loader.project_state(applied).apps.get_models(include_auto_created=True) if applied else []
    return {MIGRATIONS_TABLE, *(model._meta.db_table for model in models)}


def drop_schema() -> None:
    """Any command creates the tables, so an empty target may have a newer schema than the backup."""
    if tables := list(table_columns()):
        functions = own_functions()
        run("DROP TABLE {} CASCADE", tables)
        for signature in functions:
            run(f"DROP FUNCTION IF EXISTS {signature} CASCADE")


def load_tables(archive: ZipFile, manifest: Manifest, meter: Meter) -> None:
    """Indexes and references are made afterwards, which is far quicker than keeping them up row by row."""
    present = table_columns()
    deferred = indexes_and_references()
    for name in manifest.tables.keys() - present.keys():
        notice(f"Left out the table {name}, which is not Lore's.")
    for drop, _ in deferred:
        run(drop)
    with meter("Restoring rows", manifest.rows) as advance:
        for name, table in manifest.tables.items():
            if name in present:
                load_table(archive, name, table.columns)
            advance(table.rows)
    with meter("Indexing", len(deferred)) as advance:
        for _, make in deferred:
            run(make)
            advance(1)
    with connection.cursor() as cursor:
        cursor.executemany("SELECT setval(to_regclass(quote_ident(%s)), %s)", list(manifest.sequences.items()))


def load_table(archive: ZipFile, name: str, columns: list[str]) -> None:
    run("ALTER TABLE {0} DISABLE TRIGGER USER; TRUNCATE {0}", name)
    with (
        archive.open(table_member(name)) as member,
        connection.wrap_database_errors,
        connection.cursor() as cursor,
        cursor.copy(with_names("COPY {} ({}) FROM STDIN (FORMAT binary)", name, columns)) as rows,
    ):
        shutil.copyfileobj(member, rows, BLOCK)
    run("ALTER TABLE {} ENABLE TRIGGER USER", name)


def restore_uploads(archive: ZipFile, manifest: Manifest) -> None:
    for name in manifest.uploads:
        uploads_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with archive.open(upload_member(name)) as member, (uploads_folder() / name).open("wb") as file:
            shutil.copyfileobj(member, file, BLOCK)
