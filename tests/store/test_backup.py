import pytest
from sqlalchemy import select

from seedgrade.courses.services import CourseServices
from seedgrade.errors import UserError
from seedgrade.settings import Settings
from seedgrade.store.tables import metadata
from tests.courses.course_fixture import ADMIN, CourseFixture


def read_all_tables(services):
    with services.database.read() as connection:
        return {
            table.name: sorted(connection.execute(select(table)).all(), key=str)
            for table in metadata.sorted_tables
        }


@pytest.fixture
def empty_services(database_url, catalog):
    with CourseServices(Settings(database_url=database_url), catalog) as services:
        yield services


@pytest.mark.parametrize("source", ["sqlite", "postgresql"])
def test_backup_restores_all_tables_into_either_database(
    source, empty_services, catalog, tmp_path, request
):
    url = f"sqlite:///{tmp_path}/source.db"
    if source == "postgresql":
        url = request.getfixturevalue("postgres").create_database()
    course = CourseFixture(url, catalog)
    with course.services:
        course.publish(seeds="personal")
        first = course.submit("ann", e=90, k="Déjà vu.")
        course.mark_answer("ann", "k", 1)
        course.services.create_backup(ADMIN, tmp_path / "backup")
        empty_services.restore_backup(ADMIN, tmp_path / "backup")
        assert read_all_tables(empty_services) == read_all_tables(course.services)
        seeds = course.get_student_assignment("bob").seeds
        with pytest.raises(UserError, match="already exists"):
            course.services.create_backup(ADMIN, tmp_path / "backup")
    course.services = empty_services
    assert course.get_student_assignment("bob").seeds == seeds
    assert course.submit("ann", e=1).id > first.id
    assert (
        empty_services.manual_grading.mark_answer(course.staff, "stats", "hw1", "ann", "k", 2).score
        == 2
    )
    with pytest.raises(UserError, match="already has courses"):
        empty_services.restore_backup(ADMIN, tmp_path / "backup")


def test_invalid_or_truncated_backup_is_rejected(empty_services, tmp_path):
    empty_services.create_backup(ADMIN, tmp_path / "backup")
    backup_bytes = (tmp_path / "backup").read_bytes()
    original_tables = read_all_tables(empty_services)
    for data in (b"", b"student,score\n" * 100, backup_bytes[: len(backup_bytes) // 2]):
        (tmp_path / "bad").write_bytes(data)
        with pytest.raises(UserError, match="not a seedgrade backup"):
            empty_services.restore_backup(ADMIN, tmp_path / "bad")
    assert read_all_tables(empty_services) == original_tables
