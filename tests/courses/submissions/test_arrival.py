"""A submission is judged as of its arrival, whatever changes before it is admitted or graded."""

from datetime import timedelta

import pytest

from seedgrade.courses import (
    ConflictError,
    Extension,
    NotFoundError,
    UnauthenticatedError,
)
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.courses.submissions.spool import Spool
from seedgrade.courses.submissions.submission_job import SubmissionJob
from seedgrade.courses.validation import OWN_COURSE
from tests.courses.course_fixture import ADMIN
from tests.courses.submissions.test_submission_queue import count_pending, pause_grading
from tests.support.polling import wait_until

SECOND, HOUR, DAY = timedelta(seconds=1), timedelta(hours=1), timedelta(days=1)


def submit_delayed(quiz, sender, received_at, answer=111):
    submissions = quiz.services.submissions
    future = submissions.submit_answers(
        sender, "stats", "quiz", {"a": answer}, received_at=received_at
    )
    return future.result(60)


def remove_ann(quiz):
    quiz.services.roster.remove_member(quiz.staff, "stats", "ann")


def rotate_token(quiz):
    quiz.services.accounts.reissue_member_token(quiz.staff, "stats", "ann")


def rotate_all_tokens(quiz):
    quiz.services.roster.reissue_student_tokens(quiz.staff, "stats")


def move_ann_to_section(quiz, section):
    quiz.services.roster.enrol_members(ADMIN, "stats", [MemberDetails("ann", section=section)])


RESTRICTIONS = {
    "release": (lambda quiz: quiz.release_solution(), ConflictError),
    "withdraw": (lambda quiz: quiz.withdraw_offering(), NotFoundError),
    "earlier due": (lambda quiz: quiz.publish(due=quiz.now - HOUR), ConflictError),
    "later opening": (lambda quiz: quiz.publish(opens=quiz.now + HOUR), ConflictError),
    "launch required": (lambda quiz: quiz.publish(requires_launch=True), NotFoundError),
    "removal": (remove_ann, UnauthenticatedError),
    "new token": (rotate_token, UnauthenticatedError),
    "new class tokens": (rotate_all_tokens, UnauthenticatedError),
}


@pytest.mark.parametrize("name", RESTRICTIONS)
def test_restriction_applies_only_to_later_arrivals(quiz, name):
    restrict, expected_error = RESTRICTIONS[name]
    token, principal, received_at = quiz.tokens["ann"], quiz.get_principal("ann"), quiz.now
    quiz.now += SECOND
    restrict(quiz)
    quiz.now += SECOND
    for sender in (token, principal):
        submission = submit_delayed(quiz, sender, received_at)
        assert (submission.student, submission.grade) == ("ann", 2)
        assert submission.submitted_at == received_at
    with pytest.raises(expected_error):
        submit_delayed(quiz, token, received_at + SECOND)


def test_spooled_submission_survives_every_restriction_together(quiz, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Spool(quiz.settings.data_dir / "spool").save_job(
        SubmissionJob(OWN_COURSE, "quiz", quiz.tokens["ann"], '{"a":111}', quiz.now, quiz.now, "k")
    )
    for restrict, _ in reversed(RESTRICTIONS.values()):
        quiz.now += SECOND
        restrict(quiz)
    quiz.services.start_serving()
    wait_until(quiz.list_submissions)
    assert [(item.student, item.grade) for item in quiz.list_submissions()] == [("ann", 2)]


def test_arrival_between_two_open_periods_is_rejected(quiz):
    for released in (True, False, True):
        quiz.now += HOUR
        quiz.release_solution(released)
    with pytest.raises(ConflictError, match="released"):
        submit_delayed(quiz, quiz.tokens["ann"], quiz.now - HOUR - SECOND)
    assert submit_delayed(quiz, quiz.tokens["ann"], quiz.now - SECOND).grade == 2


def test_replica_with_a_slow_clock_accepts_nothing_after_a_release(quiz):
    quiz.release_solution()
    quiz.now -= HOUR
    with pytest.raises(ConflictError, match="released"):
        quiz.submit("ann", a=111)


def test_running_server_takes_over_what_a_stopping_one_spools(quiz, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quiz.services.start_serving()
    quiz.submit("bob", a=111)
    Spool(quiz.settings.data_dir / "spool").save_job(
        SubmissionJob("stats", "quiz", quiz.tokens["ann"], '{"a":111}', quiz.now, quiz.now, "k")
    )
    wait_until(lambda: quiz.get_grade("ann").score == 2)


@pytest.mark.parametrize("ending", ["sign out", "expiry"])
def test_session_is_valid_until_it_ends(quiz, ending):
    accounts, ann = quiz.services.accounts, quiz.get_principal("ann")
    token, received_at = accounts.start_session(ann, lifetime=HOUR).token, quiz.now
    if ending == "sign out":
        quiz.now += SECOND
        accounts.end_session(accounts.authenticate(token))
    else:
        quiz.now += 2 * HOUR
        accounts.start_session(ann)  # Deletes the expired sessions.
    assert submit_delayed(quiz, token, received_at).grade == 2
    with pytest.raises(UnauthenticatedError):
        submit_delayed(quiz, token, min(quiz.now, received_at + HOUR))


@pytest.mark.parametrize("source", ["extension", "section"])
def test_extra_time_applies_until_it_is_revoked(quiz, source):
    move_ann_to_section(quiz, "B")
    section_due = {"B": quiz.now + DAY} if source == "section" else {}
    quiz.publish(due=quiz.now - HOUR, section_due=section_due)
    if source == "extension":
        quiz.grant_extension("ann", Extension(days=1))
    received_at = quiz.now
    quiz.now += SECOND
    if source == "extension":
        quiz.revoke_extension("ann")
    move_ann_to_section(quiz, "C")
    assert submit_delayed(quiz, quiz.tokens["ann"], received_at).grade == 2
    with pytest.raises(ConflictError, match="closed"):
        quiz.submit("ann", a=111)


def test_later_extension_admits_an_earlier_late_arrival(quiz):
    quiz.publish(due=quiz.now - HOUR)
    quiz.now += SECOND
    quiz.grant_extension("ann", Extension(days=1))
    assert submit_delayed(quiz, quiz.tokens["ann"], quiz.now - SECOND).grade == 2


@pytest.mark.parametrize("source", ["policy", "extension"])
def test_stored_submission_keeps_the_attempt_that_it_had(quiz, source):
    quiz.publish(max_attempts=3 if source == "policy" else 1)
    if source == "extension":
        quiz.grant_extension("ann", Extension(attempts=2))
    quiz.submit("ann", a=5)
    with pause_grading():
        future = quiz.submit_async("ann", {"a": 111})
        wait_until(lambda: count_pending(quiz))
        quiz.now += SECOND
        quiz.publish(max_attempts=1)
        if source == "extension":
            quiz.revoke_extension("ann")
    submission = future.result(60)
    assert (submission.grade, submission.attempts_left["a"]) == (2, 0)
    assert quiz.list_extensions() == {}
    assert quiz.apply_regrade().changes == []
    with pytest.raises(ConflictError, match="No attempts"):
        quiz.submit("ann", a=6)
