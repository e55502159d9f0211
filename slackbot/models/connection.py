"""Where Lore is installed, which channels it is in, and how far it has read them."""

from datetime import timedelta
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from integrations.secrets import SecretField
from memory.models import Channel, Workspace

HEARTBEAT = timedelta(seconds=15)


class InstallationQuerySet(models.QuerySet["Installation"]):
    def active(self) -> Self:
        return self.filter(removed_at=None).select_related("workspace")


class Installation(models.Model):
    """One workspace's own Slack app."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, related_name="installation")
    bot_token = SecretField()
    app_token = SecretField()
    bot_user_id = models.TextField()
    bot_id = models.TextField()
    scopes = ArrayField(models.TextField(), default=list)
    allowed_channels = ArrayField(models.TextField(), default=list, help_text="Names or ids. Empty allows them all.")
    installed_at = models.DateTimeField(default=timezone.now)
    removed_at = models.DateTimeField(null=True)
    connected_at = models.DateTimeField(null=True, help_text="Since when no event can have been missed.")
    seen_at = models.DateTimeField(null=True, help_text="When a bot last had its socket open.")
    error = models.TextField(blank=True)

    objects = InstallationQuerySet.as_manager()

    def __str__(self) -> str:
        return self.workspace.name

    @property
    def is_agent(self) -> bool:
        return "assistant:write" in self.scopes

    @property
    def is_listening(self) -> bool:
        return bool(self.seen_at and not self.removed_at and timezone.now() - self.seen_at < 3 * HEARTBEAT)

    def allows(self, slack_id: str, name: str) -> bool:
        allowed = {each.casefold() for each in self.allowed_channels}
        return not allowed or bool(allowed & {slack_id.casefold(), name.casefold()})


class Presence(models.Model):
    """Lore's membership of a channel, and how far it has read the history, from the newest message back."""

    channel = models.OneToOneField(Channel, models.CASCADE, related_name="presence")
    joined_at = models.DateTimeField(default=timezone.now)
    left_at = models.DateTimeField(null=True)
    checked_at = models.DateTimeField(null=True, help_text="When Slack last gave its privacy and its members.")
    read_at = models.DateTimeField(null=True, help_text="When the last finished reading began. Empty until backfilled.")
    read_whole_at = models.DateTimeField(null=True, help_text="The same, of the last that left nothing out.")
    reading_since = models.DateTimeField(null=True, help_text="When the reading that is under way began.")
    cursor = models.TextField(blank=True)
    reached = models.DateTimeField(null=True, help_text="The oldest message of that reading so far.")
    has_more = models.BooleanField(default=True)

    def __str__(self) -> str:
        return str(self.channel)


class Thread(models.Model):
    """A thread as the channel's history last described it. Its replies are read again when that changes."""

    presence = models.ForeignKey(Presence, models.CASCADE, related_name="threads", db_index=False)
    ts = models.TextField()
    summary = models.TextField(help_text="The number of replies, and the ts of the latest.")
    is_due = models.BooleanField(default=True)
    cursor = models.TextField(blank=True)
    seen = ArrayField(models.TextField(), default=list, help_text="The replies on the pages before the cursor.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["presence", "ts"], name="one_thread_per_ts")]

    def __str__(self) -> str:
        return self.ts


class RateLimit(models.Model):
    """A `Retry-After`, kept where every worker sees it."""

    installation = models.ForeignKey(Installation, models.CASCADE, related_name="+", db_index=False)
    method = models.TextField()
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["installation", "method"], name="one_limit_per_method")]

    def __str__(self) -> str:
        return self.method
