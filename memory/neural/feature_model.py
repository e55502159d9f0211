"""A small fitted model over named features. `memory.training.feature_model` fits one and writes its file."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


class FeatureModel:
    """Logistic regression, with or without hidden layers before it."""

    def __init__(self, path: Path) -> None:
        stored = json.loads(path.read_text())
        self.features: list[str] = stored["features"]
        self.layers = [(np.array(layer["weights"]), np.array(layer["bias"])) for layer in stored["layers"]]

    def log_odds(self, columns: Mapping[str, ArrayLike]) -> NDArray[np.float64]:
        """`columns` holds each feature's values, one for each example."""
        if mismatched := columns.keys() ^ set(self.features):
            raise KeyError(f"The model and the code disagree on these features: {', '.join(sorted(mismatched))}")
        values = np.array([columns[name] for name in self.features], float).T
        for weights, bias in self.layers[:-1]:
            values = np.maximum(values @ weights + bias, 0)
        weights, bias = self.layers[-1]
        return np.ravel(values @ weights + bias)
