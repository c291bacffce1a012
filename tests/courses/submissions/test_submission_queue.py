from contextlib import contextmanager
from datetime import timedelta

import pytest

from seedgrade.courses import ConflictError, ForbiddenError, UnauthenticatedError
from seedgrade.courses.submissions import offering_queue
from seedgrade.courses.submissions.spool import Spool
from seedgrade.courses.submissions.submission_job import SubmissionJob
from seedgrade.courses.validation import OWN_COURSE
from seedgrade.store import pending_submissions
from seedgrade.store.database import UnavailableError
from tests.courses.course_fixture import CourseFixture, write_quiz
from tests.support.polling import wait_until


@contextmanager
def pause_grading():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(offering_queue, "MAX_CLAIMED_SUBMISSIONS", 0)
        yield


def count_pending(course):
    with course.services.database.read() as connection:
        return pending_submissions.count_rows(connection, "stats", course.assignment)[0]


def test_release_does_not_reject_stored_submissions(quiz):
    with pause_grading():
        futures = [quiz.submit_async("ann", {"a": answer}) for answer in (5, 111)]
        wait_until(lambda: count_pending(quiz) == 2)
        quiz.release_solution()
    assert [future.result(60).grade for future in futures] == [0, 2]
    with pytest.raises(ConflictError, match="released"):
        quiz.submit("bob", a=111)


def test_close_stores_queued_jobs_and_a_replica_grades_them_in_order(course, catalog):
    course.publish(max_attempts=None)
    course.tokens["nobody"] = "guess"
    submitted = [
        (student_id, index) for index in range(15) for student_id in ("ann", "nobody", "bob")
    ]
    futures = [course.submit_async(student_id, {"e": index}) for student_id, index in submitted]
    assert not futures[-1].cancel()
    closed_services = course.services
    course.restart(catalog)
    assert all(future.done() for future in futures)
    assert all(isinstance(future.exception(), UnauthenticatedError) for future in futures[1::3])
    assert "is stored" in str(futures[-1].exception())
    course.services.start_serving()
    wait_until(lambda: len(course.list_submissions()) == 30)
    assert [item.answers["e"] for item in course.list_submissions("bob")] == list(range(15))
    with pytest.raises(UnavailableError):
        course.submit_async("ann", {}, services=closed_services)


def test_submission_during_an_outage_is_on_time_even_after_a_restart(
    postgres, postgres_url, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    catalog = write_quiz(tmp_path / "assignments")
    quiz = CourseFixture(postgres_url, catalog)
    quiz.publish("quiz", due=quiz.now + timedelta(seconds=1))
    quiz.tokens["nobody"] = "guess"
    postgres.stop()
    try:
        futures = [quiz.submit_async(student, {"a": 111}, "key") for student in ("ann", "nobody")]
        quiz.services.close()
    finally:
        postgres.start()
    assert all("is kept" in str(future.exception()) for future in futures)
    spooled_text = "".join(path.read_text() for path in tmp_path.glob("*/spool/*"))
    assert "111" in spooled_text
    assert quiz.tokens["ann"] not in spooled_text
    quiz.now += timedelta(minutes=1)
    with quiz.create_replica(catalog) as quiz.services:
        quiz.services.start_serving()
        retry = quiz.submit_async("ann", {"a": 111}, "key").result(60)
        assert (retry.grade, retry.submitted_at) == (2, quiz.now - timedelta(minutes=1))
        assert quiz.list_submissions() == [retry]
    assert not list(tmp_path.glob("*/spool/*"))


def test_retry_on_another_replica_waits_for_the_same_submission(quiz):
    with quiz.create_replica(quiz.services.catalog) as replica:
        with pause_grading():
            first = quiz.submit_async("ann", {"a": 111}, "key")
            wait_until(lambda: count_pending(quiz))
            retry = quiz.submit_async("ann", {"a": 111}, "key", replica)
            with pytest.raises(ConflictError, match="different answers"):
                quiz.submit_async("ann", {"a": 5}, "key", replica).result(60)
        assert first.result(60) == retry.result(60)
    assert len(quiz.list_submissions()) == 1


def test_replica_with_a_superseded_key_leaves_grading_to_a_current_one(quiz, tmp_path):
    quiz.submit("ann", a=222)
    with quiz.create_replica(quiz.services.catalog) as old_replica:
        quiz.restart(write_quiz(tmp_path / "assignments", key=222))
        quiz.apply_regrade()
        future = quiz.submit_async("bob", {"a": 222}, services=old_replica)
        wait_until(lambda: count_pending(quiz))
        old_dashboard = old_replica.dashboards.get_dashboard(quiz.staff, "stats", "quiz")
        assert "older version" in " ".join(old_dashboard.grading_problems)
        assert not old_dashboard.needs_regrade
        quiz.services.start_serving()
        assert future.result(60).grade == 2
    assert not quiz.get_dashboard().needs_regrade


def test_regrade_is_due_after_any_other_version_has_graded(quiz, tmp_path):
    with quiz.create_replica(write_quiz(tmp_path / "other", key=222)) as other_replica:
        assert quiz.submit_async("bob", {"a": 111}, services=other_replica).result(60).grade == 0
    assert quiz.get_dashboard().needs_regrade
    quiz.apply_regrade()
    assert quiz.get_grade("bob").score == 2
    assert not quiz.get_dashboard().needs_regrade


def test_own_course_is_that_of_a_students_token(quiz):
    def submit_with(token):
        submissions = quiz.services.submissions
        return submissions.submit_answers(token, OWN_COURSE, "quiz", {"a": 111}).result(60)

    assert submit_with(quiz.tokens["ann"]).grade == 2
    with pytest.raises(ForbiddenError, match="Only students"):
        submit_with(quiz.tokens["prof"])
    with pytest.raises(UnauthenticatedError):
        submit_with("guess")


def test_spooled_submission_survives_an_unexpected_error(database_url, tmp_path, monkeypatch):
    failures = []

    def fail_admission(*_):
        failures.append(RuntimeError("The transaction failed."))
        raise failures[-1]

    monkeypatch.chdir(tmp_path)
    catalog = write_quiz(tmp_path / "assignments")
    quiz = CourseFixture(database_url, catalog)
    quiz.publish("quiz")
    Spool(quiz.settings.data_dir / "spool").save_job(
        SubmissionJob(OWN_COURSE, "quiz", quiz.tokens["ann"], '{"a":111}', quiz.now, quiz.now, "k")
    )
    with monkeypatch.context() as patch:
        patch.setattr(offering_queue, "admit_jobs", fail_admission)
        quiz.services.start_serving()
        wait_until(lambda: failures)
        quiz.restart(catalog)
    with quiz.services:
        quiz.services.start_serving()
        wait_until(lambda: quiz.get_grade("ann").score == 2)
