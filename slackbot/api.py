"""The REST routes of reminders, which Slack delivers."""

from datetime import datetime
from typing import Literal, Self

from django.db import transaction
from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from memory.errors import InvalidInput
from memory.rest.actors import reader, writer
from memory.rest.fields import Body
from memory.rest.idempotency import IdempotencyKey, once
from memory.rest.pagination import Page, Paging
from memory.workspaces.lookups import person_find
from memory.workspaces.scopes import scope_name, scope_named
from slackbot.models import Reminder
from slackbot.reminders import services

router = Router(tags=["Reminders"])
ROUTERS = [router]

State = Literal["unclear", "pending", "sent", "cancelled", "dropped"]


class ReminderOut(BaseModel):
    id: int
    text: str
    scope: str
    author: str
    recipient: str | None = Field(description="The colleague whom it is for")
    repeats: str
    state: State
    due_at: datetime | None
    time_zone: str
    when: str = Field(description="The date that Lore understood, in words")

    @classmethod
    def of(cls, reminder: Reminder) -> Self:
        plain = {name: getattr(reminder, name) for name in ("id", "text", "state", "due_at", "time_zone", "when")}
        people = {"author": reminder.author.name, "recipient": reminder.recipient and reminder.recipient.name}
        return cls.model_validate(plain | people | {"scope": scope_name(reminder.scope), "repeats": reminder.repeats})


class ReminderFilters(Paging):
    state: State = "pending"


class NewReminder(Body):
    text: str = Field(
        description="When and what, in your own time zone",
        examples=["on Friday at 3pm to send the deck", "every Monday to plan the week", "2 days before the launch"],
    )
    scope: str = Field("personal", max_length=200, description="personal, or channel:NAME")
    recipient: str = Field("", max_length=200, description="A colleague's handle or id, to remind them instead of you")


class NewDate(Body):
    when: str = Field(examples=["Friday at 3pm", "2027-03-12 15:00"])


@router.get("/reminders", response=Page[ReminderOut])
def list_reminders(request: HttpRequest, filters: Query[ReminderFilters]) -> Page[ReminderOut]:
    """Your own, and those of the channels that you may see. Soonest first."""
    return filters.page(services.reminder_list(actor=reader(request), state=filters.state), ReminderOut.of)


@router.post("/reminders", response={201: ReminderOut})
def add_reminder(request: HttpRequest, body: NewReminder, key: IdempotencyKey = None) -> Status[ReminderOut]:
    """Lore sends it in Slack. One that is about a date Lore knows moves with that date. An unclear date is refused."""
    actor = writer(request)
    scope = scope_named(actor, body.scope)
    if not (scope.channel or scope.private_to):
        raise InvalidInput("A reminder's scope is personal or channel:NAME.")
    if body.recipient and scope.channel:
        raise InvalidInput("A reminder is for a channel or for a recipient, not both.")
    recipient = person_find(actor.workspace, body.recipient) if body.recipient else None

    def add() -> list[Reminder]:
        reminder, question = services.reminder_add(
            actor=actor, text=body.text, channel=scope.channel, recipient=recipient
        )
        if question:
            raise InvalidInput(question)
        return [reminder]

    with transaction.atomic():
        (pk,) = once(request, key, body, add)
        return Status(201, ReminderOut.of(services.reminder_get(actor=actor, reminder_id=int(pk))))


@router.get("/reminders/{id}", response=ReminderOut)
def get_reminder(request: HttpRequest, id: int) -> ReminderOut:
    """One that is over is kept for 30 days."""
    return ReminderOut.of(services.reminder_get(actor=reader(request), reminder_id=id))


@router.patch("/reminders/{id}", response=ReminderOut)
def move_reminder(request: HttpRequest, id: int, body: NewDate) -> ReminderOut:
    """Give it a date of its own, which then follows no fact. For the person who set it, or a reviewer."""
    return ReminderOut.of(services.reminder_date(actor=writer(request), reminder_id=id, words=body.when))


@router.delete("/reminders/{id}", response={204: None})
def cancel_reminder(request: HttpRequest, id: int) -> Status[None]:
    """For the person who set it, or a reviewer."""
    services.reminder_cancel(actor=writer(request), reminder_id=id)
    return Status(204, None)
