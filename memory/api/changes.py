import asyncio
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from typing import Annotated
from uuid import UUID

from channels.db import database_sync_to_async
from django.db.models import Q
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone
from ninja import Header, Query, Router
from pydantic import Field

from memory.api import lookups
from memory.api.schemas import FactOut
from memory.auth.callers import Caller, Capability
from memory.facts.selectors import fact_views
from memory.models import Fact
from memory.rest.actors import caller_of, reader
from memory.rest.pagination import Page, Paging
from memory.rest.streams import KEEP_ALIVE, STREAM, event, event_stream

router = Router(tags=["Changes"])

POLL_SECONDS = 2
BATCH = 200
# A fact is stamped before its transaction commits, so each poll also looks this far back.
OVERLAP = timedelta(minutes=2)
# Until a fact is linked, nobody knows what it replaces.
WAIT_FOR_LINKS = timedelta(seconds=30)


class ChangeFilters(Paging):
    since: str | None = Field(
        None, description="An ISO date or time, or words such as 'last week'. Default: 7 days ago"
    )
    topic: str | None = None


@router.get("/changes", response=Page[FactOut])
def list_changes(request: HttpRequest, filters: Query[ChangeFilters]) -> Page[FactOut]:
    """What was decided or changed, latest first. `was` holds the values that each one replaced."""
    actor = reader(request)
    return filters.page(
        lookups.changes_since(actor, lookups.moment_of(actor, filters.since), filters.topic), FactOut.of
    )


@router.get("/changes/stream", openapi_extra=STREAM)
def stream_changes(
    request: HttpRequest, last_id: Annotated[str | None, Header(alias="Last-Event-ID")] = None
) -> StreamingHttpResponse:
    """A `change` event for each new value, as Lore learns it. After `Last-Event-ID`, a few may come twice."""
    now = timezone.now()
    start = min(now, lookups.moment_of(reader(request), last_id)) if last_id else now
    return event_stream(Feed(caller_of(request), start, is_resumed=bool(last_id)).events())


class Feed:
    def __init__(self, caller: Caller, start: datetime, *, is_resumed: bool) -> None:
        self.caller = caller
        self.position = max(start, datetime.fromtimestamp(0, start.tzinfo))
        self.not_before = self.position - OVERLAP if is_resumed else self.position
        self.sent: dict[UUID, datetime] = {}

    async def events(self) -> AsyncIterator[str]:
        yield event("ready", {}, self.position.isoformat())
        while True:
            news, has_more = await database_sync_to_async(self.poll)()
            yield "".join(news) or KEEP_ALIVE
            await asyncio.sleep(0 if has_more else POLL_SECONDS)

    def poll(self) -> tuple[list[str], bool]:
        actor = self.caller.renewed().acting(Capability.READ)
        floor = max(self.not_before, self.position - OVERLAP)
        self.sent = {pk: at for pk, at in self.sent.items() if at >= floor}
        ready = Q(is_linked=True) | Q(learned_at__lt=timezone.now() - WAIT_FOR_LINKS)
        facts = Fact.objects.visible_to(actor).filter(ready, learned_at__gte=floor).exclude(pk__in=self.sent)
        new = dict(facts.order_by("learned_at").values_list("pk", "learned_at")[:BATCH])
        views = fact_views(actor=actor, fact_ids=new)
        news = []
        for pk, learned_at in new.items():
            self.sent[pk], self.position = learned_at, max(self.position, learned_at)
            if pk in views and views[pk].fact.pk == pk:  # a restatement changes nothing
                news.append(event("change", FactOut.of(views[pk]).model_dump(mode="json"), self.position.isoformat()))
        return news, len(new) == BATCH
