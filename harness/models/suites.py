"""Suites of cases, and the evaluations that replay them."""

from typing import Any, Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from harness.statistics import Estimate, share_of
from memory.access import Actor, Door, readable_scopes
from memory.models import Fact, Message, Person, Workspace
from memory.models.scoped import Scoped
from research.models import Run
from research.models.agents import OperatedQuerySet, operated_by


class Evidenced(models.Model):
    """A row that holds words from these messages and facts. It is hidden with any of them, and erased with any."""

    messages = models.ManyToManyField(Message, related_name="+")
    facts = models.ManyToManyField(Fact, related_name="+")

    class Meta:
        abstract = True

    @classmethod
    def evidence_is_visible(cls, actor: Actor) -> models.Q:
        def hides(links: Any, column: str, visible: models.QuerySet[Any]) -> models.Exists:
            own = links.objects.filter(**{str(cls._meta.model_name): models.OuterRef("pk")})
            return models.Exists(own.exclude(models.Exists(visible.filter(pk=models.OuterRef(column)))))

        return models.Q(
            ~hides(cls.messages.through, "message", Message.objects.visible_to(actor)),
            ~hides(cls.facts.through, "fact", Fact.objects.visible_to(actor)),
        )


class Suite(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.SlugField(max_length=60, allow_unicode=True)
    every_hours = models.PositiveIntegerField(default=24, help_text="With 0 it runs only when someone starts it.")

    objects = OperatedQuerySet["Suite"].as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_suite_per_name")]

    def __str__(self) -> str:
        return self.name


class CaseQuerySet(models.QuerySet["Case"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.filter(operated_by(actor)).readable_by(actor)

    def readable_by(self, actor: Actor) -> Self:
        """With no role asked for, as on the host's command line."""
        return self.filter(readable_scopes(actor), Case.evidence_is_visible(actor))


class Case(Scoped, Evidenced):
    """A question, and what the right answer was for one asker at one time. Its evidence is its expected sources."""

    class Status(models.TextChoices):
        ANSWERED = "answered"
        DISPUTED = "disputed"
        UNKNOWN = "unknown"

    class Origin(models.TextChoices):
        CONFIRMED = "confirmed"
        CORRECTED = "corrected"
        WRITTEN = "written"
        FILE = "file"

    suite = models.ForeignKey(Suite, models.CASCADE, related_name="cases", db_index=False)
    key = models.TextField(help_text="A digest of its question, asker, place and day.")
    origin = models.TextField(choices=Origin)
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+", help_text="Whose question it took.")
    question = models.TextField()
    asker = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+", help_text="Empty for any member.")
    at = models.DateTimeField(help_text="What was said later does not count.")
    status = models.TextField(choices=Status, default=Status.ANSWERED)
    expected = ArrayField(models.TextField(), default=list, help_text="Wordings of the value. Any one will do.")

    objects = CaseQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["suite", "key"], name="one_case_per_key")]

    def __str__(self) -> str:
        return self.question

    @property
    def sources(self) -> list[Message | Fact]:
        return [*self.messages.all(), *self.facts.all()]

    @property
    def actor(self) -> Actor:
        return Actor(self.workspace, self.asker, Door.SYSTEM, self.channel)


class Evaluation(models.Model):
    """One replay of some cases under one set-up. Its totals outlast its results."""

    class Purpose(models.TextChoices):
        HISTORY = "history", "Lore as it was set up"
        TRIAL = "trial", "Another set-up"
        SEARCH = "search", "Part of a search for a proposal"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    suite = models.ForeignKey(Suite, models.CASCADE, null=True, related_name="evaluations")
    finding = models.ForeignKey("harness.Finding", models.CASCADE, null=True, related_name="evaluations")
    purpose = models.TextField(choices=Purpose)
    label = models.TextField()
    setup = models.JSONField(help_text="See `harness.setups`.")
    baseline = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+", help_text="To compare it with.")
    case_ids = ArrayField(models.BigIntegerField())
    done = models.PositiveIntegerField(default=0, help_text="How many of `case_ids` have had their turn.")

    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    passed = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    wrong = models.PositiveIntegerField(default=0, help_text="The failures that gave an answer.")
    ms = models.FloatField(default=0)
    tokens = models.PositiveBigIntegerField(default=0)
    cost = models.FloatField(default=0, help_text="In US dollars.")

    objects = OperatedQuerySet["Evaluation"].as_manager()

    def __str__(self) -> str:
        return self.label

    @property
    def cases(self) -> int:
        return len(self.case_ids)

    @property
    def counted(self) -> int:
        return self.passed + self.failed

    @property
    def skipped(self) -> int:
        return self.done - self.counted

    @property
    def score(self) -> Estimate | None:
        return share_of(self.passed, self.counted) if self.counted else None

    @property
    def ms_each(self) -> float:
        return self.ms / max(self.counted, 1)

    @property
    def cost_each(self) -> float:
        return self.cost / max(self.counted, 1)

    def outcomes(self) -> dict[int, bool]:
        counted = self.results.exclude(outcome=Result.Outcome.SKIPPED).values_list("case", "outcome")
        return {case: outcome == Result.Outcome.PASSED for case, outcome in counted}


class ResultQuerySet(models.QuerySet["Result"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.filter(operated_by(actor)).readable_by(actor)

    def readable_by(self, actor: Actor) -> Self:
        cases = Case.objects.readable_by(actor)
        return self.filter(readable_scopes(actor), Result.evidence_is_visible(actor), case__in=cases)


class Result(Scoped, Evidenced):
    class Outcome(models.TextChoices):
        PASSED = "passed"
        FAILED = "failed"
        SKIPPED = "skipped"

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="results", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="results")
    outcome = models.TextField(choices=Outcome)
    reason = models.TextField(blank=True)
    answer = models.JSONField(default=dict, help_text="Its `status`, `headline`, `citations` and `notices`.")
    composition = models.TextField(blank=True)

    objects = ResultQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "case"], name="one_result_per_case")]

    def __str__(self) -> str:
        return self.outcome
