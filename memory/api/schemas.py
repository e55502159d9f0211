"""What REST and MCP return. One shape serves both, and `str()` of it is the text that an agent reads."""

from collections.abc import Sequence
from datetime import datetime
from textwrap import shorten
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field

from memory.access import Actor
from memory.citations.sources import is_dated, ref_of
from memory.facts.serializers import fact_json
from memory.guidance.selectors import entry_url, outdated_by, status_of
from memory.models import Fact
from memory.timeline.selectors import FactView
from memory.workspaces.scopes import scope_name

LONGEST_SOURCE = 600

EntryType = Literal["instruction", "preference", "fact", "contact", "glossary"]
AnyType = Literal[EntryType, "decision", "commitment", "owner", "deadline"]
Priority = Literal["must", "should", "context"]
ScopeName = Annotated[str, Field(max_length=200, description="workspace, personal, channel:NAME or group:NAME")]
Source = Annotated[
    dict[str, Any],
    Field(
        description="`text`, `author`, `channel`, `at`, `permalink`, and one of `message`, `document`, `fact`, `url`"
    ),
]


def snippet(text: str, most: int = 200) -> str:
    """A text on one line, cut to length. A "|" is replaced, as it separates the columns of results."""
    text = " ".join(text.replace("|", "¦").split())
    return text if len(text) <= most else (shorten(text, most - 1, placeholder="") or text[: most - 1]) + "…"


def source_line(source: dict[str, Any]) -> str:
    place = f"#{source['channel']}" if source.get("channel") else ""
    about = ", ".join(filter(None, (source.get("author"), place, source["at"][:10] if is_dated(source) else "")))
    mark = "[superseded] " if source.get("superseded") else ""
    is_cut = len(" ".join(source["text"].split())) > LONGEST_SOURCE
    cut = f" (cut: lore_read {ref_of(source)} has all of it)" if is_cut and "url" not in source else ""
    return f"- {mark}{about}: {snippet(source['text'], LONGEST_SOURCE)}{cut} <{source.get('permalink')}>"


class FactOut(BaseModel):
    id: UUID
    kind: str
    text: str
    quote: str | None = Field(description="The words that it rests on, where a language model wrote `text`")
    reason: str | None
    subject: str
    value: str
    value_type: str | None
    status: str = Field(description="current, disputed, upcoming, expired, superseded or faded, as it stands for you")
    sources: list[str] = Field(description="The messages that state it, as CHANNEL_ID/ts")
    context: list[str] = Field(description="The talk that a language model also drew on")
    links: list[str]
    author: str | None
    owner: str | None
    channel: str | None
    at: datetime
    due: str | None
    holds_from: str | None = Field(description="The first day on which it holds, where it states one")
    holds_until: str | None = Field(description="The last day on which it holds, where it states one")
    done: bool
    strength: float
    superseded_by: UUID | None
    was: list[str] = Field(description="The values that it replaced")
    permalink: str

    @classmethod
    def of(cls, view: FactView) -> Self:
        return cls(**fact_json(view), was=[step.first.value or step.first.text for step in view.replaces])

    def __str__(self) -> str:
        was = f" (was {snippet('; '.join(self.was))})" if self.was else ""
        about = f"{self.author or 'Someone'}, {self.at:%Y-%m-%d}"
        return f"{self.id} | {self.status} | {snippet(self.text, 400)}{was} | {about} <{self.permalink}>"


class Forgotten(BaseModel):
    ids: list[UUID] = Field(description="The statements that were affected")

    def __str__(self) -> str:
        return f"Forgotten: {', '.join(map(str, self.ids))}. A record stays, and a reviewer can restore it."


class EntryOut(BaseModel):
    id: UUID
    title: str
    body: str
    type: str
    priority: str
    tags: list[str]
    scope: str
    status: str
    source: str = Field(description="Where it was proposed (such as `mcp`), a rules file's name, or `promotion`")
    author: str | None
    reviewer: str | None
    reason: str = Field(description="Why it was rejected")
    at: datetime
    expires_at: datetime | None
    outdated_by: UUID | None = Field(description="Flags a promoted entry: the fact that has replaced its own")
    review_url: str

    @classmethod
    def of_each(cls, actor: Actor, entries: Sequence[Fact]) -> list[Self]:
        flags = outdated_by(actor, entries)
        return [
            cls(
                id=entry.pk,
                title=entry.title,
                body=entry.text,
                type=entry.kind,
                priority=entry.priority,
                tags=entry.tags,
                scope=scope_name(entry.scope),
                status=status_of(entry),
                source=entry.source,
                author=entry.author.byline if entry.author else None,
                reviewer=entry.reviewer.name if entry.reviewer else None,
                reason=entry.reason,
                at=entry.said_at,
                expires_at=entry.expires_at,
                outdated_by=flags[entry.pk].pk if entry.pk in flags else None,
                review_url=entry_url(entry),
            )
            for entry in entries
        ]

    @classmethod
    def of(cls, actor: Actor, entry: Fact) -> Self:
        return cls.of_each(actor, [entry])[0]

    def __str__(self) -> str:
        return f"{self.status} (id:{self.id}). It is not guidance until a reviewer accepts it at {self.review_url}"


class Hit(BaseModel):
    id: UUID
    priority: str
    title: str
    snippet: str
    type: str
    status: str

    @classmethod
    def of(cls, fact: Fact, status: str) -> Self:
        title = snippet(fact.title or fact.subject or fact.kind, 100)
        return cls(
            id=fact.pk, priority=fact.priority, title=title, snippet=snippet(fact.text), type=fact.kind, status=status
        )

    def __str__(self) -> str:
        mark = "" if self.status in ("active", "current") else f"[{self.status}] "
        return f"{self.id} | {self.priority} | {self.title} | {mark}{self.snippet}"


class Hits(BaseModel):
    results: list[Hit]

    def __str__(self) -> str:
        return "\n".join(map(str, self.results)) or "Nothing found. Try other words, or org_memory_search for messages."


class Item(BaseModel):
    """An entry or a fact, in full."""

    id: UUID
    title: str
    body: str
    type: str
    priority: str
    tags: list[str]
    scope: str
    status: str
    provenance: str
    sources: list[Source]
    successor: Hit | None = Field(description="What stands in its place now")

    def __str__(self) -> str:
        about = [self.type, self.priority, self.scope, *([f"tags: {', '.join(self.tags)}"] if self.tags else [])]
        lines = [f"# {self.title} (id:{self.id})", " | ".join(about), "", self.body, "", self.provenance]
        lines += map(source_line, self.sources)
        return "\n".join(lines + ([f"Successor: {self.successor}"] if self.successor else []))


class Found(BaseModel):
    facts: list[FactOut]
    results: list[Source] = Field(description="Messages, documents and remembered facts, best first")
    notices: list[str]
    next_cursor: str | None = Field(description="Gives the next results")

    def __str__(self) -> str:
        lines = ["Facts:", *map(str, self.facts)] if self.facts else []
        lines += ["Messages and documents:", *map(source_line, self.results)] if self.results else []
        more = [f'There are more: pass cursor="{self.next_cursor}".'] if self.next_cursor else []
        return "\n".join([*(lines or ["Nothing found."]), *self.notices, *more])


class Changes(BaseModel):
    since: datetime
    changes: list[FactOut]
    has_more: bool

    def __str__(self) -> str:
        more = ["There are more. Give a later `since`, or a `topic`."] if self.has_more else []
        title = f"{'New or changed' if self.changes else 'Nothing has changed'} since {self.since:%Y-%m-%d}."
        return "\n".join([title, *map(str, self.changes), *more])


class PackOut(BaseModel):
    markdown: str
    tokens: int
    left_out: int = Field(description="How many entries did not fit")
    version: str

    def __str__(self) -> str:
        return self.markdown


class Identity(BaseModel):
    name: str
    handle: str
    workspace: str
    groups: list[str]
    roles: list[str]
    access_level: Literal["member", "guest", "outsider"]
    capabilities: list[str] = Field(description="What this credential may do, after your account's limits")
    writable_scopes: list[str] = Field(description="Where it may propose or remember")

    def __str__(self) -> str:
        fields = self.model_dump().items()
        return "\n".join(f"{name}: {', '.join(x) or 'none' if isinstance(x, list) else x}" for name, x in fields)
