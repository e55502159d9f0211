"""Compile a `Q` once, and use its SQL in querysets and in written statements.

The cache holds SQL and no rows, and its key is the condition itself. A change of access therefore shows at once.
"""

from functools import lru_cache
from typing import Any, NamedTuple

from django.core.exceptions import EmptyResultSet
from django.db.models import Model, Q, QuerySet
from django.db.models.expressions import RawSQL

CONDITIONS_KEPT = 4096


class Rows(NamedTuple):
    """A subquery that can stand after FROM, with its named parameters."""

    sql: str
    parameters: dict[str, Any]


def from_clause(rows: QuerySet[Any]) -> tuple[str, tuple[Any, ...]]:
    try:
        sql, parameters = rows.order_by().values("pk").query.sql_with_params()
    except EmptyResultSet:
        return f"FROM {rows.model._meta.db_table} WHERE false", ()
    return sql[sql.index("FROM ") :], parameters


def rows_in(rows: QuerySet[Any]) -> Rows:
    """Compiled on each call. `rows_where` is the quick way."""
    table = rows.model._meta.db_table
    sql, values = from_clause(rows)
    parameters = {f"{table}_{number}": value for number, value in enumerate(values)}
    sql = sql.replace("%%", "%%%%") % tuple(f"%({name})s" for name in parameters)
    return Rows(f"(SELECT {table}.* {sql})", parameters)


@lru_cache(maxsize=CONDITIONS_KEPT)
def rows_where(model: type[Model], condition: Q) -> Rows:
    return rows_in(model._base_manager.filter(condition))


@lru_cache(maxsize=CONDITIONS_KEPT)
def column_where(model: type[Model], column: str, condition: Q) -> RawSQL:
    """One column of the rows that meet the condition, for an `__in` lookup."""
    sql, parameters = from_clause(model._base_manager.filter(condition))
    return RawSQL(f"SELECT {model._meta.db_table}.{column} {sql}", parameters)
