"""Causes' students, groups of unexplained answers, and reviews."""

import pytest

from seedgrade.courses import ConflictError, InvalidValueError
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.courses.versions import StaleVersionError
from tests.courses.course_fixture import ADMIN, parse_naive, parse_utc
from tests.web.staff.factories import SIGMA_AS_VARIANCE

UNEXPLAINED = [12.345678, 23.456789, 34.567891]


def list_groups(course, section=None):
    groups = course.services.wrong_answers.list_answer_groups(course.staff, "stats", "hw1", section)
    return [(group.part, [answer.student for answer in group.answers]) for group in groups]


def review_answers(course, part, submission_numbers, **options):
    grades = course.services.wrong_answers.review_answers(
        course.staff, "stats", "hw1", part, submission_numbers, **options
    )
    return [grade.score for grade in grades]


def test_cause_lists_current_and_fixed_students(course, answer_key):
    course.publish()
    for student in ("ann", "bob", "00429"):
        course.submit(student, **SIGMA_AS_VARIANCE)
    correct_answers = {part: answer_key[part] for part in SIGMA_AS_VARIANCE}
    course.submit("ann", **correct_answers)
    course.submit("bob", **correct_answers | {"d": UNEXPLAINED})
    (record,) = course.services.wrong_answers.list_causes(course.staff, "stats", "hw1")
    assert [(entry.student, entry.certainty) for entry in record.students] == [
        ("00429", "confirmed")
    ]
    assert [(entry.student, entry.certainty, entry.wrong_parts) for entry in record.fixed] == [
        ("ann", "confirmed", []),
        ("bob", "confirmed", ["d"]),
    ]
    dashboard = course.get_dashboard()
    assert [(cause.students, cause.fixed) for cause in dashboard.causes] == [(1, 2)]
    assert dashboard.possible_causes == []


def test_possible_cause_is_not_counted_as_confirmed(course):
    course.publish()
    result = course.submit("ann", i={"linear": 18, "quadratic": 59, "cubic": 23})
    assert result.parts["i"].causes[0].certainty == "possible"
    dashboard = course.get_dashboard()
    assert dashboard.causes == []
    assert [(cause.students, cause.fixed) for cause in dashboard.possible_causes] == [(1, 0)]


def test_groups_ignore_rounding_and_omit_explained_or_incomplete_answers(course, answer_key):
    course.publish()
    course.enrol("cy", "di", "ed", "flo", "gil", "hal")
    course.services.roster.enrol_members(
        ADMIN, "stats", [MemberDetails(each, each.title(), section="A") for each in ("gil", "hal")]
    )
    course.submit("ann", d=[12.3457, 23.4568, 34.5679])
    course.submit("gil", d=dict(zip(answer_key["d"], UNEXPLAINED, strict=True)))
    course.submit("hal", d="[1] 12.34567 23.45678 34.56789")
    course.submit("bob", d=[12.3457, 23.4568, 34.5779])
    for student in ("cy", "di"):
        course.submit(student, **SIGMA_AS_VARIANCE)
    for student in ("ed", "flo"):
        course.submit(student, d={"linear": answer_key["d"]["linear"]})
    assert list_groups(course) == [("d", ["ann", "gil", "hal"])]
    assert list_groups(course, "A") == [("d", ["gil", "hal"])]


def test_credit_is_a_minimum_that_survives_a_regrade(course, answer_key):
    course.publish()
    for student in ("ann", "bob"):
        course.submit(student, d=UNEXPLAINED)
    both = {"ann": 1, "bob": None}
    assert review_answers(course, "d", both, points=1.5, comment="Mind the intercept.") == [1.5] * 2
    report = course.get_student_assignment("bob").parts["d"].report
    assert (report.status, report.score) == ("partial", 1.5)
    assert report.feedback.endswith("Comment from staff: Mind the intercept.")
    assert course.submit("ann", d=answer_key["d"]).grade == 3
    assert course.apply_regrade().changes == []
    assert review_answers(course, "d", both) == [3, 0]
    assert len(course.list_audit_entries("review")) == 4


def test_credit_has_the_late_penalty_of_its_own_answer(course):
    course.publish(due=parse_naive("2026-09-02 12:00"), late_penalty=0.1)
    course.submit("ann", d=UNEXPLAINED)
    course.now = parse_utc("2026-09-03 12:00")
    course.submit("bob", d=UNEXPLAINED)
    course.submit("ann", d=[1.234567, 2.345678, 3.456789])
    assert review_answers(course, "d", {"ann": 1, "bob": 1}, points=3) == [3, 2.7]


def test_rejected_review_changes_nobody(course):
    course.publish()
    course.submit("ann", d=UNEXPLAINED, k="Noise.")
    with pytest.raises(ConflictError, match="bob hasn't answered"):
        review_answers(course, "d", {"ann": 1, "bob": 1}, points=1)
    for part, points in (("d", 3.5), ("d", -1), ("d", float("nan")), ("k", 1)):
        with pytest.raises(InvalidValueError):
            review_answers(course, part, {"ann": 1}, points=points)
    assert course.get_grade("ann").score == 0
    version = course.services.courses.get_version(course.staff, "stats")
    review_answers(course, "d", {"ann": 1}, points=1, expected_version=version)
    with pytest.raises(StaleVersionError, match="Credit for part d"):
        review_answers(course, "d", {"ann": 1}, points=2, expected_version=version)
