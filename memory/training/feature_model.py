"""Fit a `memory.neural.feature_model.FeatureModel` with scikit-learn, and write its file."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression

DECIMALS = 3

Layer = tuple[Any, Any]


def layers_of(estimator: Any) -> list[Layer]:
    if isinstance(estimator, LogisticRegression):
        return [(estimator.coef_.T, estimator.intercept_)]
    return list(zip(estimator.coefs_, estimator.intercepts_, strict=True))


def averaged(models: Sequence[list[Layer]]) -> list[Layer]:
    """One wide model whose log odds are the mean of these models', which each have one hidden layer."""
    (hidden, hidden_biases), (last, last_biases) = (zip(*layer, strict=True) for layer in zip(*models, strict=True))
    return [
        (np.hstack(hidden), np.concatenate(hidden_biases)),
        (np.vstack(last) / len(models), np.mean(last_biases, axis=0)),
    ]


def fit(
    estimators: Sequence[Any],
    columns: Mapping[str, ArrayLike],
    labels: ArrayLike,
    path: Path,
    weights: ArrayLike | None = None,
) -> None:
    """`estimators` is one `LogisticRegression`, or `MLPClassifier`s that differ only in their seeds."""
    table = np.array(list(columns.values()), float).T
    models = [layers_of(each.fit(table, labels, sample_weight=weights)) for each in estimators]
    layers = [
        {"weights": matrix.round(DECIMALS).tolist(), "bias": bias.round(DECIMALS).tolist()}
        for matrix, bias in (averaged(models) if models[1:] else models[0])
    ]
    path.write_text(json.dumps({"features": list(columns), "layers": layers}) + "\n")
