"""What the harness noticed, and the changes that it proposes."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from harness.models.suites import Evaluation
from harness.statistics import Difference
from memory.models import Person, Workspace
from research.models.agents import OperatedQuerySet


class Finding(models.Model):
    """A reason to look for a better set-up, and how the search went."""

    class Cause(models.TextChoices):
        DROP = "drop", "Scores dropped"
        RIVAL = "rival", "Another set-up does better"
        REQUEST = "request", "Asked for"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    cause = models.TextField(choices=Cause)
    evidence = models.TextField(blank=True)
    setup = models.JSONField(help_text="The base of its search, and of its proposal.")
    changes = models.JSONField(help_text="The candidates, each as [key, value].")
    choosing_ids = ArrayField(models.BigIntegerField(), help_text="The cases that choose among the candidates.")
    held_out_ids = ArrayField(models.BigIntegerField(), help_text="The cases that test the chosen one.")
    noticed_at = models.DateTimeField(default=timezone.now)
    conclusion = models.TextField(blank=True, help_text="Empty while the search goes on.")

    objects = OperatedQuerySet["Finding"].as_manager()

    def __str__(self) -> str:
        return self.get_cause_display()

    @property
    def replays(self) -> int:
        """How many cases its search has replayed so far."""
        return sum(self.evaluations.values_list("done", flat=True))


class Proposal(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"
        ROLLED_BACK = "rolled_back"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    finding = models.OneToOneField(Finding, models.CASCADE, related_name="proposal")
    key = models.TextField(help_text="What it changes, as a key of the set-up.")
    value = models.JSONField(null=True)
    undoes = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    before = models.ForeignKey(Evaluation, models.CASCADE, related_name="+")
    after = models.ForeignKey(Evaluation, models.CASCADE, related_name="+")
    replay = models.JSONField(help_text="A `harness.statistics.Difference`, of the held-out cases.")

    status = models.TextField(choices=Status, default=Status.OPEN)
    decided_by = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)

    objects = OperatedQuerySet["Proposal"].as_manager()

    def __str__(self) -> str:
        return f"proposal {self.pk}"

    @property
    def difference(self) -> Difference:
        return Difference(**self.replay)

    @property
    def old_value(self) -> object:
        return self.finding.setup[self.key]
