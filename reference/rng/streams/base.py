"""The interface that every random number generator implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from reference.data import Array

ContinuousDraw = tuple[Literal["uniform", "normal"], int]  # A distribution and a size.


class _NullSeedSequence(ISeedSequence):
    def generate_state(self, n_words: int, dtype: Any = None) -> Any:
        return [0] * n_words


def create_unseeded_twister() -> np.random.MT19937:
    """Create a Mersenne Twister whose state will be replaced, without NumPy's slow seed hashing."""
    seed_sequence: Any = _NullSeedSequence()
    return np.random.MT19937(seed_sequence)


class Stream(ABC):
    """A seeded generator. Each call advances its state."""

    seeding_function: ClassVar[str]

    def __init__(self, seed: int) -> None:
        self.seed = seed

    @abstractmethod
    def uniform(self, size: int) -> Array:
        """Draw `size` uniform values between 0 and 1."""

    @abstractmethod
    def normal(self, size: int) -> Array:
        """Draw `size` standard normal values. Consecutive calls equal one combined call."""

    @abstractmethod
    def sample(self, rows: int, size: int, *, replace: bool) -> Array:
        """Draw `size` zero-based indices below `rows`.

        With `replace`, consecutive calls equal one combined call.
        """

    def interleave(self, draws: Sequence[ContinuousDraw], repetitions: int) -> list[Array]:
        """Make `draws` in a loop. Return an array for each, with a row for each repetition."""
        calls = [(getattr(self, name), size) for name, size in draws]
        rows = [[draw(size) for draw, size in calls] for _ in range(repetitions)]
        return [np.array(column) for column in zip(*rows, strict=True)]

    def permutation(self, rows: int) -> Array:
        """Draw a permutation of the indices below `rows`."""
        return self.sample(rows, rows, replace=False)
