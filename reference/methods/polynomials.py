"""Polynomial least squares, for one data set or vectorized over a batch of replications."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from reference.data import Array, Data
from reference.methods.orthogonal_basis import dot_rows, get_basis, is_broadcast

_MAX_VALUES_PER_CHUNK = 30_000  # Batches are split into chunks that fit the CPU cache.
_MAX_SINGLE_PASS_DEGREE = 4  # Above this, a basis may be measurably non-orthogonal.


def polynomial(x: Array | float, coefficients: Sequence[float]) -> Array:
    """Evaluate c₀ + c₁x + c₂x² + … at `x`, by Horner's method."""
    if len(coefficients) == 1:
        return np.full(np.shape(x), float(coefficients[0]))
    total = np.asarray(np.multiply(x, coefficients[-1], dtype=float))
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= x
    total += coefficients[0]
    return total


class PolynomialFit:
    """The least-squares polynomial fits of every degree from 0 to `degree`.

    The basis is orthogonal on the data, so high degrees stay accurate, and each degree adds one
    term to the previous fit with no linear system to solve.

    Attributes:
        basis: The orthogonal polynomials.
        weights: Their coefficients, indexed by degree first.
    """

    def __init__(self, data: Data, degree: int) -> None:
        if not 0 <= degree < len(data):
            raise ValueError(
                f"degree must be from 0 to {len(data) - 1} for {len(data)} rows, got {degree}"
            )
        self._y = np.asarray(data.y, dtype=float)
        self.basis = get_basis(data.x, degree)
        self.weights = self.basis.project(self._y)
        if degree > _MAX_SINGLE_PASS_DEGREE:  # One step of iterative refinement.
            self.weights += self.basis.project(self._y - self.basis.combine(self.weights))

    @cached_property
    def residuals(self) -> Array:
        """The residuals of the highest degree."""
        return np.asarray(self._y - self.basis.combine(self.weights))

    def predictions(self, x: Array) -> list[Array]:
        """Return the predictions at `x` of each degree, from degree 0."""
        terms = self.basis.evaluate(np.atleast_1d(x))
        weights = self.weights
        # The degree stays the first axis, and the other axes broadcast from the last.
        while weights.ndim < terms.ndim:
            weights = weights[:, None]
        while terms.ndim < weights.ndim:
            terms = terms[:, None]
        fits = list(weights * terms)
        for previous, fit in pairwise(fits):
            fit += previous
        return fits

    def compute_training_mse(self) -> Array:
        """Return each degree's training MSE, with the degrees on the last axis.

        The terms are orthogonal, so each one reduces the residual sum of squares independently.
        """
        reductions = [
            weight**2 * norm for weight, norm in zip(self.weights, self.basis.norms, strict=True)
        ]
        residual_sum = dot_rows(self.residuals, self.residuals)
        sums = np.array([*reductions[1:], residual_sum])[::-1].cumsum(axis=0)
        by_degree = sums[::-1].reshape(len(sums), *self.residuals.shape[:-1])
        return np.asarray(np.moveaxis(by_degree, 0, -1) / self.residuals.shape[-1])

    def predict(self, x: Array) -> Array:
        """Return the predictions at `x` of the highest degree."""
        return self.predictions(x)[-1]


def fit_polynomial(data: Data, degree: int) -> PolynomialFit:
    """Fit every degree up to `degree` to `data`, which caches the fit.

    Raises:
        ValueError: If `degree` is negative, or not less than the number of rows.
    """
    if (PolynomialFit, degree) not in data.cache:
        data.cache[PolynomialFit, degree] = PolynomialFit(data, degree)
    fit: PolynomialFit = data.cache[PolynomialFit, degree]
    return fit


def polynomial_mse(train: Data, test: Data, degrees: Sequence[int]) -> Array:
    """Return the MSE on `test` of each degree fitted to `train`, with degrees on the last axis.

    `train` may be a batch. `test` is then one data set, or a batch with one for each replication.
    """
    if min(degrees) < 0:
        raise ValueError(f"each degree must be >= 0, got {degrees}")
    max_degree = max(degrees)
    if test is train:
        return fit_polynomial(train, max_degree).compute_training_mse()[..., degrees]
    if test.y.ndim == 1 and is_broadcast(train.x) and is_broadcast(train.y):
        return np.tile(polynomial_mse(train[0], test, degrees), (len(train.y), 1))
    is_paired = test.y.ndim == 2
    row_count = max(len(train), len(test)) if is_paired else len(train)
    chunk_size = max(1, _MAX_VALUES_PER_CHUNK // row_count)
    if train.y.ndim == 2 and len(train.y) > chunk_size:
        chunks = [slice(start, start + chunk_size) for start in range(0, len(train.y), chunk_size)]
        chunk_mses = [
            polynomial_mse(train[chunk], test[chunk] if is_paired else test, degrees)
            for chunk in chunks
        ]
        return np.concatenate(chunk_mses)
    x, y, weights, min_mse = test.x, test.y, None, 0.0
    if test.y.ndim == 1 and len(test) > 20 * (max_degree + 1):
        x, y, weights, min_mse = _compress_test_set(test, max_degree)
    # A batch's fit is too large to keep for as long as its data.
    create_fit = PolynomialFit if train.y.ndim == 2 else fit_polynomial
    predictions = create_fit(train, max_degree).predictions(x)
    errors = y - np.array([predictions[degree] for degree in degrees])
    if weights is None:
        mses = np.vecdot(errors, errors) / len(test)
    else:
        mses = errors**2 @ weights + min_mse
    return np.ascontiguousarray(mses.T)


def _compress_test_set(test: Data, degree: int) -> tuple[Array, Array, Array | None, float]:
    """Reduce `test` to `degree` + 1 weighted points, by Gauss quadrature.

    A polynomial's MSE equals the MSE of the test set's own best fit, plus the polynomial's mean
    squared distance from that fit. The Gauss quadrature rule of `test.x` gives that distance
    exactly, for any polynomial up to `degree`.

    Returns:
        The nodes, the best fit's values there, the weights and the best fit's MSE; or the full test
            set with no weights, if `test.x` has too few distinct values.
    """
    if (_compress_test_set, degree) not in test.cache:
        with np.errstate(all="ignore"):
            best_fit = PolynomialFit(test, degree)
            quadrature = best_fit.basis.quadrature
        if quadrature is None:
            return test.x, test.y, None, 0.0
        nodes, weights = quadrature
        min_mse = float(best_fit.residuals @ best_fit.residuals) / len(test)
        test.cache[_compress_test_set, degree] = nodes, best_fit.predict(nodes), weights, min_mse
    compressed: tuple[Array, Array, Array, float] = test.cache[_compress_test_set, degree]
    return compressed
