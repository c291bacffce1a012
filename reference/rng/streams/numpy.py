"""Streams for NumPy's `Generator` and legacy `RandomState`."""

from collections.abc import Sequence

import numpy as np

from reference.data import Array
from reference.rng.streams.base import ContinuousDraw, Stream, create_unseeded_twister


class NumpyStream(Stream):
    """Base class of the streams that delegate to a NumPy generator."""

    generator: np.random.Generator | np.random.RandomState

    def uniform(self, size: int) -> Array:
        """Draw with the generator's `random`."""
        return self.generator.random(size)

    def normal(self, size: int) -> Array:
        """Draw with the generator's `standard_normal`."""
        return self.generator.standard_normal(size)

    def interleave(self, draws: Sequence[ContinuousDraw], repetitions: int) -> list[Array]:
        """Draw single values as scalars, which is several times faster than as arrays."""
        if any(size != 1 for _, size in draws):
            return super().interleave(draws, repetitions)
        methods = {"uniform": self.generator.random, "normal": self.generator.standard_normal}
        values = [draw() for draw in [methods[name] for name, _ in draws] * repetitions]
        return list(np.array(values).reshape(repetitions, -1, 1).swapaxes(0, 1))

    def sample(self, rows: int, size: int, *, replace: bool) -> Array:
        """Draw with the generator's `choice`."""
        return self.generator.choice(rows, size, replace=replace)

    def permutation(self, rows: int) -> Array:
        """Draw with the generator's `permutation`."""
        return self.generator.permutation(rows)


class DefaultRngStream(NumpyStream):
    """The stream of `numpy.random.default_rng(seed)`."""

    seeding_function = "numpy.random.default_rng"

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.generator = np.random.default_rng(seed)


class LegacyStream(NumpyStream):
    """The stream of `numpy.random.seed(seed)` and `RandomState(seed)`."""

    seeding_function = "numpy.random.seed"

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.generator = np.random.RandomState(create_unseeded_twister())
        self.generator.seed(seed)
