from dataclasses import replace
from typing import Any, Literal

from django.http import HttpRequest
from ninja import File, Form, Query, Router, Status, UploadedFile
from pydantic import AwareDatetime, BaseModel, Field

from memory.access import Actor
from memory.api.schemas import EntryOut, EntryType, Hit, Priority, ScopeName
from memory.guidance import entries, rules_files
from memory.guidance.drafts import MAX_TAGS, EntryDraft, checked_tags
from memory.guidance.selectors import entries_for, entry_get, entry_list, in_full, review_queue, status_of
from memory.guidance.similar import lookalikes
from memory.rest.actors import proposer, reader, writer
from memory.rest.fields import Body
from memory.rest.idempotency import IdempotencyKey, once
from memory.rest.pagination import Page, Paging
from memory.workspaces.scopes import scope_named

router = Router(tags=["Entries"])


class EntryFilters(Paging):
    status: Literal["pending_review", "active", "expired", "rejected", "superseded", "retired"] = "active"
    type: EntryType | None = None
    priority: Priority | None = None
    tag: str = ""


class NewEntry(Body):
    title: str
    body: str
    type: EntryType = "instruction"
    priority: Priority = "should"
    tags: list[str] = Field([], max_length=MAX_TAGS)
    scope: ScopeName = "workspace"
    expires_at: AwareDatetime | None = None
    status: Literal["pending_review", "active"] = Field(
        "pending_review", description="`active` takes a reviewer's `write`"
    )


class EntryChanges(Body):
    """Whatever is left out stays as it is. A null `expires_at` removes the expiry."""

    title: str | None = None
    body: str | None = None
    type: EntryType | None = None
    priority: Priority | None = None
    tags: list[str] | None = Field(None, max_length=MAX_TAGS)
    scope: ScopeName | None = None
    expires_at: AwareDatetime | None = None


class Edit(EntryChanges):
    status: Literal["pending_review", "active"] = Field(
        "pending_review", description="`active` takes a reviewer's `write`"
    )


class Rejection(Body):
    reason: str = ""


class Likeness(Hit):
    relation: Literal["contradiction", "duplicate", "related"]


class Likenesses(BaseModel):
    items: list[Likeness]


class Proposals(BaseModel):
    items: list[EntryOut]


def draft_fields(actor: Actor, body: Body) -> dict[str, Any]:
    given = body.model_dump(exclude_unset=True, exclude={"status"})
    fields = {name: value for name, value in given.items() if value is not None or name == "expires_at"}
    return fields | ({"scope": scope_named(actor, fields["scope"])} if "scope" in fields else {})


def created(actor: Actor, ids: list[str]) -> Status[EntryOut]:
    return Status(201, EntryOut.of(actor, entry_get(actor=actor, entry_id=ids[0])))


@router.get("/entries", response=Page[EntryOut])
def list_entries(request: HttpRequest, filters: Query[EntryFilters]) -> Page[EntryOut]:
    """Latest first. Only its author and its reviewers see an entry that has not been accepted."""
    actor = reader(request)
    wanted = {"kind": filters.type, "priority": filters.priority, "tags__overlap": checked_tags([filters.tag])}
    rows = entry_list(actor=actor, status=filters.status).filter(**{name: x for name, x in wanted.items() if x})
    found, next_offset = filters.window(rows)
    return Page(items=EntryOut.of_each(actor, found), next_offset=next_offset)


@router.post("/entries", response={201: EntryOut})
def create_entry(request: HttpRequest, body: NewEntry, key: IdempotencyKey = None) -> Status[EntryOut]:
    """Propose an entry, with `propose`. A reviewer's `write` key may make it active at once."""
    is_direct = body.status == "active"
    actor = writer(request) if is_direct else proposer(request)
    create = entries.entry_create if is_direct else entries.entry_propose
    draft = EntryDraft(**draft_fields(actor, body))
    return created(actor, once(request, key, body, lambda: [create(actor=actor, draft=draft)]))


@router.post("/rules-files", response={201: Proposals})
def import_rules(
    request: HttpRequest, file: File[UploadedFile], scope: Form[str] = "workspace", key: IdempotencyKey = None
) -> Status[Proposals]:
    """Turn an AGENTS.md, a CLAUDE.md or an editor's rules file into proposals."""
    actor = proposer(request)
    name = file.name or ""
    content = file.read(rules_files.MAX_BYTES + 1)
    ids = once(
        request,
        key,
        (name, content, scope),
        lambda: rules_files.rules_import(actor=actor, name=name, content=content, scope=scope_named(actor, scope)),
    )
    newest_first = list(in_full(entries_for(actor)).filter(pk__in=ids))
    return Status(201, Proposals(items=EntryOut.of_each(actor, newest_first[::-1])))


@router.get("/review", response=Page[EntryOut])
def list_review_queue(request: HttpRequest, paging: Query[Paging]) -> Page[EntryOut]:
    """What waits for you: flagged entries, then proposals, oldest first."""
    actor = reader(request)
    found, next_offset = paging.window(review_queue(actor))
    return Page(items=EntryOut.of_each(actor, found), next_offset=next_offset)


@router.get("/entries/{id}", response=EntryOut)
def get_entry(request: HttpRequest, id: str) -> EntryOut:
    """One version of an entry. `/guidance/{id}` also names its successor."""
    actor = reader(request)
    return EntryOut.of(actor, entry_get(actor=actor, entry_id=id))


@router.patch("/entries/{id}", response={201: EntryOut})
def edit_entry(request: HttpRequest, id: str, body: Edit, key: IdempotencyKey = None) -> Status[EntryOut]:
    """Write a new version, which has an id of its own. An active entry holds until that is accepted."""
    accept = body.status == "active"
    actor = writer(request) if accept else proposer(request)
    entry = entry_get(actor=actor, entry_id=id)
    if entry.author != actor.person and status_of(entry) == "pending_review":
        writer(request)  # rewording someone else's proposal is reviewing it
    draft = replace(EntryDraft.of(entry), **draft_fields(actor, body))
    ids = once(request, key, body, lambda: [entries.entry_edit(actor=actor, entry_id=id, draft=draft, accept=accept)])
    return created(actor, ids)


@router.delete("/entries/{id}", response=EntryOut)
def erase_entry(request: HttpRequest, id: str) -> EntryOut:
    """Remove the text of your own entry for good."""
    actor = writer(request)
    return EntryOut.of(actor, entries.entry_erase(actor=actor, entry_id=id))


@router.get("/entries/{id}/lookalikes", response=Likenesses)
def list_lookalikes(request: HttpRequest, id: str) -> Likenesses:
    """The entries, proposals and facts that it repeats or may contradict."""
    actor = reader(request)
    found = lookalikes(actor, entry_get(actor=actor, entry_id=id))
    return Likenesses(items=[Likeness(**dict(Hit.of(x.fact, status_of(x.fact))), relation=x.relation) for x in found])


@router.post("/entries/{id}/accept", response=EntryOut)
def accept_entry(request: HttpRequest, id: str) -> EntryOut:
    """Make a proposal active, or keep a flagged entry as it is. For a reviewer."""
    actor = writer(request)
    return EntryOut.of(actor, entries.entry_accept(actor=actor, entry_id=id))


@router.post("/entries/{id}/reject", response=EntryOut)
def reject_entry(request: HttpRequest, id: str, body: Rejection | None = None) -> EntryOut:
    """Turn a proposal down, or withdraw your own."""
    actor = writer(request)
    return EntryOut.of(actor, entries.entry_reject(actor=actor, entry_id=id, reason=body.reason if body else ""))


@router.post("/entries/{id}/retire", response=EntryOut)
def retire_entry(request: HttpRequest, id: str) -> EntryOut:
    """Take an active entry out of use. For a reviewer."""
    actor = writer(request)
    return EntryOut.of(actor, entries.entry_retire(actor=actor, entry_id=id))


@router.post("/entries/{id}/restore", response=EntryOut)
def restore_entry(request: HttpRequest, id: str) -> EntryOut:
    """Undo retiring. For a reviewer."""
    actor = writer(request)
    return EntryOut.of(actor, entries.entry_restore(actor=actor, entry_id=id))


@router.post("/facts/{id}/promote", response={201: EntryOut})
def promote_fact(
    request: HttpRequest, id: str, body: EntryChanges | None = None, key: IdempotencyKey = None
) -> Status[EntryOut]:
    """Copy a standing fact into an active entry. For a reviewer."""
    actor = writer(request)
    fields = draft_fields(actor, body) if body else {}
    return created(actor, once(request, key, body, lambda: [entries.fact_promote(actor=actor, fact_id=id, **fields)]))
