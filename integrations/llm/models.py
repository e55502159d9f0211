from decimal import Decimal
from urllib.parse import urlsplit

from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone

from integrations.secrets import SecretField
from memory.models import Person, Workspace
from memory.models.exposure import Exposure


def price_field(what: str) -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(
        max_digits=9,
        decimal_places=4,
        default=0,
        validators=[MinValueValidator(0)],
        help_text=f"US dollars for a million {what} tokens.",
    )


class Endpoint(models.Model):
    """Where a language model is reached. The one that settings describe is an unsaved row."""

    class Provider(models.TextChoices):
        OPENAI_COMPAT = "openai_compat", "OpenAI-compatible"
        OPENAI = "openai", "OpenAI (Responses API)"
        ANTHROPIC = "anthropic", "Anthropic"
        FAKE = "fake", "Fake (scripted)"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.SlugField(max_length=60)
    provider = models.CharField(max_length=20, choices=Provider, default=Provider.OPENAI_COMPAT)
    base_url = models.CharField("base URL", max_length=300, blank=True, help_text="Such as http://localhost:11434/v1.")
    api_key = SecretField("API key", blank=True)
    model = models.CharField(max_length=200)
    reads_private = models.BooleanField(
        default=False, help_text="Whether private text and questions may be sent to it."
    )
    is_default = models.BooleanField("default", default=False, help_text="Use it for answers and second opinions.")
    context_tokens = models.PositiveIntegerField(
        "context",
        default=0,
        db_default=0,
        blank=True,
        help_text="How many tokens its server holds at once. With 0, Lore finds out when a prompt does not fit.",
    )
    input_price = price_field("input")
    output_price = price_field("output")

    class Meta:
        verbose_name = "model endpoint"
        constraints = [
            models.UniqueConstraint(fields=["workspace", "name"], name="one_endpoint_per_name"),
            models.UniqueConstraint(
                fields=["workspace"], condition=models.Q(is_default=True), name="one_default_endpoint"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def label(self) -> str:
        return "fake (scripted)" if self.provider == self.Provider.FAKE else self.model

    @property
    def speaks_responses(self) -> bool:
        """At OpenAI's and Azure's own addresses, "OpenAI-compatible" means the Responses API too."""
        if self.provider != self.Provider.OPENAI_COMPAT:
            return self.provider == self.Provider.OPENAI
        address = urlsplit(self.base_url.rstrip("/"))
        host = address.hostname or ""
        return host.endswith(".openai.com") or (host.endswith(".azure.com") and address.path.endswith("/openai/v1"))

    @property
    def clearance(self) -> Exposure:
        return Exposure.PRIVATE if self.reads_private else Exposure.PUBLIC

    def may_read(self, exposure: Exposure) -> bool:
        return exposure <= self.clearance


class Call(models.Model):
    """One request to a model. It holds no text. Budgets and the breaker read these, so all processes share them."""

    class Outcome(models.TextChoices):
        ANSWERED = "answered"
        NONSENSE = "nonsense"
        TOO_LONG = "too_long"
        FAILED = "failed"
        TIMED_OUT = "timed_out"

    FAILURES = (Outcome.FAILED, Outcome.TIMED_OUT)

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    person = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+", help_text="Whose share it spent.")
    endpoint = models.TextField()
    model = models.TextField()
    purpose = models.TextField()
    at = models.DateTimeField(default=timezone.now)
    ms = models.FloatField()
    outcome = models.TextField(choices=Outcome)
    error = models.TextField(blank=True)
    retry_at = models.DateTimeField(null=True, help_text="What the endpoint's Retry-After asked for.")
    context_tokens = models.PositiveIntegerField(null=True, help_text="The context that it showed its server to have.")
    reply_tokens = models.PositiveIntegerField(null=True, help_text="The longest reply that its server said it allows.")
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost = models.DecimalField(max_digits=14, decimal_places=6, default=0, help_text="In US dollars.")

    class Meta:
        verbose_name = "model call"
        indexes = [models.Index(fields=["workspace", "-at"], name="call_by_time")]

    def __str__(self) -> str:
        return f"{self.purpose} by {self.model}"
