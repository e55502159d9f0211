"""What comes from Slack and what goes to it. Each row holds text only until it has been dealt with."""

import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from integrations.secrets import SecretField
from memory.access import Actor, Door
from memory.models import Channel, Fact, Message, Person, Workspace


class Event(models.Model):
    """An event, command or click, committed before its ack."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField(help_text="Slack's event_id, or the trigger_id of an interaction.")
    kind = models.TextField(help_text="Names its handler.")
    channel_slack_id = models.TextField(blank=True)
    ts = models.TextField(blank=True, help_text="The message that it is about.")
    payload = models.JSONField(null=True, help_text="With credentials redacted. Empty once handled.")
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "key"], name="one_event_per_id")]
        indexes = [models.Index(fields=["ts"], name="event_by_message")]

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"


class Question(models.Model):
    """Something said to Lore: a mention, a direct message or a slash command."""

    class Surface(models.TextChoices):
        CHANNEL = "channel"
        DIRECT = "direct"
        COMMAND = "command"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField(help_text="CHANNEL_ID/ts, or a command's trigger_id.")
    surface = models.TextField(choices=Surface)
    asker = models.ForeignKey(Person, models.CASCADE, related_name="+")
    channel_slack_id = models.TextField()
    ts = models.TextField(blank=True)
    thread_ts = models.TextField(blank=True, help_text="The thread that the answer goes to.")
    text = models.TextField(null=True, help_text="In Slack's markup. Null once answered.")  # noqa: DJ001
    response_url = SecretField(blank=True)
    action_token = SecretField(blank=True, help_text="What Real-Time Search asks for.")
    is_stopped = models.BooleanField(default=False, help_text="Its asker pressed Stop.")
    remembered = models.ForeignKey(Fact, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "key"], name="one_question_per_message")]
        indexes = [models.Index(fields=["thread_ts"], name="question_by_thread")]

    def __str__(self) -> str:
        return self.key


class Viewer(models.Model):
    """A person who has opened the agent view."""

    person = models.OneToOneField(Person, models.CASCADE, related_name="+")
    channel_slack_id = models.TextField(blank=True, help_text="What they are looking at. It proves no access.")

    def __str__(self) -> str:
        return str(self.person)


class Post(models.Model):
    """One message from Lore, and what it was made from."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField()

    audience = models.ForeignKey(Channel, models.CASCADE, null=True, related_name="+", help_text="Empty when private.")
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    channel_slack_id = models.TextField(blank=True)
    thread_ts = models.TextField(blank=True)
    is_ephemeral = models.BooleanField(default=False)
    response_url = SecretField(blank=True)

    content = models.JSONField(null=True, help_text="The text and blocks to show next. Empty once shown.")
    builder = models.TextField(blank=True, help_text="Makes the card when there is no content to show.")
    arguments = models.JSONField(default=dict, help_text="For the builder: ids, never text.")
    messages = models.ManyToManyField(Message, related_name="+")
    facts = models.ManyToManyField(Fact, related_name="+")
    unquoted = ArrayField(
        models.BigIntegerField(), default=list, db_default=[], help_text="Those of its messages that a model only read."
    )

    revision = models.PositiveIntegerField(default=1, help_text="Grows whenever the card must be shown afresh.")
    shown_revision = models.PositiveIntegerField(default=0)
    digest = models.TextField(blank=True, help_text="Of what Slack shows, so that no update repeats it.")
    created_at = models.DateTimeField(default=timezone.now)
    attempted_at = models.DateTimeField(null=True, help_text="Set while Slack may or may not have taken it.")
    sent_at = models.DateTimeField(null=True)
    ts = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "key"], name="one_post_per_key")]

    def __str__(self) -> str:
        return self.key

    @property
    def reader(self) -> Actor:
        """Whose access decides what the post may hold."""
        return Actor(self.workspace, self.person, Door.SLACK, self.audience)
