"""Workspaces, and the people, groups and channels in them."""

from typing import Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models

from memory.access import NOTHING, Actor, readable_channel_ids, readable_channels
from memory.models.policy import Policy
from memory.sql.conditions import column_where


class Role(models.TextChoices):
    """What a person may do beyond a member. No role opens private text."""

    REVIEWER = "reviewer"
    AUDITOR = "auditor"
    OPERATOR = "operator"
    SUPERUSER = "superuser"


class Workspace(models.Model):
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    name = models.TextField()
    slack_id = models.TextField(blank=True)
    domain = models.TextField(blank=True, help_text="The host of its permalinks, such as acme.slack.com.")
    is_connected = models.BooleanField(default=False, help_text="Once connected, only Slack decides access.")
    directory_as_of = models.DateTimeField(null=True, help_text="The date of the export that membership came from.")
    choices = models.JSONField(default=dict, db_default={}, help_text="Where its policy differs from the server's.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slack_id"], condition=~models.Q(slack_id=""), name="one_per_slack_team")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def policy(self) -> Policy:
        return Policy.of(self.choices)


def visible_people(actor: Actor) -> models.Q:
    people = models.Q(workspace=actor.workspace.pk) if actor.is_active else NOTHING
    if actor.person is None or actor.person.is_full_member:
        return people
    colleagues = column_where(Channel.members.through, "person_id", models.Q(channel__in=readable_channel_ids(actor)))
    return people & (models.Q(pk__in=colleagues) | models.Q(pk=actor.person.pk))


class PersonQuerySet(models.QuerySet["Person"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.filter(visible_people(actor))


class Person(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="people")
    slack_id = models.TextField()
    handle = models.TextField()
    name = models.TextField()
    display_name = models.TextField(blank=True)
    title = models.TextField(blank=True)
    time_zone = models.TextField(default="UTC")
    is_bot = models.BooleanField(default=False)
    is_guest = models.BooleanField(default=False)
    is_outsider = models.BooleanField(default=False, help_text="From another organisation, or not in the directory.")
    is_active = models.BooleanField(default=True)
    is_opted_out = models.BooleanField(default=False, help_text="Lore keeps none of their new messages.")
    roles = ArrayField(models.TextField(choices=Role), default=list, blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="people")

    objects = PersonQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "people"
        constraints = [models.UniqueConstraint(fields=["workspace", "slack_id"], name="one_person_per_slack_id")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_full_member(self) -> bool:
        return not (self.is_guest or self.is_outsider)

    @property
    def access_level(self) -> Literal["member", "guest", "outsider"]:
        return "outsider" if self.is_outsider else "guest" if self.is_guest else "member"

    @property
    def mark(self) -> str:
        return {"member": "", "guest": " (guest)", "outsider": " (external)"}[self.access_level]

    @property
    def byline(self) -> str:
        """Their name as it is shown beside their words, with a mark for a guest or an outsider."""
        return self.name + self.mark

    @property
    def zone(self) -> ZoneInfo:
        try:
            return ZoneInfo(self.time_zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            return ZoneInfo("UTC")


class GroupQuerySet(models.QuerySet["Group"]):
    def visible_to(self, actor: Actor) -> Self:
        own = models.Q(pk__in=actor.person.groups.values("pk")) if actor.person and actor.is_active else NOTHING
        return self.filter(workspace=actor.workspace).filter(models.Q() if actor.reads_public else own)


class Group(models.Model):
    """People who share facts that are scoped to them."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="groups")
    name = models.CharField(max_length=100)
    members = models.ManyToManyField(Person, related_name="groups", blank=True)

    objects = GroupQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_group_per_name")]

    def __str__(self) -> str:
        return self.name


class ChannelQuerySet(models.QuerySet["Channel"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.filter(readable_channels(actor))


class Channel(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="channels")
    slack_id = models.TextField()
    name = models.TextField()
    is_private = models.BooleanField(default=True)
    is_shared = models.BooleanField(default=False, help_text="Shared with another organisation.")
    is_archived = models.BooleanField(default=False)
    slack_only = models.BooleanField(default=False, help_text="Kept from language models, MCP and REST.")
    captures = models.BooleanField(default=True, help_text="Whether facts are captured without being asked for.")
    recaptured_at = models.DateTimeField(null=True, editable=False, help_text="What was said before is no news.")
    members = models.ManyToManyField(Person, related_name="channels", blank=True)

    objects = ChannelQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "slack_id"], name="one_channel_per_slack_id")]

    def __str__(self) -> str:
        return f"#{self.name}"

    def has_outsiders(self) -> bool:
        restricted = models.Q(is_guest=True) | models.Q(is_outsider=True)
        return self.is_shared or self.members.filter(restricted, is_active=True).exists()
