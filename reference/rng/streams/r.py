"""R's default generator: the Mersenne Twister, with normals by inversion."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
lazy from scipy.special import ndtri

from reference.data import Array
from reference.rng.streams.base import ContinuousDraw, Stream, create_unseeded_twister

MAX_SEED = 2**31 - 1
_MAX_POPULATION_SIZE = 10**7  # Above this, R uses another sampling algorithm.
_MAX_NORMALS_PER_CHUNK = 8_000  # A chunk's intermediate arrays fit the CPU cache.

# set.seed runs x -> 69069 x + 1 (mod 2^32) and keeps steps 52 to 675 as the twister's state.
# Step k is seed * 69069^k + (1 + 69069 + ... + 69069^(k-1)), so no loop is needed.
_POWERS = np.cumprod(np.full(675, 69069, dtype=np.uint32), dtype=np.uint32)
_MULTIPLIERS = _POWERS[51:]
_INCREMENTS = np.cumsum(_POWERS, dtype=np.uint32)[50:-1] + np.uint32(1)

# R never returns exactly 0; it replaces a zero word with this value.
_ZERO_WORD = 0.5 * 2.328306437080797e-10 * 2**32


class RStream(Stream):
    """The stream of R's `set.seed(seed)` with the default `RNGkind`."""

    seeding_function = "R's set.seed"

    def __init__(self, seed: int) -> None:
        if abs(seed) > MAX_SEED:
            raise ValueError(f"seed must be from -{MAX_SEED} to {MAX_SEED} in R, got {seed}")
        super().__init__(seed)
        self._twister = create_unseeded_twister()
        self._twister.state = _compute_initial_state(seed)

    def uniform(self, size: int) -> Array:
        """Draw as `runif(size)` does."""
        return _convert_to_uniforms(self._twister.random_raw(size))

    def normal(self, size: int) -> Array:
        """Draw as `rnorm(size)` does."""
        if size <= _MAX_NORMALS_PER_CHUNK:
            return _convert_to_normals(self._twister.random_raw(2 * size))
        normals = np.empty(size)
        for start in range(0, size, _MAX_NORMALS_PER_CHUNK):
            chunk = normals[start : start + _MAX_NORMALS_PER_CHUNK]
            chunk[:] = self.normal(len(chunk))
        return normals

    def interleave(self, draws: Sequence[ContinuousDraw], repetitions: int) -> list[Array]:
        """Draw all words at once, since each value takes a fixed number of them."""
        word_counts = [2 * size if name == "normal" else size for name, size in draws]
        words = self._twister.random_raw((repetitions, sum(word_counts)))
        columns, start = [], 0
        for (name, _), word_count in zip(draws, word_counts, strict=True):
            convert = _convert_to_normals if name == "normal" else _convert_to_uniforms
            columns.append(convert(words[:, start : start + word_count]))
            start += word_count
        return columns

    def sample(self, rows: int, size: int, *, replace: bool) -> Array:
        """Draw as `sample` does since R 3.6, by rejection sampling on the fewest random bits."""
        if rows > _MAX_POPULATION_SIZE:
            raise ValueError(f"rows must be <= {_MAX_POPULATION_SIZE:,}, got {rows:,}")
        # A batch has one candidate for each missing value, so the stream never advances too far.
        if replace:
            batches = []
            while size:
                candidates = self._draw_bits(rows, size)
                batches.append(candidates.compress(candidates < rows))
                size -= len(batches[-1])
            return np.concatenate(batches)
        indices: list[int] = []
        while len(indices) < size:
            remaining = rows - len(indices)
            # Above 15 bits a candidate takes two words, so a batch ends at that boundary.
            batch_size = min(
                size - len(indices), remaining - 2**15 if remaining > 2**15 else remaining
            )
            for bits in self._draw_bits(remaining, batch_size).tolist():
                index = bits & ((1 << (remaining - 1).bit_length()) - 1)
                if index < remaining:
                    indices.append(index)
                    remaining -= 1
        return _select_without_replacement(rows, indices)

    def sample_by_rounding(self, rows: int, size: int, *, replace: bool) -> Array:
        """Draw as `sample` did before R 3.6, by scaling a uniform value and rounding down."""
        remaining = rows if replace else rows - np.arange(size)
        indices = (self.uniform(size) * remaining).astype(np.intp)
        return indices if replace else _select_without_replacement(rows, indices.tolist())

    def _draw_bits(self, rows: int, size: int) -> Array:
        """Draw `size` integers with the bit width of `rows` - 1, from each word's top 16 bits."""
        width = (rows - 1).bit_length()
        words: Array = self._twister.random_raw(size * (1 + width // 16)).view(np.int64)
        words >>= 16
        if width >= 16:
            words = words[::2] << 16 | words[1::2]
        words &= (1 << width) - 1
        return words


@lru_cache(maxsize=16)
def _compute_initial_state(seed: int) -> Any:
    key = _MULTIPLIERS * np.uint32(seed % 2**32) + _INCREMENTS
    # NumPy copies a state word by word, which is much faster from a list.
    return {"bit_generator": "MT19937", "state": {"key": key.tolist(), "pos": 624}}


def _select_without_replacement(rows: int, indices: list[int]) -> Array:
    """Run a sparse Fisher-Yates shuffle: remove the row at each index, and move the last there."""
    replacements: dict[int, int] = {}
    selected = []
    for index in indices:
        rows -= 1
        selected.append(replacements.get(index, index))
        replacements[index] = replacements.get(rows, rows)
    return np.array(selected, dtype=np.intp)


def _convert_to_uniforms(words: Array) -> Array:
    uniforms: Array = np.maximum(words.view(np.int64), _ZERO_WORD)
    uniforms *= 2.0**-32
    return uniforms


def _convert_to_normals(words: Array) -> Array:
    # One uniform has too few bits for the tails, so R joins 27 bits of one to the next.
    joined = _convert_to_uniforms(words[..., 1::2])
    joined += (words[..., ::2] >> 5).view(np.int64)
    joined *= 2.0**-27
    normals: Array = ndtri(joined, out=joined)
    return normals
