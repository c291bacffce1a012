"""A course's own compiled assignments: versions, privacy, personal seeds and backups."""

from types import SimpleNamespace

import pytest

from seedgrade.catalog import Catalog
from seedgrade.courses import Policy
from seedgrade.courses.errors import ConflictError, ForbiddenError, InvalidValueError, NotFoundError
from seedgrade.courses.offerings import practice
from seedgrade.courses.offerings.compiled_uploads import MAX_KEPT_VERSIONS
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings
from seedgrade.store.database import UnavailableError
from tests.courses.course_fixture import ADMIN, parse_naive
from tests.support.compiled import DATA, RENT, build_archive, compute_values


def upload(course, assignment_id=None, **options):
    content = build_archive(**options).content
    uploads = course.services.compiled_uploads
    return uploads.upload_assignment(course.staff, "stats", assignment_id, content)


def get_seed(course, student):
    return course.get_student_assignment(student).seeds["rows"]


def test_each_student_gets_a_variant_and_is_graded_on_it(course):
    upload(course)
    course.publish("diabetes", seeds="personal")
    for student in ("ann", "bob", "00429"):
        seed = get_seed(course, student)
        assert seed in (100_001, 100_002, 100_003)
        assert f"set.seed({seed})" in course.get_student_assignment(student).handout.intro
        values = compute_values(seed, "python")
        assert course.submit(student, a=values["a"], c=values["c"]).score == 2
    assert len({get_seed(course, student) for student in ("ann", "bob", "00429")}) == 3
    course.release_solution()
    solution = course.get_solution("ann")
    assert (solution.code, solution.language) == (
        f"default_rng({get_seed(course, 'ann')})",
        "python",
    )


def test_personal_seeds_need_a_pool(course):
    upload(course, variant_count=0)
    command = (
        "seedgrade build diabetes.qmd diabetes.py --data 'rents 2026.csv' "
        "-o diabetes.zip --variants 30"
    )
    with pytest.raises(InvalidValueError, match=command):
        course.publish("diabetes", seeds="personal")


def test_submission_stays_pending_while_a_rebuild_lacks_its_seeds(course, tmp_path):
    def install(**options):
        (tmp_path / "diabetes.zip").write_bytes(build_archive(**options).content)
        course.restart(Catalog(tmp_path))

    install()
    course.publish("diabetes", seeds="personal")
    install(variant_count=0)
    with pytest.raises(UnavailableError, match="is stored"):
        course.submit("ann", d=RENT)
    assert course.get_dashboard().ungraded == 1


def test_an_upload_belongs_to_its_course_alone(course):
    upload(course)
    course.services.courses.save_course(ADMIN, "other", "Other", "UTC")
    with pytest.raises(NotFoundError):
        course.services.offerings.publish_offering(ADMIN, "other", "diabetes", Policy("shared"))
    assert "diabetes" not in [loaded.id for loaded in course.services.catalog.list_assignments()]


def test_an_upload_hides_an_installed_id_unless_that_is_published(course):
    upload(course, "hw2")
    assert course.publish("hw2").title == "Diabetes"
    course.publish("hw1")
    with pytest.raises(ConflictError, match="another id"):
        upload(course, "hw1")


def test_a_new_version_changes_stored_grades_only_by_a_regrade(course):
    upload(course)
    course.publish("diabetes")
    assert not upload(course, title="Renamed").needs_regrade
    assert course.submit("ann", d=21.123456).score == 0
    replica = course.create_replica(course.services.catalog)
    with replica:
        assert course.submit_async("00429", {"d": RENT}, services=replica).result(60).score == 1
        result = upload(course, rent=21.123456)
        assert (result.upload.number, result.needs_regrade) == (3, True)
        assert course.submit_async("bob", {"d": 21.123456}, services=replica).result(60).score == 1
    assert course.get_grade("ann").score == 0
    assert {change.student for change in course.preview_regrade().changes} == {"ann", "00429"}
    course.apply_regrade()
    assert course.get_grade("ann").score == 1


def test_a_new_version_must_keep_the_assigned_seeds(course):
    upload(course, variant_count=20)
    course.publish("diabetes", seeds="personal")
    seeds = [get_seed(course, student) for student in ("ann", "bob", "00429")]
    course.submit("ann", d=RENT)
    for options in ({"variant_count": max(seeds) - 100_001}, {"seed_name": "split"}):
        with pytest.raises((ConflictError, InvalidValueError), match="--variants"):
            upload(course, **options)
    assert upload(course, variant_count=30).upload.number == 2
    assert [get_seed(course, student) for student in ("ann", "bob", "00429")] == seeds


def test_repeats_add_no_version_and_old_versions_expire(course):
    uploads = course.services.compiled_uploads
    assert upload(course) == upload(course)
    for index in range(MAX_KEPT_VERSIONS):
        upload(course, title=f"Title {index}")
    versions = uploads.list_versions(course.staff, "stats", "diabetes")
    assert [version.number for version in versions] == list(range(2, MAX_KEPT_VERSIONS + 2))
    content = uploads.read_zip(course.staff, "stats", "diabetes", 2)
    assert content == build_archive(title="Title 0").content


def test_only_an_unpublished_upload_can_be_deleted(course):
    uploads = course.services.compiled_uploads
    upload(course)
    upload(course, "draft")
    course.publish("diabetes")
    uploads.delete_assignment(course.staff, "stats", "draft")
    with pytest.raises(ConflictError, match="Withdraw it instead"):
        uploads.delete_assignment(course.staff, "stats", "diabetes")
    assert [u.assignment for u in uploads.list_uploads(course.staff, "stats")] == ["diabetes"]


def test_bad_uploads_are_refused(course):
    with pytest.raises(InvalidValueError, match="not a zip file"):
        course.services.compiled_uploads.upload_assignment(course.staff, "stats", None, b"x <- 1")
    with pytest.raises(InvalidValueError, match="up to 64 letters"):
        upload(course, "../hw")


def test_data_files_follow_the_handout(course):
    def read_file(member, name="rents 2026.csv"):
        principal = course.get_principal(member)
        return course.services.data_files.read_course_file(principal, "stats", "diabetes", name)

    upload(course)
    assert read_file("prof") == DATA
    with pytest.raises(NotFoundError):
        read_file("ann")
    course.publish("diabetes", opens=parse_naive("2026-10-01 09:00"))
    with pytest.raises(ForbiddenError):
        read_file("ann")
    course.publish("diabetes")
    assert read_file("ann") == DATA
    with pytest.raises(NotFoundError):
        read_file("ann", "../manifest.json")


def test_backups_hold_uploads(course, tmp_path):
    upload(course)
    course.publish("diabetes")
    course.services.create_backup(ADMIN, tmp_path / "backup.db")
    settings = Settings(data_dir=tmp_path / "restored", database_url=None)
    with CourseServices(settings, course.services.catalog) as restored:
        restored.restore_backup(ADMIN, tmp_path / "backup.db")
        assert course.submit_async("ann", {"d": RENT}, services=restored).result(60).score == 1


def test_copy_detection_allows_for_a_shared_variant(course):
    students = [f"s{index}" for index in range(8)]
    course.enrol(*students)
    upload(course, variant_count=2)
    course.publish("diabetes", seeds="personal")
    seeds = {student: get_seed(course, student) for student in students}
    mixer, *sharers = [student for student in students if seeds[student] == 100_001]
    assert len(sharers) == 3
    copier = next(student for student in seeds if seeds[student] != seeds[mixer])
    r_values, python_values = (compute_values(seeds[mixer], route) for route in ("r", "python"))
    # Mixing routes makes part c wrong, although it matches a key that classmates also have.
    course.submit(mixer, a=r_values["a"], c=python_values["c"])
    course.submit(copier, a=r_values["a"])
    [flag] = course.list_copy_flags()
    assert flag.student == copier
    assert {flag.classmate, *flag.others_with_seeds} == {mixer, *sharers}


def test_a_new_version_waits_for_cached_practice_restrictions_to_expire(course, monkeypatch):
    upload(course)
    course.publish("diabetes")
    course.submit("ann", d=21.123456)
    delays = []
    monkeypatch.setattr(practice, "time", SimpleNamespace(sleep=delays.append))
    upload(course, title="Renamed")
    assert delays == [practice.CACHE_TTL_SECONDS]
