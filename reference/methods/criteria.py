"""Model selection criteria, which adjust the training error for the model's size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reference.data import Array, Data


class Criteria(NamedTuple):
    """Model selection criteria, each an array with one value for each model."""

    adjusted_r2: Array
    cp: Array
    aic: Array
    bic: Array


def information_criteria(data: Data, training_mse: Array, predictors: Sequence[int]) -> Criteria:
    """Compute the criteria of least-squares models that have an intercept.

    Cp is (RSS + 2 d σ²) / n, with σ² estimated from the largest model. AIC and BIC match R's `AIC`
    and `BIC`, which count σ as a parameter.

    Args:
        data: The training set.
        training_mse: Each model's training MSE.
        predictors: Each model's number of predictors, d.
    """
    data.require_single("information_criteria")
    n, d = len(data), np.array(predictors)
    if d.max() > n - 2:
        raise ValueError(f"predictors must be <= {n - 2} for {n} rows, got {d.max()}")
    variances = training_mse * n / (n - d - 1)
    deviance = n * (np.log(2 * np.pi * training_mse) + 1)
    return Criteria(
        adjusted_r2=1 - variances / data.y.var(ddof=1),
        cp=training_mse + 2 * d * variances[d.argmax()] / n,
        aic=deviance + 2 * (d + 2),
        bic=deviance + np.log(n) * (d + 2),
    )
