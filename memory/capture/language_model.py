"""Capture by a language model, which an app above this one carries out. Settings name the module."""

from importlib import import_module
from typing import Protocol, cast

from django.conf import settings

from memory.errors import LoreError
from memory.models import Workspace
from memory.models.exposure import Exposure
from memory.work.progress import Meter


class NotRead(LoreError):
    """The model is down or over budget. The local reader takes over until it can go on."""

    def __init__(self, cause: str, retry_after: float) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class ModelCapture(Protocol):
    def clearance(self, workspace: Workspace | None) -> Exposure | None:
        """The most closely held text that the model may read. None where no model is set."""

    def read(self, workspace: Workspace, meter: Meter) -> None:
        """Capture from every conversation that waits and has paused, then link. Raises `NotRead`."""

    def estimate(self, workspace: Workspace | None, characters: int) -> tuple[int, float]:
        """The tokens and dollars that reading so much text would take."""


def model_capture() -> ModelCapture:
    return cast(ModelCapture, import_module(settings.LORE_MODEL_CAPTURE))
