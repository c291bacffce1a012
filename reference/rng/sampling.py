"""Draws of row indices that match R's `sample` and `boot`, NumPy and scikit-learn."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from reference.data import Array
from reference.rng.distributions import Distribution, OptionChooser
from reference.rng.streams import LegacyStream, RStream, Stream

_OLD_SAMPLER_OPTION = "sampler-before-3.6"


@dataclass(frozen=True)
class _IndexSampler(Distribution):
    """Base class of index draws, which fork on R's sampler from before version 3.6."""

    old_sampler: bool = field(default=False, kw_only=True)

    def resolve_route(self, generator: str, choose: OptionChooser) -> Self:
        old_sampler = (
            generator == "r" and choose("current", _OLD_SAMPLER_OPTION) == _OLD_SAMPLER_OPTION
        )
        return self if old_sampler == self.old_sampler else replace(self, old_sampler=old_sampler)

    def _sample_indices(
        self, stream: Stream, rows: int, size: int, *, with_replacement: bool = False
    ) -> Array:
        min_rows = 1 if with_replacement else size
        if not isinstance(rows, int) or rows < min_rows:
            raise ValueError(f"rows must be an integer >= {min_rows}, got {rows}")
        if self.old_sampler and isinstance(stream, RStream):
            return stream.sample_by_rounding(rows, size, replace=with_replacement)
        return stream.sample(rows, size, replace=with_replacement)


@dataclass(frozen=True)
class Sample(_IndexSampler):
    """Distinct indices below `rows`, as from `sample(rows, size)` or `choice(replace=False)`."""

    rows: int
    by_permutation: bool = field(default=False, kw_only=True)

    def resolve_route(self, generator: str, choose: OptionChooser) -> Self:
        """Select R's sampler, or NumPy's `choice` or `permutation`."""
        # Only with default_rng does choice() differ from the prefix of a permutation.
        permuted = generator == "numpy" and choose("choice", "permutation") == "permutation"
        return replace(super().resolve_route(generator, choose), by_permutation=permuted)

    def generate_standard(self, stream: Stream) -> Array:
        """Sample `size` indices without replacement."""
        if self.by_permutation and self.size <= self.rows:
            return stream.permutation(self.rows)[: self.size]
        return self._sample_indices(stream, self.rows, self.size)


@dataclass(frozen=True)
class Resample(_IndexSampler):
    """Indices below `rows`, with replacement. In a repeated step, these are bootstrap samples."""

    rows: int

    elementwise = True
    transposed_option = "by-column-as-in-boot"

    def generate_standard(self, stream: Stream) -> Array:
        """Sample `size` indices with replacement."""
        return self._sample_indices(stream, self.rows, self.size, with_replacement=True)


@dataclass(frozen=True)
class Holdout(_IndexSampler):
    """A mask of `train` training rows among `size`, from `sample` or `train_test_split`."""

    train: int

    repeatable = False

    def generate_standard(self, stream: Stream) -> Array:
        """Generate the mask of training rows."""
        if not 0 < self.train < self.size:
            raise ValueError(
                f"the training row count must be from 1 to {self.size - 1}, got {self.train}"
            )
        train_mask = np.zeros(self.size, dtype=bool)
        if isinstance(stream, RStream):
            train_mask[self._sample_indices(stream, self.size, self.train)] = True
        else:
            train_mask[_shuffle_like_scikit_learn(stream, self.size)[-self.train :]] = True
        return train_mask


@dataclass(frozen=True)
class Folds(_IndexSampler):
    """Each row's zero-based fold, as from `boot::cv.glm` or `KFold(shuffle=True)`.

    If `k` divides `size`, `sample(rep(1:k, length.out = size))` gives the same folds as `cv.glm`.
    Otherwise `cv.glm` may use another number of folds, so that their sizes are nearly equal.
    """

    k: int
    by_hand: bool = field(default=False, kw_only=True)

    repeatable = False

    def resolve_route(self, generator: str, choose: OptionChooser) -> Self:
        """Select R's sampler, and `cv.glm` or manual folds where these differ."""
        methods_differ = generator == "r" and self.k > 0 and self.size % self.k != 0
        by_hand = methods_differ and choose("cv.glm", "folds-by-hand") == "folds-by-hand"
        return replace(super().resolve_route(generator, choose), by_hand=by_hand)

    def generate_standard(self, stream: Stream) -> Array:
        """Assign each row to a fold at random."""
        folds = consecutive_folds(self.size, self.k)
        if isinstance(stream, RStream):
            if self.by_hand:
                return self._sample_indices(stream, self.size, self.size) % self.k
            k = _adjust_k_like_cv_glm(self.size, self.k)
            return self._sample_indices(stream, self.size + -self.size % k, self.size) % k
        return folds[np.argsort(_shuffle_like_scikit_learn(stream, self.size))]


def consecutive_folds(rows: int, k: int) -> Array:
    """Return each row's fold, without shuffling. The first `rows % k` folds get an extra row."""
    if not isinstance(k, int) or not 2 <= k <= rows:
        raise ValueError(f"k must be an integer from 2 to {rows}, got {k}")
    fold_sizes = np.full(k, rows // k)
    fold_sizes[: rows % k] += 1
    return np.repeat(np.arange(k), fold_sizes)


def _adjust_k_like_cv_glm(rows: int, k: int) -> int:
    """Return the nearest to `k` of `rows` / fold size, rounded; the larger of two as near."""
    fold_counts = np.round(rows / np.arange(1, rows // 2 + 1))
    return int(fold_counts[np.abs(fold_counts - k).argmin()])


def _shuffle_like_scikit_learn(stream: Stream, rows: int) -> Array:
    """Permute as `random_state=seed` does: with a new generator, independent of `stream`."""
    return LegacyStream(stream.seed).permutation(rows)
