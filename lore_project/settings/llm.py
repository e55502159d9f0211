"""Language models, the remote embedder and vision. Each is inert until set."""

from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import Field

from lore_project.config import Section, WebUrl, load
from memory.errors import InvalidInput


class Models(Section):
    model_provider: Literal["none", "openai", "openai_compat", "anthropic", "fake"] = "none"
    model: str = ""
    openai_base_url: WebUrl = "https://api.openai.com/v1"
    openai_api_key: str = Field(default="", repr=False)
    anthropic_base_url: WebUrl = "https://api.anthropic.com"
    anthropic_api_key: str = Field(default="", repr=False)
    fake_script: Path | None = None
    model_reads_private: bool = False
    model_input_price: Decimal = Field(default=Decimal(0), ge=0, le=10_000)
    model_output_price: Decimal = Field(default=Decimal(0), ge=0, le=10_000)
    model_context: int = Field(default=0, ge=0, le=100_000_000)
    model_timeout: float = Field(default=120, gt=0, le=3600)
    run_tokens: int = Field(default=100_000, ge=0)
    run_dollars: Decimal = Field(default=Decimal(2), ge=0)
    workspace_daily_tokens: int = Field(default=2_000_000, ge=0)
    workspace_daily_dollars: Decimal = Field(default=Decimal(10), ge=0)

    embeddings_base_url: WebUrl = ""
    embeddings_api_key: str = Field(default="", repr=False)
    embeddings_model: str = ""
    embeddings_read_private: bool = False

    vision_base_url: WebUrl = ""
    vision_api_key: str = Field(default="", repr=False)
    vision_model: str = ""
    vision_reads_private: bool = False


LORE_MODELS = load(Models)
LORE_MODEL_CAPTURE = "research.capture.backlog"
LORE_PICTURE_READER = "integrations.llm.vision.read_picture" if LORE_MODELS.vision_base_url else ""

for _is_on, _name, _setting in (
    (LORE_MODELS.model_provider in ("openai", "openai_compat", "anthropic"), LORE_MODELS.model, "LORE_MODEL"),
    (LORE_MODELS.embeddings_base_url, LORE_MODELS.embeddings_model, "LORE_EMBEDDINGS_MODEL"),
    (LORE_MODELS.vision_base_url, LORE_MODELS.vision_model, "LORE_VISION_MODEL"),
):
    if _is_on and not _name:
        raise InvalidInput(f"{_setting}: name the model that the endpoint is to use. See .env.example.")
