from django.db import models
from django.db.models.functions import Now

from memory.models.directory import Channel
from memory.models.messages import Message


class Reading(models.Model):
    """One call in which a language model read some conversations for facts. It holds no text."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="+")
    model = models.TextField()
    at = models.DateTimeField(db_default=Now())
    shown = models.ManyToManyField(Message, related_name="shown_in", help_text="What it wrote depends on all these.")

    def __str__(self) -> str:
        return f"reading {self.pk} by {self.model}"
