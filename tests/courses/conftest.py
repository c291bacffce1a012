import pytest

from tests.courses.course_fixture import CourseFixture, write_quiz


@pytest.fixture
def course(database_url, catalog):
    """A course with the bundled assignments in its catalog, and none published."""
    fixture = CourseFixture(database_url, catalog)
    yield fixture
    fixture.services.close()


@pytest.fixture
def quiz(database_url, tmp_path):
    """A course in which the editable assignment `quiz` is published."""
    fixture = CourseFixture(database_url, write_quiz(tmp_path / "assignments"))
    fixture.publish("quiz")
    yield fixture
    fixture.services.close()


@pytest.fixture(scope="session")
def answer_key(hw1):
    return hw1.grader.compute_answer_key()
