"""Resampling methods: the validation split, cross-validation and the bootstrap."""

from collections.abc import Callable, Sequence

import numpy as np

from reference.data import Array, Data, Split
from reference.execution.routes import ACTIVE_CHOOSER, DEFAULT_ROUTE, RouteChooser
from reference.methods.polynomials import fit_polynomial
from reference.rng.draws import Draws
from reference.rng.sampling import Holdout, Resample

_ROUNDED = "training-size-rounded"
_WEIGHTED = "folds-weighted-by-size"
_UNWEIGHTED = "folds-weighted-equally"


def split(stream: Draws, data: Data, training_share: float) -> Split:
    """Split `data` at random, with the fraction `training_share` of its rows for training.

    In R the rows that `sample` returns are the training set. In Python the split is that of
    `train_test_split`. Both truncate the number of training rows; where rounding it gives another
    number, that is a route too.
    """
    data.require_single("split")
    exact_count = training_share * len(data)
    row_count = int(exact_count)
    if round(exact_count) != row_count and stream.choose("truncated", _ROUNDED) == _ROUNDED:
        row_count = round(exact_count)
    train_mask = stream.draw(Holdout(len(data), row_count), "the split")
    return Split(data[train_mask], data[~train_mask])


def cross_validate(data: Data, folds: Array, error: Callable[[Data, Data], Array]) -> Array:
    """Return the mean of `error(train, test)` over the folds.

    `folds` holds the fold number of each row of `data`. If the folds differ in size, `cv.glm`
    weights them by it and scikit-learn doesn't. Each language's way is its usual one, and the
    other way is a route.
    """
    data.require_single("cross_validate")
    fold_numbers, fold_sizes = np.unique(folds, return_counts=True)
    test_masks = [folds == fold for fold in fold_numbers]
    errors = [error(data[~mask], data[mask]) for mask in test_masks]
    if fold_sizes.min() < fold_sizes.max() and _choose_fold_weighting() == _UNWEIGHTED:
        return np.asarray(sum(errors) / len(errors))
    total = sum(fold_error * size for fold_error, size in zip(errors, fold_sizes, strict=True))
    return np.asarray(total / len(data))


def _choose_fold_weighting() -> str:
    chooser = ACTIVE_CHOOSER.get(RouteChooser(DEFAULT_ROUTE))
    if chooser.generator == "r":
        return chooser.choose(_WEIGHTED, _UNWEIGHTED)
    return chooser.choose(_UNWEIGHTED, _WEIGHTED)


def polynomial_loocv(data: Data, degrees: Sequence[int]) -> Array:
    """Return each degree's leave-one-out MSE, computed from the leverages of a single fit."""
    if min(degrees) < 0 or max(degrees) > len(data) - 2:
        raise ValueError(f"each degree must be from 0 to {len(data) - 2}, got {degrees}")
    fit = fit_polynomial(data, max(degrees))
    terms, norms = fit.basis.terms, fit.basis.norms
    leverages = np.cumsum([term**2 / norm for term, norm in zip(terms, norms, strict=True)], axis=0)
    fitted = fit.predictions(data.x)
    errors = [((data.y - fitted[degree]) / (1 - leverages[degree])) ** 2 for degree in degrees]
    return np.stack([error.mean(axis=-1) for error in errors], axis=-1)


def bootstrap(stream: Draws, data: Data) -> Data:
    """Draw a bootstrap sample; in a repeated step, a batch, as a loop or `boot::boot` would."""
    data.require_single("bootstrap")
    return data[stream.draw(Resample(len(data), len(data)), "the bootstrap's rows")]
