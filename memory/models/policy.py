"""What a workspace may choose for itself. Until it does, the server's settings hold."""

from typing import Any, Self

from django.conf import settings
from pydantic import BaseModel, ConfigDict, Field

FEATURES = ("research", "language_models", "slack_files", "unprompted_posts", "ai_tools")
# These spend money or hold a workspace to its share of the server, so they take a superuser.
PLAN = ("questions_per_day", "tokens_per_day", "dollars_per_day")


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    retention_days: int = Field(
        ge=0, le=36_500, title="Retention, in days", description="What is older is erased for good. 0 keeps everything."
    )
    half_life_days: float = Field(
        gt=0, le=36_500, title="Half-life, in days", description="An untouched fact loses half its strength in this."
    )
    fading_below: float = Field(
        ge=0, le=1, title="Fading below", description="A strength from 0 to 1. Lore then asks for a confirmation."
    )
    faded_below: float = Field(
        ge=0, le=1, title="Faded below", description="The fact then leaves lists, and answers say that it is old."
    )

    answer_threshold: float = Field(
        ge=-20,
        le=20,
        title="Answer threshold",
        description='Higher says "I don\'t know" more often, and is wrong less often. Lore is tuned for 0.',
    )
    search_breadth: float = Field(
        ge=0.1, le=4, title="Search breadth", description="2 weighs twice the usual evidence, and takes longer."
    )

    research: bool = Field(title="Research", description="Longer reports and agent teams, for broad questions.")
    language_models: bool = Field(
        title="Language models", description="Wording, second opinions and agents, where a model endpoint is set."
    )
    slack_files: bool = Field(title="Files in Slack", description="Read the documents that people share.")
    unprompted_posts: bool = Field(
        title="Unprompted posts", description="Digests, nudges, conflicts and changes, in Slack."
    )
    ai_tools: bool = Field(title="AI tools and scripts", description="API keys and OAuth apps, over MCP and REST.")

    questions_per_day: int = Field(
        ge=0, le=10**9, title="Questions a day", description="Past it, questions are refused. 0 sets no limit."
    )
    tokens_per_day: int = Field(
        ge=0, le=10**12, title="Model tokens a day", description="Past it, Lore answers without a language model."
    )
    dollars_per_day: float = Field(ge=0, le=10**9, title="Model spend a day", description="In US dollars. Likewise.")

    @classmethod
    def of(cls, choices: dict[str, Any]) -> Self:
        return cls.model_construct(**defaults() | choices)


def defaults() -> dict[str, Any]:
    return {
        "retention_days": settings.LORE_RETENTION_DAYS,
        "half_life_days": settings.LORE_HALF_LIFE_DAYS,
        "fading_below": settings.LORE_FADING_BELOW,
        "faded_below": settings.LORE_FADED_BELOW,
        "answer_threshold": 0.0,
        "search_breadth": 1.0,
        **dict.fromkeys(FEATURES, True),
        "questions_per_day": 0,
        "tokens_per_day": settings.LORE_MODELS.workspace_daily_tokens,
        "dollars_per_day": float(settings.LORE_MODELS.workspace_daily_dollars),
    }
