"""Error metrics, and summaries of replications."""

import numpy as np

from reference.data import Array


def mse(observed: Array, predicted: Array | float) -> Array:
    """Return the mean squared error along the last axis."""
    errors = np.asarray(observed - predicted)
    return np.asarray(np.vecdot(errors, errors) / errors.shape[-1])


def mae(observed: Array, predicted: Array | float) -> Array:
    """Return the mean absolute error along the last axis."""
    return np.asarray(np.mean(np.abs(observed - predicted), axis=-1))


def count_wins(errors: Array) -> Array:
    """Count the rows whose minimum is in each column. As in `which.min`, the first tie wins."""
    return np.bincount(errors.argmin(axis=1), minlength=errors.shape[1])
