import pytest

from seedgrade.courses.domain.student_ids import FuzzyIdIndex


@pytest.mark.parametrize(
    ("student_id", "expected"),
    [("429", "00429"), ("429.0", "00429"), ("ANN", "ann"), ("4290", None), ("s11_1", None)],
)
def test_index_ignores_only_case_leading_zeros_and_decimal_suffix(student_id, expected):
    assert FuzzyIdIndex(["00429", "ann", "s1_11"]).find_match(student_id) == expected
