"""Offset pagination for REST lists."""

from collections.abc import Callable, Iterable
from itertools import islice

from django.db.models import QuerySet
from pydantic import BaseModel, Field


class Page[T](BaseModel):
    items: list[T]
    next_offset: int | None = Field(description="The `offset` of the next page, or null on the last.")


class Paging(BaseModel):
    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=1_000_000)

    def window[R](self, rows: Iterable[R]) -> tuple[list[R], int | None]:
        end = self.offset + self.limit
        found = list(rows[self.offset : end + 1] if isinstance(rows, QuerySet) else islice(rows, self.offset, end + 1))
        return found[: self.limit], end if len(found) > self.limit else None

    def page[R, T](self, rows: Iterable[R], show: Callable[[R], T]) -> Page[T]:
        found, next_offset = self.window(rows)
        return Page(items=[show(row) for row in found], next_offset=next_offset)
