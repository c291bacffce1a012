import pytest

from seedgrade.courses import ConflictError
from tests.courses.course_fixture import ADMIN


def test_create_course_rejects_an_existing_id_in_any_case(course):
    courses = course.services.courses
    for course_id in ("stats", "STATS"):
        with pytest.raises(ConflictError, match="Statistics already has the id stats"):
            courses.create_course(ADMIN, course_id, "Replacement", "UTC")
    courses.create_course(ADMIN, "other", "Other", "utc")
    assert [(row.title, row.timezone) for row in courses.list_visible_courses(ADMIN)] == [
        ("Other", "UTC"),
        ("Statistics", "America/New_York"),
    ]
