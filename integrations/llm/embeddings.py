"""A remote embedder, in the OpenAI format."""

import time
from collections.abc import Sequence
from functools import cache
from itertools import batched

import numpy as np
from django.conf import settings

from integrations.llm.wire import ModelFailed, Refused
from memory.armor import mask
from memory.errors import ModelUnavailable
from memory.models.exposure import Exposure
from memory.neural.checkpoint import Floats
from memory.search.embedder import Embedder, configured_local_embedder

TEXTS_IN_A_REQUEST = 64
MAX_CHARACTERS = 2000
LARGEST_VECTOR = 16_000
COOLDOWN_SECONDS = 30


class RemoteEmbedder:
    def __init__(self, base_url: str, api_key: str, model: str, reads_private: bool) -> None:
        from integrations.llm.providers.openai_client import client_for

        self.client = client_for(base_url, api_key, settings.LORE_MODELS.model_timeout)
        self.model = model
        self.clearance = Exposure.PRIVATE if reads_private else Exposure.PUBLIC
        # The clearance is part of the name, so that raising it embeds what was held back.
        self.name = f"remote:{model}:{self.clearance.name.lower()}"
        self.cooldown_ends, self.failure = 0.0, ""

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        if time.monotonic() < self.cooldown_ends:
            raise ModelUnavailable(self.failure)
        given = [mask(text[: 2 * MAX_CHARACTERS])[:MAX_CHARACTERS].strip() or "-" for text in texts]
        try:
            return [vector for batch in batched(given, TEXTS_IN_A_REQUEST) for vector in self.embed_batch(batch)]
        except ModelFailed as error:
            self.failure = str(error).replace("The language model", "The embedding endpoint")
            self.cooldown_ends = time.monotonic() + (error.retry_after or COOLDOWN_SECONDS)
            raise ModelUnavailable(self.failure) from None

    def embed_batch(self, texts: Sequence[str]) -> list[Floats]:
        """If a batch is refused, split it to find the text at fault, then halve that text until it is accepted."""
        try:
            return self.request(texts)
        except Refused:
            if len(texts) > 1:
                return self.embed_batch(texts[: len(texts) // 2]) + self.embed_batch(texts[len(texts) // 2 :])
            if len(texts[0]) == 1:
                raise
            return self.embed_batch([texts[0][: len(texts[0]) // 2].strip()])

    def request(self, texts: Sequence[str]) -> list[Floats]:
        from integrations.llm.providers.openai_client import failures_named

        try:
            with failures_named():
                reply = self.client.embeddings.create(model=self.model, input=list(texts), encoding_format="float")
            vectors = np.array([each.embedding for each in sorted(reply.data, key=lambda each: each.index)], np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            is_usable = len(vectors) == len(texts) and vectors.shape[1] <= LARGEST_VECTOR
        except (AttributeError, TypeError, ValueError):
            is_usable = False
        if not is_usable or not (np.isfinite(lengths) & (lengths > 0)).all():
            raise ModelFailed("sent something other than one vector for each text")
        return list(vectors / lengths)


remote_embedder = cache(RemoteEmbedder)


def configured_embedder() -> Embedder:
    config = settings.LORE_MODELS
    if not config.embeddings_base_url:
        return configured_local_embedder()
    return remote_embedder(
        config.embeddings_base_url, config.embeddings_api_key, config.embeddings_model, config.embeddings_read_private
    )
