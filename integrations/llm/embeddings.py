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
MOST_CHARACTERS = 2000
LARGEST_VECTOR = 16_000
SECONDS_AT_REST = 30


class RemoteEmbedder:
    def __init__(self, base_url: str, api_key: str, model: str, reads_private: bool) -> None:
        from integrations.llm.providers.openai_client import client_for

        self.client, self.model = client_for(base_url, api_key, settings.LORE_MODELS.model_timeout), model
        self.clearance = Exposure.PRIVATE if reads_private else Exposure.PUBLIC
        # The clearance is part of the name, so that raising it embeds what was held back.
        self.name = f"remote:{model}:{self.clearance.name.lower()}"
        self.rests_until, self.failure = 0.0, ""

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        if time.monotonic() < self.rests_until:
            raise ModelUnavailable(self.failure)
        given = [mask(text[: 2 * MOST_CHARACTERS])[:MOST_CHARACTERS].strip() or "-" for text in texts]
        try:
            return [vector for batch in batched(given, TEXTS_IN_A_REQUEST) for vector in self.fitted(batch)]
        except ModelFailed as error:
            self.failure = str(error).replace("The language model", "The embedding endpoint")
            self.rests_until = time.monotonic() + (error.retry_after or SECONDS_AT_REST)
            raise ModelUnavailable(self.failure) from None

    def fitted(self, texts: Sequence[str]) -> list[Floats]:
        """A refused batch is split until the text at fault stands alone, and that text is halved until it is taken."""
        try:
            return self.request(texts)
        except Refused:
            if len(texts) > 1:
                return self.fitted(texts[: len(texts) // 2]) + self.fitted(texts[len(texts) // 2 :])
            if len(texts[0]) == 1:
                raise
            return self.fitted([texts[0][: len(texts[0]) // 2].strip()])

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
