"""Simple linear regression and correlation screening."""

from typing import NamedTuple

import numpy as np

from reference.data import Array, Data


class Line(NamedTuple):
    """The coefficients of a fitted line: scalars, or one value for each replication."""

    intercept: Array
    slope: Array


def fit_line(data: Data) -> Line:
    """Fit a least-squares line to one data set, or to each replication of a batch."""
    if len(data) < 2:
        raise ValueError(f"data must have at least 2 rows, got {len(data)}")
    x_mean = data.x.sum(axis=-1) / len(data)
    x = data.x - x_mean[..., None]
    slope = np.vecdot(x, data.y) / np.vecdot(x, x)
    return Line(data.y.sum(axis=-1) / len(data) - slope * x_mean, slope)


def most_correlated(data: Data, count: int) -> Array:
    """Return the sorted indices of the `count` columns most correlated with y, ignoring sign."""
    data.require_single("most_correlated")
    if not 0 < count <= data.x.shape[1]:
        raise ValueError(f"count must be from 1 to {data.x.shape[1]}, got {count}")
    x = data.x - data.x.mean(axis=0)
    scores = ((data.y - data.y.mean()) @ x) ** 2 / np.einsum("ij,ij->j", x, x)
    return np.sort(np.argpartition(-scores, count - 1)[:count])
