from datetime import timedelta
from functools import partial

import pytest

from seedgrade.courses import ConflictError, Extension, InvalidValueError
from seedgrade.courses.pagination import fetch_all_items
from seedgrade.courses.submissions import submission_queue
from seedgrade.courses.submissions.submission_service import ClassFileRow
from seedgrade.store.database import UnavailableError
from seedgrade.store.lms import outbox
from tests.courses.course_fixture import CourseFixture, parse_naive, parse_utc


def test_attempt_limit_is_exact_under_concurrency_on_two_replicas(course, catalog):
    course.publish(max_attempts=2)
    course.submit("ann", e=1.23456)
    ann, accounts = course.get_principal("ann"), course.services.accounts
    senders = [course.tokens["ann"], ann, *(accounts.start_session(ann).token for _ in range(3))]
    with course.create_replica(catalog) as replica:
        futures = [
            (replica, course.services)[index % 2].submissions.submit_answers(
                senders[index % 5], "stats", "hw1", {"e": 100.12345 + index}
            )
            for index in range(20)
        ]
        errors = [type(future.exception(60)) for future in futures]
    assert errors.count(ConflictError) == 19
    assert errors.count(type(None)) == 1
    assert (
        len(course.list_submissions("ann"))
        == course.get_student_assignment("ann").parts["e"].attempts_used
        == 2
    )


def test_idempotent_retry_is_stored_once_even_after_deadline(course, catalog):
    course.publish(due=course.now + timedelta(hours=1))
    with course.create_replica(catalog) as replica:
        futures = [
            course.submit_async("ann", {"e": 1}, "k", services)
            for services in (replica, course.services) * 4
        ]
        first, *others = [future.result(60) for future in futures]
    assert others == [first] * 7
    assert course.submit_async("bob", {"e": 1}, "k").result(60).id != first.id
    course.now += timedelta(days=1)
    assert course.submit_async("ann", {"e": 1}, "k").result(60) == first
    with pytest.raises(ConflictError, match="different answers"):
        course.submit_async("ann", {"e": 2}, "k").result(60)
    with pytest.raises(InvalidValueError):
        course.submit_async("ann", {"e": 2}, "k" * 300)
    assert len(course.list_submissions()) == 2


def test_pagination_returns_each_submission_once(course):
    course.publish()
    ids = [
        course.submit(student_id, e=index).id for index in range(3) for student_id in ("ann", "bob")
    ]
    for student, expected in ((None, ids), ("bob", ids[1::2])):
        listed_ids, cursor = [], ""
        while cursor is not None:
            page = course.services.submissions.list_submissions(
                course.staff, "stats", "hw1", student, cursor, 2
            )
            assert page.items
            listed_ids, cursor = (
                listed_ids + [submission.id for submission in page.items],
                page.next,
            )
        assert listed_ids == expected
    for cursor in ("x", "-1", "9" * 30, "²"):
        with pytest.raises(InvalidValueError):
            course.services.submissions.list_submissions(
                course.staff, "stats", "hw1", cursor=cursor
            )


def test_requests_fail_during_database_outage_and_then_recover(
    postgres, postgres_url, catalog, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(submission_queue, "OUTAGE_TIMEOUT_SECONDS", 0)
    course = CourseFixture(postgres_url, catalog)
    with course.services:
        course.publish()
        first = course.submit("ann", e=1)
        postgres.stop()
        for operation in (
            course.services.ping,
            lambda: course.submit_async("ann", {"e": 2}, "key").result(60),
            lambda: course.get_principal("ann"),
        ):
            with pytest.raises(UnavailableError):
                operation()
        with pytest.raises(UnavailableError, match="can't be opened: connection failed"):
            course.create_replica(catalog)
        postgres.start()
        monkeypatch.setattr(submission_queue, "OUTAGE_TIMEOUT_SECONDS", 60)
        second = course.submit_async("ann", {"e": 2}, "key").result(60)
        assert course.list_submissions() == [first, second]


def test_class_file_is_recorded_once_and_reports_rejected_rows(course, answer_key):
    course.publish(due=parse_naive("2026-08-20 23:59"), late_penalty=0.5)
    course.enrol("cy")
    rows = [
        ClassFileRow("ann", {"d": answer_key["d"], "e": "?"}),
        ClassFileRow("bob", {"d": answer_key["d"]}, parse_naive("2026-08-21 00:30")),
        ClassFileRow("429", {"d": answer_key["d"]}, location="row 4"),
        ClassFileRow("cy", {"d": answer_key["d"]}, parse_utc("2026-08-30"), "row 5"),
    ]
    for _ in range(2):
        result = course.record_class_file(rows)
        assert {
            student_id: submission.grade for student_id, submission in result.reports.items()
        } == {"ann": 3, "bob": 1.5}
        unenrolled_row, late_row = result.problems
        assert (unenrolled_row.location, late_row.location) == ("row 4", "row 5")
        assert "00429" in unenrolled_row.message
        assert "closed" in late_row.message
    assert [submission.recorded_by for submission in course.list_submissions()] == ["prof", "prof"]


def test_class_file_is_graded_on_personal_seeds(course, hw1):
    course.publish(seeds="personal", points={"d": 5})
    answers = {"d": hw1.grader.compute_answer_key(course.get_student_assignment("ann").seeds)["d"]}
    assert (
        course.record_class_file([ClassFileRow("ann", answers)], dry_run=True).reports["ann"].grade
        == 5
    )
    assert course.list_submissions() == []
    rows = [ClassFileRow("ann", answers), ClassFileRow("bob", answers)]
    result = course.record_class_file(rows)
    assert [submission.grade for submission in result.reports.values()] == [5, 0]


def test_every_grade_change_is_added_to_outbox(course, answer_key, monkeypatch):
    enqueued_ids = []

    def record_student_ids(connection, course_id, assignment_id, student_ids, now):
        enqueued_ids.extend(student_ids)

    monkeypatch.setattr(outbox, "enqueue_changed_grades", record_student_ids)
    policy = {"due": course.now - timedelta(hours=1), "late_penalty": 0.5}
    course.publish(**policy)
    course.submit("ann", e="unreadable")
    assert enqueued_ids == []
    for change in [
        lambda: course.submit("ann", d=answer_key["d"]),
        lambda: course.submit("ann", k="Because."),
        lambda: course.mark_answer("ann", "k", 2),
        lambda: course.grant_extension("ann", Extension(days=1)),
        lambda: course.set_override("ann", 1, "e"),
        lambda: course.publish(**policy, points={"j": 9}),
    ]:
        change()
        assert enqueued_ids.pop() == "ann"
    course.submit("ann", e=20.12345)
    assert enqueued_ids == []


def test_page_size_limit_skips_no_submission(course, monkeypatch):
    monkeypatch.setattr("seedgrade.courses.submissions.submission_service.MAX_PAGE_BYTES", 2500)
    course.publish()
    submitted = [course.submit("ann", e="?" * 1000) for _ in range(7)]
    fetch_page = partial(
        course.services.submissions.list_submissions, course.staff, "stats", "hw1", None
    )
    assert len(fetch_page(None).items) == 3
    assert fetch_all_items(fetch_page) == submitted
