"""Find a public model's files: in a folder, in the cache, or on the Hugging Face hub."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

from memory.errors import ModelUnavailable
from memory.neural.revisions import REVISIONS
from memory.work.progress import notice

SECONDS_BETWEEN_TRIES = 300
failures: dict[str, tuple[float, str]] = {}


def local_folder(model: str, files: Sequence[str]) -> Path | None:
    roots = [settings.LORE_MODELS_DIR, settings.LORE_CACHE / "models"]
    folders = [Path(model).expanduser(), *(Path(root, model) for root in roots if root)]
    return next((folder for folder in folders if all((folder / name).is_file() for name in files)), None)


def model_folder(model: str, files: Sequence[str]) -> Path:
    if folder := local_folder(model, files):
        return folder
    if Path(model).expanduser().is_absolute():
        raise ModelUnavailable(f"The folder {model} must hold {' and '.join(files)}.")
    failed_at, cause = failures.get(model, (None, ""))
    if failed_at is None or time.monotonic() - failed_at > SECONDS_BETWEEN_TRIES:
        try:
            return download(model, files)
        except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
            cause = type(error).__name__
            failures[model] = time.monotonic(), cause
    raise ModelUnavailable(f"The model {model} could not be fetched from Hugging Face ({cause}).")


def download(model: str, files: Sequence[str]) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download  # it reads those variables as it is imported

    notice(f"Fetching the model {model} (once)...")
    folder = Path(settings.LORE_CACHE, "models", model)
    for name in files:
        hf_hub_download(model, name, revision=REVISIONS.get(model), local_dir=folder)
    return folder
