"""List tables, sequences and indexes from Postgres's catalogue, so that backups include any new table."""

from typing import Any

from django.db import connection
from psycopg import sql

IN_SCHEMA = "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"


def run(statement: str, *names: str | list[str]) -> list[tuple[Any, ...]]:
    """Each `{}` takes a name, or a list of them."""
    with connection.cursor() as cursor:
        cursor.execute(with_names(statement, *names) if names else statement)
        return list(cursor.fetchall()) if cursor.description else []


def with_names(statement: str, *names: str | list[str]) -> str:
    lists = ([name] if isinstance(name, str) else name for name in names)
    return sql.SQL(statement).format(*(sql.SQL(", ").join(map(sql.Identifier, each)) for each in lists)).as_string()


def of_no_extension(oid: str) -> str:
    return f"NOT EXISTS (SELECT FROM pg_depend WHERE objid = {oid} AND deptype = 'e')"


def table_columns() -> dict[str, list[str]]:
    return dict(
        run(f"""SELECT relname, array_agg(attname::text ORDER BY attnum)
                FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
                WHERE relnamespace = {IN_SCHEMA} AND relkind = 'r' AND {of_no_extension("pg_class.oid")}
                    AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
                GROUP BY relname ORDER BY relname""")
    )


def sequence_values() -> dict[str, int]:
    return dict(
        run("""SELECT sequencename, last_value FROM pg_sequences
               WHERE schemaname = current_schema() AND last_value IS NOT NULL""")
    )


def own_functions() -> list[str]:
    query = f"""SELECT oid::regprocedure::text FROM pg_proc
                WHERE pronamespace = {IN_SCHEMA} AND proowner = to_regrole(quote_ident(current_user))
                    AND {of_no_extension("pg_proc.oid")}"""
    return [signature for (signature,) in run(query)]


def indexes_and_references() -> list[tuple[str, str]]:
    """For each, the statement that drops it and the one that makes it. Indexes come first."""
    return run(f"""
        SELECT 'DROP INDEX ' || indexrelid::regclass, pg_get_indexdef(indexrelid)
        FROM pg_index JOIN pg_class ON oid = indexrelid
        WHERE relnamespace = {IN_SCHEMA} AND NOT indisunique AND NOT indisexclusion AND {of_no_extension("indrelid")}
    """) + run(f"""
        SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
               format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
        FROM pg_constraint WHERE connamespace = {IN_SCHEMA} AND contype = 'f' AND {of_no_extension("conrelid")}
    """)
