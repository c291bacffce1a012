from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedgrade.formatting import format_points
from seedgrade.scores import scale_points, sum_points

POINTS = st.integers(0, 2000).map(lambda hundredths: Fraction(hundredths, 100))
FRACTIONS = st.fractions(0, 1, max_denominator=6)
PENALTIES = st.integers(0, 20).map(lambda twentieths: Fraction(twentieths, 20))


@given(st.lists(st.tuples(POINTS, FRACTIONS, PENALTIES), max_size=12))
def test_total_is_the_float_nearest_to_the_exact_total(parts):
    expected = sum(points * fraction * (1 - penalty) for points, fraction, penalty in parts)
    assert sum_points(scale_points(*map(float, part)) for part in parts) == float(expected)


@pytest.mark.parametrize(
    ("score", "expected"),
    [(8.125, "8.13"), (2.675, "2.68"), (1.005, "1.01"), (2 / 3, "0.67"), (8.1249, "8.12")],
)
def test_display_rounds_ties_up(score, expected):
    assert format_points(score) == expected
