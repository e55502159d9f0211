from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from memory.access import Actor
from memory.api.schemas import AnyType, FactOut, Forgotten, ScopeName, Source
from memory.citations.sources import sources_of
from memory.facts import dismissal, lifecycle, rulings, selectors
from memory.facts.remember import fact_correct, fact_dispute, fact_remember
from memory.models import Fact
from memory.rest.actors import reader, writer
from memory.rest.fields import Body
from memory.rest.idempotency import IdempotencyKey, once
from memory.rest.pagination import Page, Paging
from memory.timeline.selectors import views_of
from memory.workspaces.scopes import scope_named

router = Router(tags=["Facts"])


Audience = Annotated[
    str, Field(max_length=200, description="A scope in which the old value was stated. Default: the narrowest")
]


class FactFilters(Paging):
    status: Literal["standing", "current", "disputed", "upcoming", "expired", "superseded", "faded", "all"] = "standing"
    kind: AnyType | None = None


class FactInFull(FactOut):
    citations: list[Source]
    timeline: list[FactOut] = Field(description="Every value of its subject, oldest first")


class ForgottenFact(BaseModel):
    id: UUID
    text: str
    said_at: datetime


class NewFact(Body):
    text: str
    scope: ScopeName = "workspace"


class Amendment(Body):
    value: str = Field(description="The right value, or a whole sentence")
    reason: str = Field("", description="A correction must have one")
    scope: Audience = ""


class Unlinking(Body):
    earlier_id: UUID


class ConflictOut(BaseModel):
    earlier: FactOut
    later: FactOut


class Settlement(Body):
    earlier_id: UUID
    later_id: UUID
    keep: Literal["earlier", "later", "both", "new"]
    value: str = Field("", description="With `new`")
    scope: Audience = ""


def created(actor: Actor, ids: list[str]) -> Status[FactOut]:
    return Status(201, FactOut.of(selectors.fact_get(actor=actor, fact_id=ids[0])))


@router.get("/facts", response=Page[FactOut])
def list_facts(request: HttpRequest, filters: Query[FactFilters]) -> Page[FactOut]:
    """Latest first. `standing` is current, disputed or upcoming."""
    statuses = {"standing": selectors.STANDING, "all": None}.get(filters.status, [filters.status])
    among = Fact.objects.filter(kind=filters.kind) if filters.kind else None
    return filters.page(selectors.fact_list(actor=reader(request), among=among, statuses=statuses), FactOut.of)


@router.post("/facts", response={201: FactOut})
def remember(request: HttpRequest, body: NewFact, key: IdempotencyKey = None) -> Status[FactOut]:
    """Store a `context` fact, searchable at once. Needs `write`."""
    actor = writer(request)
    scope = scope_named(actor, body.scope)
    return created(
        actor, once(request, key, body, lambda: [fact_remember(actor=actor, text=body.text, scope=scope).fact])
    )


@router.get("/forgotten-facts", response=Page[ForgottenFact])
def list_forgotten_facts(request: HttpRequest, paging: Query[Paging]) -> Page[ForgottenFact]:
    """Those that you may audit or restore."""
    facts = Fact.objects.forgotten_for(reader(request)).order_by("-said_at", "pk")
    return paging.page(facts, lambda fact: ForgottenFact.model_validate(fact, from_attributes=True))


@router.get("/facts/{id}", response=FactInFull)
def get_fact(request: HttpRequest, id: str) -> FactInFull:
    """A fact with its sources and its subject's timeline."""
    view = selectors.fact_get(actor=reader(request), fact_id=id)
    views = views_of([view.chain])
    timeline = [FactOut.of(views[step.first.pk]) for step in view.chain.steps]
    return FactInFull(**dict(FactOut.of(view)), citations=sources_of(view.step.facts), timeline=timeline)


@router.delete("/facts/{id}", response=Forgotten)
def erase_fact(request: HttpRequest, id: str) -> Forgotten:
    """Remove for good a fact and the message that states it. For its author or a reviewer."""
    return Forgotten(ids=[fact.pk for fact in lifecycle.fact_erase(actor=writer(request), fact_id=id)])


@router.post("/facts/{id}/confirm", response=FactOut)
def confirm_fact(request: HttpRequest, id: str) -> FactOut:
    """Say that it still holds."""
    return FactOut.of(lifecycle.fact_confirm(actor=writer(request), fact_id=id))


@router.post("/facts/{id}/correct", response={201: FactOut})
def correct_fact(request: HttpRequest, id: str, body: Amendment, key: IdempotencyKey = None) -> Status[FactOut]:
    """Give it a new value from now on. For its author, its owner or a reviewer."""
    actor = writer(request)
    return created(actor, once(request, key, body, lambda: [fact_correct(actor=actor, fact_id=id, **dict(body)).fact]))


@router.post("/facts/{id}/dispute", response={201: FactOut})
def dispute_fact(request: HttpRequest, id: str, body: Amendment, key: IdempotencyKey = None) -> Status[FactOut]:
    """Say what is right instead, which opens a conflict."""
    actor = writer(request)
    return created(actor, once(request, key, body, lambda: [fact_dispute(actor=actor, fact_id=id, **dict(body)).fact]))


@router.post("/facts/{id}/done", response=FactOut)
def mark_done(request: HttpRequest, id: str) -> FactOut:
    """Mark a commitment done."""
    return FactOut.of(lifecycle.commitment_done(actor=writer(request), fact_id=id))


@router.post("/facts/{id}/dismiss", response=Forgotten)
def dismiss_fact(request: HttpRequest, id: str) -> Forgotten:
    """Say that it was read wrongly. Its message stays searchable, and a re-capture does not bring it back."""
    return Forgotten(ids=[fact.pk for fact in dismissal.fact_dismiss(actor=writer(request), fact_id=id)])


@router.delete("/facts/{id}/dismiss", response=FactOut)
def undo_dismissal(request: HttpRequest, id: str) -> FactOut:
    """Bring back a fact that was dismissed."""
    return FactOut.of(dismissal.dismissal_undo(actor=writer(request), fact_id=id))


@router.post("/facts/{id}/forget", response=Forgotten)
def forget_fact(request: HttpRequest, id: str) -> Forgotten:
    """Stop it and its source from answering. A record stays."""
    return Forgotten(ids=[fact.pk for fact in lifecycle.fact_forget(actor=writer(request), fact_id=id)])


@router.post("/facts/{id}/restore", response=FactOut)
def restore_fact(request: HttpRequest, id: str) -> FactOut:
    """Undo forgetting. For a reviewer."""
    return FactOut.of(lifecycle.fact_restore(actor=writer(request), fact_id=id))


@router.post("/facts/{id}/unlink", response=FactOut)
def unlink_fact(request: HttpRequest, id: str, body: Unlinking) -> FactOut:
    """Rule that it neither repeats nor replaces an earlier fact."""
    return FactOut.of(rulings.link_undo(actor=writer(request), earlier_id=body.earlier_id, later_id=id))


@router.get("/conflicts", response=Page[ConflictOut])
def list_conflicts(request: HttpRequest, paging: Query[Paging]) -> Page[ConflictOut]:
    """The open conflicts whose both sides you may see."""

    def show(conflict: selectors.Conflict) -> ConflictOut:
        views = views_of([conflict.chain])
        earlier, later = (FactOut.of(views[step.first.pk]) for step in (conflict.earlier, conflict.later))
        return ConflictOut(earlier=earlier, later=later)

    return paging.page(selectors.conflict_list(actor=reader(request)), show)


@router.post("/conflicts/settle", response=FactOut)
def settle_conflict(request: HttpRequest, body: Settlement) -> FactOut:
    """Returns the fact that stands."""
    return FactOut.of(rulings.conflict_settle(actor=writer(request), **dict(body)))
