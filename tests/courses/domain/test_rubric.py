"""The points that rubric lines earn, and their change when a rubric is edited."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference.answer_types import Prose
from seedgrade.courses import InvalidValueError
from seedgrade.courses.domain.grade_state import ManualScore
from seedgrade.courses.domain.rubric import Rubric, RubricLineInput

RUBRIC = Rubric.from_answer_type(Prose(("Own", 2), "Shared", "Shared too", ("Deduction", -1)), 4)


@pytest.mark.parametrize(
    ("ticks", "expected_points"),
    [([], 0), ([1], 2), ([2], 1), ([1, 2, 3], 4), ([1, 2, 3, 4], 3), ([4], 0), ([2, 2], 1)],
)
def test_lines_without_points_share_the_remainder(ticks, expected_points):
    assert 4 * RUBRIC.compute_share(ticks) == expected_points


def test_line_points_are_weights_in_a_part_that_is_worth_nothing():
    rubric = Rubric.from_answer_type(Prose(("Large", 3), ("Small", 1)), 0)
    assert rubric.compute_line_shares() == {1: 0.75, 2: 0.25}


@given(st.integers(1, 50))
def test_all_equal_lines_earn_exactly_full_marks(line_count):
    rubric = Rubric.from_answer_type(Prose(*map(str, range(line_count))), 2)
    assert rubric.compute_share(range(1, line_count + 1)) == 1


@given(
    ticks=st.lists(st.integers(1, 4), unique=True, min_size=1).map(sorted),
    adjustment=st.floats(-1, 1),
    edited_points=st.lists(st.none() | st.floats(-4, 4), min_size=4, max_size=4),
)
def test_reverting_an_edit_restores_the_mark(ticks, adjustment, edited_points):
    mark = ManualScore(1, RUBRIC.compute_share(ticks, adjustment), None, "", "a", ticks, adjustment)
    lines = [RubricLineInput("x", points, id) for id, points in enumerate(edited_points, start=1)]
    edited_mark = RUBRIC.replace_lines(lines, 4).rescore_mark(mark)
    assert 0 <= edited_mark.share <= 1
    assert RUBRIC.rescore_mark(edited_mark) == mark


@pytest.mark.parametrize(
    ("lines", "expected_message"),
    [
        ([], "from 1 to 50"),
        ([RubricLineInput(" ")], "needs a text"),
        ([RubricLineInput("x", 5)], "from -4 to 4"),
        ([RubricLineInput("x", float("nan"))], "from -4 to 4"),
        ([RubricLineInput("x", id=9)], "unknown or repeated"),
        ([RubricLineInput("x", id=1)] * 2, "unknown or repeated"),
    ],
)
def test_invalid_lines_are_rejected(lines, expected_message):
    with pytest.raises(InvalidValueError, match=expected_message):
        RUBRIC.replace_lines(lines, 4)
