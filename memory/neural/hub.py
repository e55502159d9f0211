"""Find a public model's files: in a folder, in the cache, or on the Hugging Face hub."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

from memory.errors import ModelUnavailable
from memory.terminal import notice

# The commit of each model that Lore ships with. An adapter fits only the weights that it was trained on, and a
# publisher can change a branch. A model that an operator names instead comes from its main branch.
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/ms-marco-MiniLM-L12-v2": "7b0235231ca2674cb8ca8f022859a6eba2b1c968",
}
SECONDS_BETWEEN_TRIES = 300
failures: dict[str, tuple[float, str]] = {}


def local_folder(model: str, files: Sequence[str]) -> Path | None:
    places = [settings.LORE_MODELS_DIR, settings.LORE_CACHE / "models"]
    folders = [Path(model).expanduser(), *(Path(place, model) for place in places if place)]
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
