"""Agents, the teams that they form, and which of them answers where."""

from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from integrations.llm.models import Endpoint
from memory.access import NOTHING, Actor
from memory.models import Channel, Role, Workspace


class ToolName(models.TextChoices):
    SEARCH_MEMORY = "search_memory", "search_memory"
    REMEMBER_FACT = "remember_fact", "remember_fact"
    GET_MCP_ARTIFACT = "get_mcp_artifact", "get_mcp_artifact"
    SEARCH_INTERNET = "search_internet", "search_internet"
    FETCH_URL = "fetch_url", "fetch_url"


def operated_by(actor: Actor) -> models.Q:
    return models.Q(workspace=actor.workspace) if actor.has_role(Role.OPERATOR) else NOTHING


class OperatedQuerySet[M: models.Model](models.QuerySet[M]):
    """For rows that hold names and counts, and nobody's words."""

    def visible_to(self, actor: Actor) -> Self:
        return self.filter(operated_by(actor))


class Agent(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.SlugField(max_length=60)
    specialty = models.CharField(max_length=200, blank=True, help_text="What it is good at. A router chooses by this.")
    prompt = models.TextField("system prompt")
    prompt_version = models.PositiveIntegerField(
        default=1, help_text="The number of its `Prompt`; 0 for an unsaved one."
    )
    endpoint = models.ForeignKey(
        Endpoint, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Empty for the default model."
    )
    tools = ArrayField(models.TextField(choices=ToolName), default=list, blank=True)

    objects = OperatedQuerySet["Agent"].as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_agent_per_name")]

    def __str__(self) -> str:
        return self.name


class Prompt(models.Model):
    """Each wording that an agent has had. Going back to one takes its number again, and so its track record."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="prompts")
    version = models.PositiveIntegerField()
    text = models.TextField()
    written_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["version"]
        constraints = [models.UniqueConstraint(fields=["agent", "version"], name="one_prompt_per_version")]

    def __str__(self) -> str:
        return f"{self.agent} v{self.version}"


class Team(models.Model):
    class Mode(models.TextChoices):
        ROUTER = "router"
        COUNCIL = "council"
        AUTO = "auto"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.SlugField(max_length=60)
    mode = models.TextField(choices=Mode, default=Mode.COUNCIL)
    members = models.ManyToManyField(Agent, related_name="teams")
    lead = models.ForeignKey(
        Agent,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Picks the specialist, or writes the verdict. Empty for the first member.",
    )

    objects = OperatedQuerySet["Team"].as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_team_per_name")]

    def __str__(self) -> str:
        return self.name


class RoutingQuerySet(models.QuerySet["Routing"]):
    def visible_to(self, actor: Actor) -> Self:
        in_visible_channel = models.Q(channel=None) | models.Q(channel__in=Channel.objects.visible_to(actor))
        return self.filter(operated_by(actor), in_visible_channel)


class Routing(models.Model):
    """Who answers in a channel. With no channel it is the workspace's default; with nobody, Lore answers alone."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    channel = models.ForeignKey(Channel, models.CASCADE, null=True, blank=True, related_name="+")
    agent = models.ForeignKey(Agent, models.RESTRICT, null=True, blank=True, related_name="routings")
    team = models.ForeignKey(Team, models.RESTRICT, null=True, blank=True, related_name="routings")
    every_question = models.BooleanField(default=False, help_text="Not only the complex ones.")

    objects = RoutingQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "routing"
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "channel"], nulls_distinct=False, name="one_routing_per_place"
            ),
            models.CheckConstraint(condition=models.Q(agent=None) | models.Q(team=None), name="an_agent_or_a_team"),
        ]

    def __str__(self) -> str:
        return str(self.channel or "The workspace")
