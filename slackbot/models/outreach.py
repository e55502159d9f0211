"""What Lore sends without being asked at that moment, and the limits on it."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone

from memory.models import Channel, Fact, Person
from memory.text.dates import WEEKDAYS
from slackbot.models.traffic import Post

MORNING = time(9)


class Mute(models.Model):
    """A person or a channel that wants nothing unprompted."""

    person = models.OneToOneField(Person, models.CASCADE, null=True, related_name="+")
    channel = models.OneToOneField(Channel, models.CASCADE, null=True, related_name="+")

    def __str__(self) -> str:
        return str(self.person or self.channel)


class Interruption(models.Model):
    """An unprompted post that has been counted against its recipient's cap."""

    post = models.OneToOneField(Post, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return str(self.post)


class Digest(models.Model):
    channel = models.OneToOneField(Channel, models.CASCADE, related_name="digest")
    weekday = models.PositiveSmallIntegerField(null=True, help_text="0 is Monday. Empty for a daily digest.")
    time = models.TimeField()
    time_zone = models.TextField()
    covered_until = models.DateTimeField()
    next_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        days = "day" if self.weekday is None else WEEKDAYS[self.weekday].title()
        return f"every {days} at {self.time:%H:%M} ({self.time_zone})"

    @property
    def period(self) -> timedelta:
        return timedelta(days=1 if self.weekday is None else 7)

    def first_after(self, moment: datetime) -> datetime:
        """By the local clock, so that it keeps its hour through a daylight-saving change."""
        zone = ZoneInfo(self.time_zone)
        days = (moment.astimezone(zone).date() + timedelta(days=ahead) for ahead in range(9))
        times = (datetime.combine(day, self.time, zone) for day in days if self.weekday in (None, day.weekday()))
        return next(at for at in (each.astimezone(UTC) for each in times) if at > moment)


class Follow(models.Model):
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    facts = models.ManyToManyField(Fact, related_name="+", help_text="All of its chain, so it outlives any one.")
    since = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"follow {self.pk}"


class Nudge(models.Model):
    """A commitment that Lore heard being made, and whose owner it may therefore nudge."""

    fact = models.OneToOneField(Fact, models.CASCADE, related_name="nudge")
    owner = models.ForeignKey(Person, models.CASCADE, related_name="+")
    next_at = models.DateTimeField(null=True, help_text="Empty when there is nothing to wait for.")
    snoozed_until = models.DateTimeField(null=True)
    is_disowned = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"nudge {self.pk}"


class Home(models.Model):
    """What a person's Home tab shows, so that it can be drawn again when one of those facts changes or goes."""

    person = models.OneToOneField(Person, models.CASCADE, related_name="+")
    facts = models.ManyToManyField(Fact, related_name="+")

    def __str__(self) -> str:
        return str(self.person)
