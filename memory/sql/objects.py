"""Load model objects with their related rows, as `select_related` does, from a prepared statement."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model

from memory.sql.conditions import Rows
from memory.sql.statements import fetch_rows


@dataclass(frozen=True)
class Table:
    model: type[Model]
    names: frozenset[str]
    columns: slice
    """Where its columns are in a row of the result."""
    key: int
    parent: int = 0
    """The position of the table that points at this one, with `foreign_key`."""
    foreign_key: Any = None


class Loader[M: Model]:
    """`related` holds paths such as `message__author`, each after its parent. `deferred` columns stay unloaded."""

    def __init__(self, model: type[M], related: Sequence[str] = (), deferred: Collection[str] = ()) -> None:
        self.deferred = deferred
        self.tables: list[Table] = []
        self.columns: list[str] = []
        self.joins = ""
        self.add_table(model)
        paths = ["", *related]
        for position, path in enumerate(related, 1):
            parent_path, _, name = path.rpartition("__")
            parent = paths.index(parent_path)
            field: Any = self.tables[parent].model._meta.get_field(name)
            self.add_table(field.related_model, parent, field)
            table = field.related_model._meta.db_table
            self.joins += f" LEFT JOIN {table} t{position} ON t{position}.id = t{parent}.{field.column}"

    def add_table(self, model: type[Model], parent: int = 0, foreign_key: Any = None) -> None:
        names = [field.attname for field in model._meta.concrete_fields if field.name not in self.deferred]
        start = len(self.columns)
        self.columns += [f't{len(self.tables)}."{name}"' for name in names]
        columns, key = slice(start, len(self.columns)), start + names.index("id")
        self.tables.append(Table(model, frozenset(names), columns, key, parent, foreign_key))

    def load(self, rows: Rows, condition: str, **parameters: Any) -> list[M]:
        """`condition` calls the rows `t0`. A related row that several of them point at becomes one object."""
        statement = f"SELECT {', '.join(self.columns)} FROM {rows.sql} t0 {self.joins} WHERE {condition}"
        made: list[dict[Any, Any]] = [{} for _ in self.tables]
        for row in fetch_rows(statement, rows.parameters | parameters):
            objects: list[Any] = []
            for table, known in zip(self.tables, made, strict=True):
                key = row[table.key]
                if key is not None and key not in known:
                    known[key] = table.model.from_db(DEFAULT_DB_ALIAS, table.names, row[table.columns])
                objects.append(known.get(key))
                if table.foreign_key and key is not None:
                    table.foreign_key.set_cached_value(objects[table.parent], known[key])
        return list(made[0].values())
