import pytest

from tests.courses.course_fixture import write_quiz
from tests.courses.lms.lms_course_fixture import LmsCourseFixture


@pytest.fixture
def lms_course(database_url, tmp_path):
    fixture = LmsCourseFixture(database_url, write_quiz(tmp_path / "assignments"))
    yield fixture
    fixture.services.close()
