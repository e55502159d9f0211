"""Messages, and the two indexes that search reads."""

from typing import Self

from django.contrib.postgres.fields import ArrayField, IntegerRangeField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from pgvector.django import HalfVectorField

from memory.access import Actor, readable_channel_ids
from memory.models.directory import Channel, Person
from memory.models.documents import Document

# Every search reads a GIN index's list of new entries in full. At Postgres's default of 4 MB that takes 15 ms.
PENDING_KILOBYTES = 256


def visible_messages(actor: Actor) -> models.Q:
    return models.Q(state=Message.State.LIVE, channel__in=readable_channel_ids(actor))


class MessageQuerySet(models.QuerySet["Message"]):
    def live(self) -> Self:
        return self.filter(state=Message.State.LIVE)

    def visible_to(self, actor: Actor) -> Self:
        return self.filter(visible_messages(actor))


class Message(models.Model):
    """Something said in a channel or, with `document` set, one passage of a file."""

    class State(models.TextChoices):
        LIVE = "live"
        FORGOTTEN = "forgotten"
        MISSING = "missing"  # a later export was without it
        ERASED = "erased"  # a marker with no text, which keeps an import from bringing the message back

    class Kind(models.TextChoices):
        """The subtypes that change how a message is read."""

        TOPIC = "channel_topic"
        WORKFLOW = "workflow"
        ROW = "table_row"
        UNKNOWN = "unknown"  # stored before subtypes were kept, and perhaps without some of its parts

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="messages", db_index=False)
    ts = models.TextField()
    at = models.DateTimeField()
    thread_ts = models.TextField(blank=True, help_text="The parent's ts on a reply; otherwise empty.")
    author = models.ForeignKey(Person, models.PROTECT, null=True, related_name="messages")
    bot_name = models.TextField(blank=True, help_text="Set on everything that a bot posted.")
    subtype = models.TextField(blank=True, default="", help_text="Slack's, or one of `Kind`.")
    text = models.TextField(blank=True)
    links = ArrayField(models.TextField(), default=list)
    reactions = models.JSONField(default=dict, help_text="Counts by emoji name.")
    edited_at = models.DateTimeField(null=True)
    revisions = models.JSONField(default=list, help_text="Earlier wordings, oldest first, as [time, text].")
    state = models.TextField(choices=State, default=State.LIVE)
    terms = ArrayField(models.TextField(), default=list)
    embedded_with = models.TextField(blank=True)
    unread = models.PositiveIntegerField(default=1, help_text="Changes to it or its context that capture has not seen.")
    awaits_model = models.BooleanField(default=False, db_default=False, help_text="A language model is to read it.")
    reading = models.ForeignKey(
        "Reading",
        models.SET_NULL,
        null=True,
        related_name="messages",
        db_index=False,
        help_text="Empty if no model read it.",
    )
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="passages", db_index=False)
    page = models.PositiveIntegerField(null=True)
    section = models.TextField(blank=True, default="", help_text="A passage's headings, which start its text too.")
    chunk = IntegerRangeField(null=True, help_text="The places, in its document, of the passages shown with it.")

    objects = MessageQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["channel", "ts"], name="one_message_per_ts")]
        indexes = [
            models.Index(fields=["channel", "thread_ts", "at"], name="message_neighbours"),
            models.Index(fields=["at"], name="message_by_time"),
            models.Index(fields=["embedded_with", "id"], condition=models.Q(state="live"), name="message_embedded"),
            models.Index(fields=["channel", "at"], condition=models.Q(unread__gt=0), name="message_unread"),
            models.Index(fields=["document"], condition=models.Q(document__isnull=False), name="message_document"),
            models.Index(fields=["at"], condition=models.Q(awaits_model=True), name="message_awaits_model"),
            models.Index(fields=["reading"], condition=models.Q(reading__isnull=False), name="message_reading"),
            GinIndex(fields=["terms"], name="message_terms", gin_pending_list_limit=PENDING_KILOBYTES),
        ]

    def __str__(self) -> str:
        return self.ref

    @property
    def ref(self) -> str:
        return f"{self.channel.slack_id}/{self.ts}"

    @property
    def body(self) -> str:
        """The text, less a passage's headings."""
        return self.text.removeprefix(f"{self.section}\n") if self.section else self.text

    @property
    def is_statement(self) -> bool:
        """Whether capture reads it. Alerts, a channel's topic and the rows of a table are only searched."""
        is_only_searched = self.subtype in (Message.Kind.TOPIC, Message.Kind.ROW)
        return not is_only_searched and (not self.bot_name or self.subtype == Message.Kind.WORKFLOW)

    @property
    def author_name(self) -> str:
        if self.document:
            return self.document.citation_label(self.section, self.page)
        return self.bot_name or (self.author.byline if self.author else "Someone")

    @property
    def permalink(self) -> str:
        if self.document:
            return f"{self.document.permalink}#page={self.page}"
        host = self.channel.workspace.domain or "slack.com"
        channel = self.channel.slack_id
        link = f"https://{host}/archives/{channel}/p{self.ts.replace('.', '')}"
        return f"{link}?thread_ts={self.thread_ts}&cid={channel}" if self.thread_ts else link


class Embedding(models.Model):
    """Kept apart from the message, so that a scan of vectors reads no text. Its HNSW index is made per model."""

    message = models.OneToOneField(Message, models.CASCADE, primary_key=True, related_name="embedding")
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="+")
    model = models.TextField()
    vector = HalfVectorField()

    def __str__(self) -> str:
        return f"{self.model} vector of message {self.pk}"


class TermCount(models.Model):
    """How many messages of a channel hold a term. Kept per channel, so that hidden text sways no ranking.

    The empty term counts all of the channel's messages.
    """

    pk = models.CompositePrimaryKey("term", "channel_id")
    term = models.TextField(db_collation="C")
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="+", db_index=False)
    count = models.IntegerField()

    def __str__(self) -> str:
        return self.term
