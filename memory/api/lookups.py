"""The reads that REST and MCP share, so that the two cannot differ."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from uuid import UUID

from django.utils import timezone

from memory.access import Actor
from memory.api.schemas import FactOut, Found, Hit, Hits, Identity, Item, PackOut
from memory.auth.callers import Caller, Capability
from memory.citations.sources import byline_of, sources_of
from memory.errors import InvalidInput, NotFound
from memory.facts.selectors import change_list, fact_get, fact_list
from memory.guidance.pack import pack_for
from memory.guidance.search import guidance_search
from memory.guidance.selectors import entry_get, outdated_by, status_of, successor_of
from memory.models import Fact
from memory.search.facts import search_facts
from memory.search.messages import MAX_RESULTS
from memory.search.results import search
from memory.text.dates import period_named
from memory.timeline.selectors import FactView, readable_facts
from memory.workspaces.scopes import own_scopes, scope_name

RECENTLY = timedelta(days=7)
MAX_ON_A_TOPIC = 50


def identity(caller: Caller) -> Identity:
    actor = caller.acting(Capability.READ)
    person = actor.require_person()
    return Identity(
        name=person.name,
        handle=person.handle,
        workspace=actor.workspace.name,
        groups=sorted(group.name for group in person.groups.all()),
        roles=sorted(person.roles),
        access_level=person.access_level,
        capabilities=[each.value for each in caller.capabilities],
        writable_scopes=list(map(scope_name, own_scopes(actor))) if Capability.PROPOSE in caller.capabilities else [],
    )


def pack(actor: Actor) -> PackOut:
    return PackOut.model_validate(pack_for(actor), from_attributes=True)


def hits(actor: Actor, query: str, tags: Sequence[str], kind: str | None, limit: int) -> Hits:
    found = guidance_search(actor=actor, text=query, tags=tags, kind=kind, limit=limit)
    return Hits(results=[Hit.of(fact, status) for fact, status in found])


def everything_about(actor: Actor, query: str, limit: int = 10, cursor: str | None = None) -> Found:
    """The facts come with the first page."""
    if not 1 <= limit <= MAX_RESULTS:
        raise InvalidInput(f"The limit must be from 1 to {MAX_RESULTS}.")
    start = offset_of(cursor)
    found = search(actor=actor, text=query, limit=min(start + limit + 1, MAX_RESULTS))
    facts = [] if start else [FactOut.of(hit.view) for hit in search_facts(actor=actor, text=query, limit=limit)]
    results = found["results"][start : start + limit]
    more = len(found["results"]) > start + limit
    return Found(
        facts=facts, results=results, notices=found["notices"], next_cursor=str(start + limit) if more else None
    )


def offset_of(cursor: str | None) -> int:
    if cursor and not re.fullmatch(r"[0-9]{1,6}", cursor):
        raise InvalidInput("That is not a cursor that this gave. Start again without it.")
    return int(cursor or 0)


def item(actor: Actor, item_id: UUID | str) -> Item:
    item_id = str(item_id).strip("() ").removeprefix("id:")  # as the pack writes it
    with suppress(NotFound):
        return entry_item(actor, entry_get(actor=actor, entry_id=item_id))
    with suppress(NotFound):
        return fact_item(fact_get(actor=actor, fact_id=item_id))
    raise NotFound("There is no entry or fact with that id. Search again for a current one.")


def entry_item(actor: Actor, entry: Fact) -> Item:
    status = status_of(entry)
    successor = None
    notes = [
        f"Source: {entry.source or 'erased'}, by {byline_of(entry)} on {entry.said_at:%Y-%m-%d}",
        f"status: {status}",
    ]
    if entry.reviewer:
        notes.append(f"reviewed by {entry.reviewer}")
    if entry.reason:
        notes.append(f"reason: {entry.reason}")
    if entry.expires_at:
        notes.append(f"expiry: {entry.expires_at:%Y-%m-%d}")
    if following := successor_of(actor, entry):
        successor = Hit.of(following, status_of(following))
    elif changed := outdated_by(actor, [entry]).get(entry.pk):
        notes.append("flagged for review, as the fact behind it has changed")
        successor = Hit.of(changed, "current")
    behind = readable_facts(actor).filter(promotions=entry)
    return item_of(entry, status, notes, behind, successor)


def fact_item(view: FactView) -> Item:
    fact, step = view.fact, view.step.latest_successor
    notes = [f"Source: {fact.origin}, by {byline_of(fact)} on {fact.said_at:%Y-%m-%d}", f"status: {view.status}"]
    return item_of(fact, view.status, notes, view.step.facts, Hit.of(step.first, step.status) if step else None)


def item_of(fact: Fact, status: str, notes: list[str], stated: Iterable[Fact], successor: Hit | None) -> Item:
    return Item(
        id=fact.pk,
        title=fact.title or fact.subject or fact.kind,
        body=fact.text,
        type=fact.kind,
        priority=fact.priority,
        tags=fact.tags,
        scope=scope_name(fact.scope),
        status=status,
        provenance="; ".join(notes) + ".",
        sources=sources_of(stated),
        successor=successor,
    )


def moment_of(actor: Actor, since: str | None) -> datetime:
    """An ISO date or time, or words such as "last week". With none, a week ago."""
    today = timezone.localdate(timezone=actor.zone)
    if not since:
        return datetime.combine(today - RECENTLY, time.min, actor.zone)
    with suppress(ValueError, OverflowError):
        at = datetime.fromisoformat(since)
        if at.tzinfo is None:
            at = at.replace(tzinfo=actor.zone)
        at.astimezone(UTC)  # raises OverflowError for a time at the very edge of the calendar
        return at
    if period := period_named(since[:100], today):
        return datetime.combine(period.first, time.min, actor.zone)
    raise InvalidInput(
        f"Give a date such as 2026-03-24, an ISO time, or words such as 'last week', not {since[:40]!r}."
    )


def changes_since(actor: Actor, since: datetime, topic: str | None) -> Iterable[FactView]:
    """Latest first. A topic that matches any value of a subject brings all of that subject's changes."""
    if not topic:
        return change_list(actor=actor, since=since)
    chains = [hit.view.chain for hit in search_facts(actor=actor, text=topic, limit=MAX_ON_A_TOPIC)]
    on_topic = {fact.pk for chain in chains for fact in chain.facts}
    recent = Fact.objects.filter(pk__in=on_topic, said_at__gte=since)
    return (view for view in fact_list(actor=actor, among=recent, statuses=None) if view.fact.said_at >= since)
