import pytest
from sqlalchemy import event

from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings
from seedgrade.store import submissions
from seedgrade.store.database import UnavailableError
from tests.courses.course_fixture import ADMIN, write_quiz


def test_grade_and_outbox_row_are_written_atomically(lms_course, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(submissions, "insert_submissions", lambda *_: 1 / 0)
        with pytest.raises(UnavailableError, match="is stored"):
            lms_course.submit_as_lms_student(a=111)
    assert lms_course.claim_deliveries() == []
    lms_course.submit_as_lms_student(a=111)
    assert [delivery.score for delivery in lms_course.claim_deliveries()] == [2]


def test_regrade_enqueues_new_score(lms_course, tmp_path):
    lms_course.submit_as_lms_student(a=222)
    lms_course.lms.deliveries.mark_delivered(lms_course.claim_deliveries()[0])
    lms_course.restart(write_quiz(tmp_path / "assignments", key=222, points=3))
    lms_course.services.regrading.apply_regrade(ADMIN, lms_course.lms_course_id, "quiz")
    assert [
        (delivery.score, delivery.max_score)
        for delivery in lms_course.claim_deliveries(after_seconds=2)
    ] == [(3, 8)]


def test_course_without_lms_costs_one_select_and_no_write(lms_course):
    lms_course.publish("quiz")
    statements = []
    engine = lms_course.services.database.engine
    event.listen(
        engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2])
    )
    lms_course.submit("ann", a=111)
    assert [sql.split()[0] for sql in statements if "lti_" in sql] == ["SELECT"]


def test_backup_preserves_keys_platforms_and_outbox(lms_course, tmp_path):
    lms_course.submit_as_lms_student(a=111)
    key = lms_course.lms.signing_keys.get_current_key()
    lms_course.services.create_backup(ADMIN, tmp_path / "backup")
    with CourseServices(
        Settings(data_dir=tmp_path / "restored"), lms_course.services.catalog
    ) as restored:
        restored.restore_backup(ADMIN, tmp_path / "backup")
        assert restored.lms.signing_keys.get_current_key() == key
        (job,) = restored.lms.deliveries.claim_jobs(lms_course.platform_id, 9, "worker-1")
        assert job.delivery.score == 2
