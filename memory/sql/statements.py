"""Run a statement that Postgres plans once for each connection."""

from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

import psycopg
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver


@receiver(connection_created)
def keep_plans(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    """Neither setting touches the ORM's queries, which are not prepared."""
    connection.connection.prepare_threshold = 0
    connection.connection.execute("SET plan_cache_mode = force_generic_plan")


def id_array(ids: Iterable[int | UUID]) -> str:
    """As text, it takes the type that the statement gives it. A list of small numbers would be cast for each row."""
    return "{" + ",".join(map(str, ids)) + "}"


def fetch_rows(statement: str, parameters: Mapping[str, Any]) -> list[Any]:
    """Only for a statement that looks rows up by key: Postgres keeps one plan, whatever the parameters are."""
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    prepared: Any = psycopg.Cursor(connection.connection)  # Django's own cursor writes the parameters into the text
    prepared.format = psycopg.pq.Format.BINARY
    wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
    with wrap(prepared) as cursor:
        cursor.execute(statement, dict(parameters))
        return list(cursor.fetchall())
