"""Fit the few linear weights, with scikit-learn."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

DECIMALS = 2


def logistic_weights(examples: Sequence[Mapping[str, float]], labels: Sequence[bool]) -> dict[str, float]:
    """There is no intercept, unless the examples have a constant among their features."""
    names = list(examples[0])
    table = np.array([[each[name] for name in names] for each in examples], float)
    model = LogisticRegression(fit_intercept=False, max_iter=1000).fit(table, labels)
    return dict(zip(names, model.coef_[0].round(DECIMALS).tolist(), strict=True))
