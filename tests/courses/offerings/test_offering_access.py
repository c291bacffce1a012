"""Every read by a student honours the offering's visibility and opening time."""

from functools import partial

import pytest

from seedgrade.courses import ForbiddenError, NotFoundError
from seedgrade.courses.submissions.submission_service import ClassFileRow
from tests.courses.course_fixture import parse_naive


def list_readers(services):
    return [
        services.student_assignments.get_assignment,
        services.student_assignments.get_solution,
        services.submissions.list_submissions,
        partial(services.grades.get_grade, student_id="ann"),
        services.student_files.list_files,
        partial(services.student_files.get_file_content, student_id="ann", file_id="0"),
        partial(services.data_files.read_course_file, name="data.csv"),
    ]


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize(
    ("policy", "error_type", "message"),
    [
        ({"requires_launch": True}, NotFoundError, "open it from there first"),
        ({"opens": parse_naive("2030-01-01")}, ForbiddenError, "opens at 2030"),
    ],
)
def test_hidden_or_upcoming_offering_is_unreadable(quiz, policy, error_type, message, is_released):
    quiz.publish(**policy)
    quiz.record_class_file([ClassFileRow("ann", {"a": 111})])
    quiz.release_solution(is_released)
    for read in list_readers(quiz.services):
        with pytest.raises(error_type, match=message):
            read(quiz.get_principal("ann"), "stats", "quiz")
    assert quiz.get_grade("ann").score == 2
    assert len(quiz.list_submissions("ann")) == 1
