import hashlib
import json
import re
from typing import Any, Self

from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from integrations.secrets import SecretField, decrypt
from memory.access import NOTHING, Actor
from memory.models import Group, Workspace
from memory.models.exposure import Exposure
from memory.text.terms import STOP_WORDS

QUERY_SLOT = re.compile(r"\{(question|keywords)\}")


class IntegrationQuerySet(models.QuerySet["Integration"]):
    def visible_to(self, actor: Actor) -> Self:
        """Those whose results the actor may read. As with a group's facts, a group's results enter no channel."""
        open_to = models.Q(for_everyone=True) if actor.reads_public else NOTHING
        if actor.person and actor.is_active and actor.audience is None and not actor.public_only:
            links = Integration.groups.through.objects.filter(group__members=actor.person)
            open_to |= models.Q(pk__in=links.values("integration"))
        return self.filter(models.Q() if actor.sees_everything else open_to, workspace=actor.workspace)

    def usable_by(self, actor: Actor) -> Self:
        return self.visible_to(actor).filter(is_enabled=True)


class Integration(models.Model):
    """One tool of one MCP server."""

    class Transport(models.TextChoices):
        HTTP = "http", "Streamable HTTP"
        SSE = "sse", "SSE"
        STDIO = "stdio", "stdio"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.SlugField(max_length=60)
    description = models.CharField(max_length=200, blank=True, help_text="What it finds or does. Lore chooses by this.")
    transport = models.CharField(max_length=10, choices=Transport, default=Transport.HTTP)
    url = models.CharField("URL", max_length=500, blank=True)
    command = models.CharField(max_length=500, blank=True, help_text="One program. No shell reads it.")
    arguments = ArrayField(models.CharField(max_length=1000, blank=True), default=list, blank=True)
    secrets = SecretField(blank=True, help_text="Its headers or its environment, as JSON.")

    tool = models.CharField(max_length=200, blank=True, help_text="Test with this empty to list the server's tools.")
    query_argument = models.CharField(max_length=100, default="query")
    query_template = models.CharField(
        max_length=500,
        default="{question}",
        help_text="What that argument is given. {question} is the text as asked, and {keywords} its main words.",
    )
    fixed_arguments = models.JSONField(default=dict, blank=True, help_text="A JSON object, sent with every call.")
    is_read_only = models.BooleanField(
        "read-only",
        default=False,
        help_text="It changes nothing, so it is called for every question. Otherwise each call waits for approval.",
    )
    groups = models.ManyToManyField(Group, related_name="+", blank=True, help_text="With none, every full member.")
    # Stored, so that deleting its last group does not open it to all.
    for_everyone = models.BooleanField(default=False)
    timeout = models.FloatField(
        "timeout, in seconds", default=15, validators=[MinValueValidator(0.1), MaxValueValidator(120)]
    )
    most_characters = models.PositiveIntegerField(
        default=2000, validators=[MinValueValidator(100), MaxValueValidator(20_000)]
    )
    is_enabled = models.BooleanField("enabled", default=True)
    failure = models.TextField(blank=True, help_text="Why its latest call failed, in Lore's own words.")

    objects = IntegrationQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_integration_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_stdio(self) -> bool:
        return self.transport == self.Transport.STDIO

    @property
    def destination(self) -> tuple[str, ...]:
        """Where its secrets go."""
        return self.transport, self.url, self.command, *self.arguments

    @property
    def fingerprint(self) -> str:
        """An approval is for this tool at this destination, and for no later one under the same name."""
        return hashlib.sha256(json.dumps([self.pk, self.tool, self.destination]).encode()).hexdigest()

    @property
    def exposure(self) -> Exposure:
        return Exposure.PUBLIC if self.for_everyone else Exposure.PRIVATE

    def secret_values(self) -> dict[str, str]:
        return dict(json.loads(decrypt(self.secrets) or "{}"))

    def arguments_for(self, question: str) -> dict[str, Any]:
        """Keywords hold no quote or colon, so they cannot break out of a template in a query language."""
        words = re.findall(r"\w+(?:[.-]\w+)*", re.sub(r"['’]\w+", "", question).lower())
        values = {"question": question, "keywords": " ".join(word for word in words if word not in STOP_WORDS)}
        query = QUERY_SLOT.sub(lambda match: values[match[1]], self.query_template)
        return {self.query_argument: query, **self.fixed_arguments}
