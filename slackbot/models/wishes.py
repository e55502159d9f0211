"""What people asked for and have yet to get: reminders, and answers."""

from datetime import UTC, date, datetime
from typing import Self
from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone

from memory.access import Actor, Door, readable_scopes
from memory.models import Channel, Fact, Message, Person
from memory.models.scoped import Scoped
from memory.text.dates import spelled
from slackbot.models.outreach import MORNING


class WishQuerySet[W: "Wish"](models.QuerySet[W]):
    def visible_to(self, actor: Actor) -> Self:
        return self.filter(readable_scopes(actor))


class ReminderQuerySet(WishQuerySet["Reminder"]):
    def visible_to(self, actor: Actor) -> Self:
        """One that follows a fact from a "Slack only" channel has that fact's date, and so stays in Slack too."""
        readable = super().visible_to(actor)
        if actor.person and actor.is_active and actor.audience is None:
            readable |= self.filter(recipient=actor.person)
        return readable.exclude(facts__channel__slack_only=True) if actor.door in (Door.REST, Door.MCP) else readable


class Wish(Scoped):
    """A person's words to Lore, for a channel or for themselves. They go when the message that said them is deleted."""

    author = models.ForeignKey(Person, models.CASCADE, related_name="+")
    text = models.TextField()
    asked_in = models.TextField(blank=True, db_index=True, help_text="CHANNEL_ID/ts, or a command's trigger_id.")
    link = models.TextField(blank=True, help_text="To that message, where the whole audience can open it.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Reminder(Wish):
    class State(models.TextChoices):
        UNCLEAR = "unclear"
        PENDING = "pending"
        SENT = "sent"
        CANCELLED = "cancelled"
        DROPPED = "dropped"

    state = models.TextField(choices=State, default=State.UNCLEAR)
    time_zone = models.TextField()
    due_at = models.DateTimeField(null=True)
    time = models.TimeField(default=MORNING)
    facts = models.ManyToManyField(Fact, related_name="+", help_text="The chain whose date it follows.")
    days_before = models.PositiveSmallIntegerField(default=0)
    recipient = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+", help_text="A colleague.")
    repeats = models.TextField(blank=True, default="", help_text="Such as: every week on Monday.")
    last_day = models.DateField(null=True, help_text="On which it may repeat.")

    objects = ReminderQuerySet.as_manager()

    def __str__(self) -> str:
        return self.text

    @property
    def reader(self) -> Actor:
        return Actor(self.workspace, self.private_to, Door.SLACK, self.channel)

    @property
    def when(self) -> str:
        if self.due_at is None:
            return "no date yet"
        local = self.due_at.astimezone(ZoneInfo(self.time_zone))
        again = f", then {self.repeats}" if self.repeats else ""
        until = f" until {spelled(self.last_day)}" if self.last_day else ""
        return f"{local:%A} {spelled(local.date())} at {local:%H:%M} ({self.time_zone}){again}{until}"

    def whom(self, reader: Person | None) -> str:
        person = self.recipient or self.author
        return str(self.channel or ("you" if person == reader else person))

    def on(self, day: date) -> datetime:
        return datetime.combine(day, self.time, ZoneInfo(self.time_zone)).astimezone(UTC)


class Gap(Wish):
    """A question that Lore could not answer."""

    thread_ts = models.TextField(blank=True)
    answer = models.ForeignKey(Fact, models.CASCADE, null=True, related_name="+")

    objects = WishQuerySet["Gap"].as_manager()

    def __str__(self) -> str:
        return self.text


class Lead(models.Model):
    """Someone who may be able to fill a gap."""

    gap = models.ForeignKey(Gap, models.CASCADE, related_name="leads")
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    message = models.ForeignKey(Message, models.CASCADE, related_name="+", help_text="Where they talked about it.")
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="+", help_text="The audience of their answer.")

    def __str__(self) -> str:
        return str(self.person)
