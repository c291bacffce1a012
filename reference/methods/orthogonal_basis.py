"""Orthogonal polynomials on a data set's x, and the cache through which reruns share them."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from reference.data import Array

# Limits on the number of values in a cached basis.
_MAX_SMALL_BASIS_SIZE = 4_000
_MAX_LARGE_BASIS_SIZE = 120_000
_MAX_CACHED_POINT_COUNT = 1_000
_HASHED_BYTE_COUNT = 256


class Quadrature(NamedTuple):
    """The nodes and weights of a Gauss quadrature rule."""

    nodes: Array
    weights: Array


class OrthogonalBasis:
    """The monic polynomials up to `degree` that are orthogonal on `x`, or on each row of it.

    They follow Forsythe's three-term recurrence. Every attribute is indexed by degree first.

    Attributes:
        terms: The polynomials' values at `x`.
        norms: Their squared norms.
        centres: The recurrence's shifts, for each degree below `degree`.
    """

    def __init__(self, x: Array, degree: int) -> None:
        self._x = x
        self._last_evaluation: tuple[object, Array] | None = None
        self.terms = terms = np.empty((degree + 1, *x.shape))
        terms[0] = 1
        norms: list[Any] = [
            np.full((len(x), 1), float(x.shape[-1])) if x.ndim == 2 else np.float64(len(x))
        ]
        self.centres: list[Array] = []
        self._ratios: list[Array] = []
        for k in range(degree):
            term, next_term = terms[k], terms[k + 1]
            weighted_term = np.multiply(x, term, out=next_term) if k else x
            self.centres.append(dot_rows(weighted_term, term) / norms[k])
            self._ratios.append(norms[k] / norms[k - 1])
            self._fill_next_term(terms, k, x)
            norms.append(dot_rows(next_term, next_term))
        self.norms = np.array(norms)

    def evaluate(self, x: Array) -> Array:
        """Return the polynomials' values at `x`, indexed by degree first, as a read-only array."""
        cache_key = (x.shape, x.dtype, x.tobytes()) if x.size <= _MAX_CACHED_POINT_COUNT else None
        last_evaluation = self._last_evaluation
        if last_evaluation and last_evaluation[0] == cache_key:
            return last_evaluation[1]
        terms = np.empty((len(self.norms), *np.broadcast(x, self.norms[0]).shape))
        terms[0] = 1
        for k in range(len(self.centres)):
            self._fill_next_term(terms, k, x)
        terms.flags.writeable = False
        if cache_key and terms.size <= _MAX_SMALL_BASIS_SIZE:
            self._last_evaluation = cache_key, terms
        return terms

    @cached_property
    def quadrature(self) -> Quadrature | None:
        """The Gauss rule for a mean over a single `x`, or `None` if too few values are distinct."""
        off_diagonal = np.sqrt(self.norms[1:] / self.norms[:-1])
        if not np.all(off_diagonal > 1e-6 * off_diagonal[:1]):
            return None
        last_term = self.terms[-1]
        centres = [*self.centres, (self._x * last_term) @ last_term / self.norms[-1]]
        nodes, vectors = np.linalg.eigh(np.diag(centres) + np.diag(off_diagonal, -1))
        return Quadrature(nodes, vectors[0] ** 2)

    def project(self, y: Array) -> Array:
        """Return each polynomial's least-squares weight; for a batch, as a column."""
        if self.terms.ndim == 3:
            return np.asarray(np.vecdot(self.terms, y)[..., None] / self.norms)
        weights: Array = (y @ self.terms.T / self.norms).T
        return weights if y.ndim == 1 else weights[..., None]

    def combine(self, weights: Array) -> Array:
        """Return the values at the basis's own `x` of the polynomial with `weights`."""
        if self.terms.ndim == 3:
            return np.asarray(np.einsum("kr,kri->ri", weights[..., 0], self.terms))
        return np.asarray((weights if weights.ndim == 1 else weights[..., 0].T) @ self.terms)

    def _fill_next_term(self, terms: Array, k: int, x: Array) -> None:
        next_term = np.subtract(x, self.centres[k], out=terms[k + 1])
        if k:
            next_term *= terms[k]
            next_term -= self._ratios[k] if k == 1 else self._ratios[k] * terms[k - 1]


@dataclass(frozen=True)
class _ArrayKey:
    """An array's content as a cache key. Hashing all of it would cost as much as a basis."""

    shape: tuple[int, ...]
    prefix: bytes
    content: bytes = field(hash=False)


def _build_basis(key: _ArrayKey, degree: int) -> OrthogonalBasis:
    return OrthogonalBasis(np.frombuffer(key.content).reshape(key.shape), degree)


_get_small_basis = lru_cache(maxsize=128)(_build_basis)
_get_large_basis = lru_cache(maxsize=12)(_build_basis)


def get_basis(x: Array, degree: int) -> OrthogonalBasis:
    """Return the basis for `x`, cached by its values, since most slips change only y."""
    x = np.ascontiguousarray(x[0] if is_broadcast(x) else x, dtype=float)
    basis_size = x.size * (degree + 1)
    if basis_size > _MAX_LARGE_BASIS_SIZE:
        return OrthogonalBasis(x, degree)
    content = x.tobytes()
    key = _ArrayKey(x.shape, content[:_HASHED_BYTE_COUNT], content)
    if basis_size > _MAX_SMALL_BASIS_SIZE:
        return _get_large_basis(key, degree)
    return _get_small_basis(key, degree)


def dot_rows(left: Array, right: Array) -> Array:
    """Return row-wise dot products: a column for a batch, else a scalar, which is faster."""
    product: Array = left.dot(right) if left.ndim == 1 else np.vecdot(left, right)[..., None]
    return product


def is_broadcast(values: Array) -> bool:
    """Return whether every replication of a batch is a view of the same row."""
    return values.ndim == 2 and values.strides[0] == 0
