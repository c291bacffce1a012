import pytest

from seedgrade.authoring.guessing_check import check_guessing
from tests.courses.course_fixture import write_quiz

PART_SOURCE = '''
@homework.part("d", {answer_type})
def statistic(sample):
    """A statistic."""
    return {expression}
'''


@pytest.mark.parametrize(
    ("answer_type", "expression", "status"),
    [
        ("Number()", "sample.mean()", "ok"),
        ("Number(relative=0.01)", "sample.mean()", "failed"),
        ("Number()", "(sample > 52).sum()", "failed"),
        ("Number()", "round(sample.sum(), 1)", "failed"),
        ("Number(absolute=0.001)", "sample.sum()", "ok"),
    ],
)
def test_part_that_can_be_guessed_fails(tmp_path, answer_type, expression, status):
    source = PART_SOURCE.format(answer_type=answer_type, expression=expression)
    result = check_guessing(write_quiz(tmp_path, extra_source=source).get("quiz"))
    assert result.status == status
    assert [line.partition(":")[0] for line in result.details] == ["Part a", "Part b", "Part d"]


def test_bundled_assignments_pass(catalog):
    assert {check_guessing(loaded).status for loaded in catalog.list_assignments()} == {"ok"}
