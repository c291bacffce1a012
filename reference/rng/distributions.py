"""The distributions that a solution can draw from."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import ClassVar, Self

import numpy as np

from reference.data import Array
from reference.rng.streams import Stream

OptionChooser = Callable[[str, str], str]
_SCALAR_TYPES = int | float


@dataclass(frozen=True)
class Distribution(ABC):
    """A draw of `size` values. Streams generate standard values, which are then scaled."""

    size: int

    # Whether one call for n values gives the same result as n calls for one value.
    elementwise: ClassVar[bool] = False
    # Whether every generator has one conventional way to make this draw in a loop.
    repeatable: ClassVar[bool] = True
    # The route option that draws all replications in one call, filled in column-major order.
    transposed_option: ClassVar[str] = "at-once-transposed"

    @property
    def skips_some_values(self) -> bool:
        """Whether some of the values, but not all, take nothing from the stream."""
        return False

    @abstractmethod
    def generate_standard(self, stream: Stream) -> Array:
        """Generate the standard values from `stream`."""

    def resolve_route(self, generator: str, choose: OptionChooser) -> Self:
        """Return the variant of this draw that the route selects through `choose`."""
        return self

    def to_standard(self) -> Distribution:
        """Return a hashable draw without the scaling parameters, for use as a cache key."""
        return self

    def scale_values(self, standard: Array) -> Array:
        """Apply the distribution's parameters to `standard` values."""
        return standard


@lru_cache(maxsize=256)
def _get_standard_draw(distribution_type: type[Distribution], size: int) -> Distribution:
    """Return a shared instance, which is quicker to get, and to compare, than a new one."""
    return distribution_type(size)


@dataclass(frozen=True)
class _LocationScale(Distribution):
    """Base class of shifted and scaled draws. R draws nothing for a value whose scale is 0."""

    # The indices of the values that take from the stream, or `None` for all.
    drawn_indices: tuple[int, ...] | None = field(default=None, kw_only=True, repr=False)

    elementwise = True

    @abstractmethod
    def get_location_and_scale(self) -> tuple[float | Array, float | Array]:
        """Return the shift and the factor that are applied to standard values."""

    @property
    def skips_some_values(self) -> bool:
        return bool(self.drawn_indices)

    def resolve_route(self, generator: str, choose: OptionChooser) -> Self:
        _, scale = self.get_location_and_scale()
        if generator != "r" or (scale if isinstance(scale, _SCALAR_TYPES) else np.all(scale)):
            return self
        masks = np.atleast_2d(np.not_equal(scale, np.zeros(self.size)))
        if np.any(masks != masks[0]):
            raise ValueError("a scale of 0 must be at the same indices in every replication")
        return replace(self, drawn_indices=tuple(np.flatnonzero(masks[0]).tolist()))

    def to_standard(self) -> Distribution:
        size = self.size if self.drawn_indices is None else len(self.drawn_indices)
        return _get_standard_draw(type(self), size)

    def scale_values(self, standard: Array) -> Array:
        values = standard
        if self.drawn_indices is not None:
            values = np.zeros((*standard.shape[:-1], self.size))
            values[..., list(self.drawn_indices)] = standard
        location, scale = self.get_location_and_scale()
        # Identity operations are skipped to avoid copies.
        if not isinstance(scale, _SCALAR_TYPES) or scale != 1:
            values = values * scale
        if not isinstance(location, _SCALAR_TYPES) or location != 0:
            values = values + location
        return values


@dataclass(frozen=True)
class Normal(_LocationScale):
    """Normal values, as from R's `rnorm` and NumPy's `normal`."""

    mean: float | Array = 0
    sd: float | Array = 1

    def generate_standard(self, stream: Stream) -> Array:
        """Generate standard normal values."""
        return stream.normal(self.size)

    def get_location_and_scale(self) -> tuple[float | Array, float | Array]:
        """Return `mean` and `sd`."""
        return self.mean, self.sd


@dataclass(frozen=True)
class Uniform(_LocationScale):
    """Uniform values, as from R's `runif` and NumPy's `uniform`."""

    low: float = 0
    high: float = 1

    def generate_standard(self, stream: Stream) -> Array:
        """Generate uniform values between 0 and 1."""
        return stream.uniform(self.size)

    def get_location_and_scale(self) -> tuple[float | Array, float | Array]:
        """Return `low` and the width of the range."""
        return self.low, self.high - self.low


@dataclass(frozen=True)
class Bernoulli(Distribution):
    """Labels, 1 with probability `p`: R's `rbinom(size, 1, p)` and NumPy's `binomial(1, p)`."""

    p: float | Array = 0.5

    elementwise = True

    def generate_standard(self, stream: Stream) -> Array:
        """Generate one uniform value for each label."""
        return stream.uniform(self.size)

    def to_standard(self) -> Distribution:
        """Return the standard uniform draw of the same size."""
        return Uniform(self.size)

    def scale_values(self, standard: Array) -> Array:
        """Threshold uniform values into labels 0 and 1."""
        if not np.all((self.p > 0) & (self.p < 1)):
            raise ValueError(f"p must be strictly between 0 and 1, got {self.p}")
        # All three generators use inversion, and map low values to the more probable label.
        return np.where(self.p > 0.5, standard < self.p, standard >= 1 - self.p).astype(np.intp)
