"""What every REST route shares: its actor, paging, idempotency and event streams."""

import hashlib
import json
from collections.abc import AsyncIterator, Callable, Iterable
from datetime import date, timedelta
from itertools import islice
from typing import Annotated, Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone
from ninja import Header, Path
from pydantic import BaseModel, ConfigDict, Field

from memory.access import Actor
from memory.callers import Caller, Capability, NotSignedIn
from memory.errors import InvalidInput, LoreError, NotAllowed, NotFound, OverLimit
from memory.locks import lock_until_commit
from memory.models import Receipt

RECEIPTS_LAST = timedelta(days=1)
KEEP_ALIVE = ": still here\n\n"
STREAM = {"responses": {200: {"description": "Server-sent events", "content": {"text/event-stream": {}}}}}

Id = Annotated[int, Path(ge=1)]
Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
RowId = Annotated[int, Field(ge=1, lt=2**63)]
Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(2999, 12, 31))]
IdempotencyKey = Annotated[
    str | None,
    Header(alias="Idempotency-Key", max_length=200, description="A retry with the same key creates nothing more."),
]


class KeyReused(InvalidInput):
    pass


class Body(BaseModel):
    """A misspelt field is refused: a lost `scope` would publish what was meant to be private."""

    model_config = ConfigDict(extra="forbid")


def caller_of(request: HttpRequest) -> Caller:
    caller: Caller = vars(request)["auth"]
    return caller


def reader(request: HttpRequest) -> Actor:
    return caller_of(request).acting(Capability.READ)


def proposer(request: HttpRequest) -> Actor:
    return caller_of(request).acting(Capability.PROPOSE)


def writer(request: HttpRequest) -> Actor:
    return caller_of(request).acting(Capability.WRITE)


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


@transaction.atomic
def once(request: HttpRequest, key: str | None, asked: object, create: Callable[[], list[Any]]) -> list[str]:
    """The ids of the rows that `create` makes now, or made for an earlier request with this idempotency key."""
    if not key:
        return [str(row.pk) for row in create()]
    person = caller_of(request).actor.require_person()
    key, digest = (hashlib.sha256(ascii(each).encode()).hexdigest() for each in (key, (request.path, asked)))
    lock_until_commit(f"receipt:{person.pk}:{key}")
    Receipt.objects.filter(person=person, at__lt=timezone.now() - RECEIPTS_LAST).delete()
    receipt = Receipt.objects.filter(person=person, key=key).first() or Receipt.objects.create(
        person=person, key=key, request=digest, created=[str(row.pk) for row in create()]
    )
    if receipt.request != digest:
        raise KeyReused("That Idempotency-Key was used for a different request.")
    return list(receipt.created)


def failure_of(error: LoreError) -> tuple[int, dict[str, Any]]:
    """The status, and the one shape that every error takes."""
    kinds = [
        (NotSignedIn, 401, "not_signed_in"),
        (NotAllowed, 403, "not_allowed"),
        (NotFound, 404, "not_found"),
        (KeyReused, 409, "key_reused"),
        (OverLimit, 429, "over_limit"),
        (InvalidInput, 400, "invalid_input"),
    ]
    status, code = next(
        ((status, code) for kind, status, code in kinds if isinstance(error, kind)), (503, "unavailable")
    )
    return status, {"error": {"code": code, "message": str(error)}}


def event(name: str, data: object, event_id: str = "") -> str:
    return f"event: {name}\n" + (f"id: {event_id}\n" if event_id else "") + f"data: {json.dumps(data)}\n\n"


def event_stream(events: AsyncIterator[str]) -> StreamingHttpResponse:
    async def ending_with_any_error() -> AsyncIterator[str]:
        try:
            async for each in events:
                yield each
        except LoreError as error:
            yield event("error", failure_of(error)[1])

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(ending_with_any_error(), content_type="text/event-stream", headers=headers)
