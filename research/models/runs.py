import uuid
from typing import Any, Self

from django.db import models
from django.utils import timezone

from integrations.mcp.models import Integration
from memory.access import NOTHING, Actor, readable_scopes
from memory.models import Fact, Message, Person, Role
from memory.models.scoped import Scoped
from research.models.agents import Agent, Team
from research.models.glossary import GlossaryEntry


class Route(models.TextChoices):
    SIMPLE = "simple"
    RESEARCH = "research"
    COMPLEX = "complex"
    HIGH_CONSEQUENCE = "high_consequence"


class RunQuerySet(models.QuerySet["Run"]):
    def visible_to(self, actor: Actor) -> Self:
        """A run is hidden as soon as any of its evidence is: when the reader leaves a channel, or it is forgotten."""
        asked_by_nobody = models.Q(channel=None, private_to=None)  # on the host's command line
        runs = self.filter(readable_scopes(actor)).exclude(
            NOTHING if actor.has_role(Role.OPERATOR) else asked_by_nobody
        )
        evidence: list[tuple[type[models.Model], str, models.QuerySet[Any]]] = [
            (Run.messages.through, "message", Message.objects.visible_to(actor)),
            (Run.facts.through, "fact", Fact.objects.visible_to(actor)),
            (Run.terms.through, "glossaryentry", GlossaryEntry.objects.within_reach_of(actor)),
            (Run.integrations.through, "integration", Integration.objects.visible_to(actor)),
        ]
        for links, column, visible in evidence:
            own = links._default_manager.filter(run=models.OuterRef("pk"))
            runs = runs.exclude(models.Exists(own.exclude(models.Exists(visible.filter(pk=models.OuterRef(column))))))
        return runs


class Run(Scoped):
    """One question, and how it was answered. Whoever could read the question may read the run."""

    class Outcome(models.TextChoices):
        ANSWERED = "answered"
        DISPUTED = "disputed"
        UNKNOWN = "unknown"
        STOPPED = "stopped"
        FAILED = "failed"

    class Stage(models.TextChoices):
        """Where the simple route found its evidence, or that it wrote a summary. It is stored in `rung`."""

        CONTEXT = "context"
        HISTORY = "history"
        RETRIEVAL = "retrieval"
        SUMMARY = "summary"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    asker = models.ForeignKey(Person, models.CASCADE, null=True, related_name="runs")
    door = models.TextField()
    conversation = models.TextField(blank=True, help_text="Questions that share this follow on from each other.")
    asked_in = models.TextField(blank=True, help_text="The Slack message that asked, as CHANNEL_ID/ts.")
    question = models.TextField()
    follows = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", help_text="Whose subject it took.")
    as_of = models.DateField(null=True)
    asked_at = models.DateTimeField(default=timezone.now)

    kind = models.TextField(choices=Route, default=Route.SIMPLE, help_text="The route that its wording calls for.")
    route = models.TextField(choices=Route, default=Route.SIMPLE, help_text="The route that it took.")
    composition = models.TextField(blank=True, help_text="The route or agents, with their models and prompt versions.")
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="runs", help_text="That answered alone.")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="runs")
    rung = models.TextField(choices=Stage, blank=True)
    steps = models.JSONField(default=list)
    outcome = models.TextField(choices=Outcome)
    answer = models.JSONField(default=dict, help_text="As `ask --json` gives it, less anything from a live search.")
    messages = models.ManyToManyField(Message, related_name="runs")
    facts = models.ManyToManyField(Fact, related_name="runs")
    terms = models.ManyToManyField(GlossaryEntry, related_name="runs")
    integrations = models.ManyToManyField(Integration, related_name="+")

    ms = models.FloatField(default=0)
    model = models.TextField(blank=True)
    tokens = models.PositiveIntegerField(default=0)
    cost = models.DecimalField(max_digits=12, decimal_places=6, default=0, help_text="In US dollars.")

    objects = RunQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "-asked_at"], name="run_by_time"),
            models.Index(fields=["conversation"], condition=~models.Q(conversation=""), name="run_conversation"),
            models.Index(fields=["asked_in"], condition=~models.Q(asked_in=""), name="run_asked_in"),
        ]

    def __str__(self) -> str:
        return self.question
