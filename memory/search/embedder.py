"""Turn texts into the vectors that search compares."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np
from django.conf import settings
from django.utils.module_loading import import_string
from tokenizers import Tokenizer, Truncation

from memory.models.exposure import Exposure
from memory.neural.checkpoint import Floats
from memory.neural.hub import model_folder
from memory.neural.runtime import on_all_cores, open_session

FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
MAX_TOKENS = 192
MAX_CHARACTERS = 8 * MAX_TOKENS


class Embedder(Protocol):
    name: str
    """Stored with each vector. Vectors of two names are never compared."""
    clearance: Exposure
    """The most closely held text that it may read. The rest is searched by keyword."""

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        """Unit vectors. Raises `ModelUnavailable`."""


class LocalEmbedder:
    clearance = Exposure.SLACK_ONLY

    def __init__(self, model: str) -> None:
        folder = model_folder(model, FILES)
        tokenizer = Tokenizer.from_file(str(folder / FILES[0]))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self.name, self.tokenizer, self.session = model, tokenizer.compile(), open_session(folder / FILES[1])
        self.inputs = {each.name for each in self.session.get_inputs()}

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        return on_all_cores(self.embed_one, texts)

    def tokens_of(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text).ids)

    def embed_one(self, text: str) -> Floats:
        # One at a time: an int8 vector would otherwise depend on the rest of its batch.
        ids = np.array([self.tokenizer.encode(text[:MAX_CHARACTERS]).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: Floats = self.session.run(None, {name: feed[name] for name in self.inputs})[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


@cache
def local_embedder(model: str) -> LocalEmbedder:
    return LocalEmbedder(model)


def configured_local_embedder() -> Embedder:
    return local_embedder(settings.LORE_EMBEDDING_MODEL)


def current_embedder() -> Embedder:
    """The embedder that settings wire up. Raises `ModelUnavailable`."""
    embedder: Embedder = import_string(settings.LORE_EMBEDDER)()
    return embedder
