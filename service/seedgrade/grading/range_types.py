"""The answer types that accept any value in a range, for work that has no fixed seed."""

from collections.abc import Sequence

from reference.answer_types import Number, Numbers, NumericType


class RangeType(NumericType):
    """Base class of ranges. Every answer key lies within `bounds`.

    Attributes:
        bounds: For each value, the inclusive interval of correct results.
    """

    bounds: tuple[tuple[float, float], ...]

    @property
    def has_tolerance(self) -> bool:
        """True, since more digits don't make the comparison stricter."""
        return True


class NumberRange(RangeType, Number):
    """One number from `low` to `high`."""

    def __init__(self, low: float, high: float) -> None:
        super().__init__()
        self.bounds = ((low, high),)


class NumbersRange(RangeType, Numbers):
    """One number for each of `labels`, each within its own interval of `bounds`."""

    def __init__(self, labels: Sequence[str], bounds: Sequence[tuple[float, float]]) -> None:
        super().__init__(*labels)
        self.bounds = tuple(bounds)
