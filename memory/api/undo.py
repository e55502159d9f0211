from datetime import datetime
from uuid import UUID

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel, Field

from memory.rest.actors import reader, writer
from memory.rest.fields import Body
from memory.undo import action_undo, actions_on

router = Router(tags=["Facts"])


class ActionOut(BaseModel):
    id: str = Field(description="For `POST /undo`")
    what: str
    by: str | None
    at: datetime | None


class Undoing(Body):
    action_id: str = Field(max_length=100)


class Undone(BaseModel):
    outcome: str
    fact_id: UUID | None = Field(description="The fact or entry that it leaves")


@router.get("/facts/{id}/actions", response=list[ActionOut])
def list_actions(request: HttpRequest, id: str) -> list[ActionOut]:
    """What was done to a fact or an entry that you may undo, latest first."""
    return [
        ActionOut(id=each.id, what=each.what, by=each.by.name if each.by else None, at=each.at)
        for each in actions_on(actor=reader(request), fact_id=id)
    ]


@router.post("/undo", response=Undone)
def undo(request: HttpRequest, body: Undoing) -> Undone:
    """Take back a ruling, a correction, a dispute, a forgetting, a dismissal, or a decision on an entry."""
    fact, outcome = action_undo(actor=writer(request), action_id=body.action_id)
    return Undone(outcome=outcome, fact_id=fact.pk if fact else None)
