"""The REST routes of the decision log."""

from datetime import date
from typing import Self
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import BaseModel, Field

from memory.api.schemas import Source
from memory.citations.sources import statement_source
from memory.rest.actors import reader
from memory.rest.fields import Day
from memory.rest.pagination import Page, Paging
from memory.search.query import MAX_CHARACTERS
from memory.workspaces.lookups import channel_find
from research.summaries.decision_log import DecisionLog, Entry, log_between

router = Router(tags=["Decision log"])

MARKDOWN = {"responses": {200: {"description": "The whole log", "content": {"text/markdown": {}}}}}


class LogFilters(BaseModel):
    channel: str = Field("", max_length=200, description="A name or an id")
    topic: str = Field("", max_length=MAX_CHARACTERS)
    since: Day | None = Field(None, description="The first day")
    until: Day | None = Field(None, description="The last day")

    def log(self, request: HttpRequest) -> DecisionLog:
        actor = reader(request)
        channel = channel_find(actor, self.channel) if self.channel else None
        return log_between(actor, channel, self.topic, self.since, self.until)


class PagedLogFilters(LogFilters, Paging):
    pass


class DecisionOut(BaseModel):
    fact_id: UUID
    day: date
    text: str
    who: str
    why: str | None
    status: str
    replaced: list[Source] = Field(description="The statements that held just before it")
    sources: list[Source] = Field(description="Where it was settled, what that accepted, and the links in them")

    @classmethod
    def of(cls, entry: Entry) -> Self:
        plain = {name: getattr(entry, name) for name in ("day", "text", "who", "status", "sources")}
        replaced = [statement_source(each) for each in entry.replaced]
        return cls.model_validate(
            plain | {"fact_id": entry.view.fact.pk, "why": entry.why or None, "replaced": replaced}
        )


@router.get("/decisions", response=Page[DecisionOut])
def list_decisions(request: HttpRequest, filters: Query[PagedLogFilters]) -> Page[DecisionOut]:
    """The decision log of a channel, a topic or a period, from what you may see. Latest first."""
    return filters.page(filters.log(request).entries(), DecisionOut.of)


@router.get("/decisions/markdown", openapi_extra=MARKDOWN)
def export_decisions(request: HttpRequest, filters: Query[LogFilters]) -> HttpResponse:
    """The same log as one Markdown document."""
    return HttpResponse(filters.log(request).markdown(), content_type="text/markdown; charset=utf-8")
