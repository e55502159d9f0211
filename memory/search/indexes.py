"""HNSW indexes. Each is made once it has many rows: until then an exact scan is as quick, and never misses."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psutil
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Model, Q, QuerySet
from psycopg import sql

from memory.models import Embedding, Fact
from memory.sql.statements import fetch_rows
from memory.work.locks import database_lock

EXACT_SCAN_MESSAGES = 25_000
EXACT_SCAN_FACTS = 4_000
LARGEST_INDEXED_VECTOR = 4000
GRAPH_BYTES_A_ROW = 800


@dataclass(frozen=True)
class VectorIndex:
    name: str
    table: type[Model]
    condition: Q
    needed_past: int
    model: str | None = None
    """The column of message vectors holds any size, so each model gets a partial index of its own."""

    @property
    def rows(self) -> QuerySet[Any]:
        return self.table._base_manager.filter(self.condition)

    def exists(self) -> bool:
        return bool(fetch_rows("SELECT to_regclass(%(name)s) IS NOT NULL", {"name": self.name})[0][0])

    def is_needed(self) -> bool:
        return not self.exists() and self.rows.order_by()[self.needed_past :].exists()

    def create(self) -> None:
        size = len(self.rows.values_list("vector", flat=True)[0])
        if size > LARGEST_INDEXED_VECTOR:
            return
        statement = sql.SQL("CREATE INDEX IF NOT EXISTS {} ON {} USING hnsw ({} halfvec_ip_ops) {}").format(
            sql.Identifier(self.name),
            sql.Identifier(self.table._meta.db_table),
            sql.SQL("(vector::halfvec({}))").format(size) if self.model else sql.SQL("vector"),
            sql.SQL("WHERE model = {}").format(self.model) if self.model else sql.SQL(""),
        )
        with database_lock("vector-index"), transaction.atomic(), connection.cursor() as cursor:
            if settings.LORE_DATABASE_IS_EMBEDDED:  # a graph that outgrows this is built many times slower, on disk
                wanted = min(self.rows.count() * (2 * size + GRAPH_BYTES_A_ROW), psutil.virtual_memory().available // 2)
                cursor.execute(f"SET LOCAL maintenance_work_mem = '{max(64, wanted >> 20)}MB'")
            cursor.execute(statement.as_string())


def message_index(model: str) -> VectorIndex:
    name = f"embedding_hnsw_{hashlib.sha256(model.encode()).hexdigest()[:12]}"
    return VectorIndex(name, Embedding, Q(model=model), EXACT_SCAN_MESSAGES, model)


def fact_index() -> VectorIndex:
    return VectorIndex("fact_hnsw", Fact, Q(vector__isnull=False), EXACT_SCAN_FACTS)


def every_index() -> list[VectorIndex]:
    return [*map(message_index, Embedding.objects.values_list("model", flat=True).distinct()), fact_index()]


@contextmanager
def using_hnsw(breadth: int) -> Iterator[None]:
    """HNSW filters after it walks, so let it walk on until enough readable rows have turned up."""
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = {breadth}")
        yield
