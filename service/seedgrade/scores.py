"""Arithmetic on scores without accumulated error, and their rounding for display and export.

Scores are stored and published as floats. Each float stands for the simple fraction nearest to
it, such as 2/3 or 1/10. Operations are done on those fractions, so two thirds of 3 points is
exactly 2, and 0.1 + 0.2 points is exactly 0.3.
"""

import math
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from functools import lru_cache

_MAX_DENOMINATOR = 10**7
_MAX_REPRESENTATION_ERROR = 1e-15
_DOUBLE_PRECISION_DIGITS = 15


@lru_cache(maxsize=4096)
def scale_points(points: float, fraction: float, penalty: float = 0.0) -> float:
    """Return `points * fraction * (1 - penalty)`."""
    return float(_to_fraction(points) * _to_fraction(fraction) * (1 - _to_fraction(penalty)))


def sum_points(points: Iterable[float]) -> float:
    """Return the sum of `points`."""
    return _sum_nonzero_points(tuple(filter(None, points)))


def round_half_up(value: float, decimals: int) -> float:
    """Round `value` to `decimals` places, with ties away from zero: 8.125 becomes 8.13."""
    decimal = Decimal(f"{value:.{_DOUBLE_PRECISION_DIGITS}g}")
    return float(decimal.scaleb(decimals).to_integral_value(ROUND_HALF_UP).scaleb(-decimals))


@lru_cache(maxsize=4096)
def _sum_nonzero_points(points: tuple[float, ...]) -> float:
    return float(sum(map(_to_fraction, points)))


@lru_cache(maxsize=4096)
def _to_fraction(value: float) -> Fraction:
    simple = Fraction(value).limit_denominator(_MAX_DENOMINATOR)
    is_equivalent = math.isclose(simple, value, rel_tol=_MAX_REPRESENTATION_ERROR)
    return simple if is_equivalent else Fraction(value)
