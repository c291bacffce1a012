"""Data sets, and the array type that they hold."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Data:
    """Predictors `x` and a response `y`, for one data set or a batch of replications.

    The last axis of `y` indexes rows. In a batch, the first axis indexes replications.
    """

    x: Array
    y: Array
    # Methods cache fitted models here, because reruns of a solution share the same instance.
    cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return int(self.y.shape[-1])

    def __getitem__(self, rows: Array | slice | int) -> Data:
        """Select rows of a single data set, or replications of a batch."""
        return Data(self.x[rows], self.y[rows])

    def require_single(self, method: str) -> None:
        """Raise a ValueError that names `method` if this is a batch."""
        if self.y.ndim != 1:
            raise ValueError(
                f"{method} takes one data set, got a batch of shape {self.y.shape}; pass data[i]"
            )

    def columns(self, picked: Array | slice) -> Data:
        """Return the data set with only the `picked` columns of a two-dimensional `x`."""
        return Data(self.x[:, picked], self.y)


class Split(NamedTuple):
    """A data set partitioned into training and test rows."""

    train: Data
    test: Data
