"""Find hard negatives by words and by meaning, as Lore's search would."""

from collections.abc import Sequence

import torch
from sklearn.feature_extraction.text import TfidfVectorizer

from memory.training import subjects
from memory.training.network import Batch

NEAREST = 16


class Lookalikes:
    def __init__(self) -> None:
        self.embedder = subjects.untrained()

    def nearest(self, texts: Sequence[str], among: Sequence[str]) -> list[list[int]]:
        """For each text, the places of the closest others, closest first."""
        words = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform([*texts, *among])
        with torch.no_grad():
            batch = Batch.of([self.embedder.vocabulary.encode(text) for text in (*texts, *among)])
            vectors = subjects.vectors_of(self.embedder(batch)).cpu()
        by_words = torch.from_numpy((words[: len(texts)] @ words[len(texts) :].T).toarray())
        closeness = vectors[: len(texts)] @ vectors[len(texts) :].T + 0.6 * by_words
        places: list[list[int]] = closeness.argsort(descending=True)[:, :NEAREST].tolist()
        return places
