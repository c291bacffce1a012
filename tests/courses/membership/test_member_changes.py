"""The audit trail of members, and the deadlines of their sections."""

import pytest

from seedgrade.courses import (
    ConflictError,
    Extension,
    ForbiddenError,
    InvalidValueError,
    NotFoundError,
    Policy,
)
from seedgrade.courses.grades.grade_records import ScoreChange
from seedgrade.courses.membership.roster_plan import MemberDetails
from tests.courses.course_fixture import ADMIN, parse_naive, parse_utc

DUE = parse_naive("2026-09-10 23:59")
LATER_DUE = parse_naive("2026-09-14 23:59")


def set_sections(course, **sections):
    people = [MemberDetails(id_, section=section) for id_, section in sections.items()]
    return course.services.roster.update_roster(course.staff, "stats", people)


def get_due_day(course, student):
    return course.get_student_assignment(student).offering.due.day


@pytest.mark.parametrize(
    "person",
    [
        MemberDetails("prof", "Somebody Else"),
        MemberDetails("PROF"),
        MemberDetails("admin"),
        MemberDetails("Admin"),
        MemberDetails("\uff41dmin"),
        MemberDetails("LMS"),
        MemberDetails("command  line"),
    ],
)
def test_staff_cannot_take_an_existing_or_reserved_id(course, person):
    with pytest.raises(ConflictError):
        course.services.roster.enrol_members(ADMIN, "stats", [person], "staff")


def test_only_the_admin_can_restore_or_edit_a_colleague(course):
    roster = course.services.roster
    course.enrol("ta", role="staff")
    with pytest.raises(ForbiddenError):
        roster.edit_member(course.staff, "stats", "ta", name="Somebody Else")
    roster.remove_member(ADMIN, "stats", "ta")
    for role in ("staff", "student"):
        with pytest.raises(ForbiddenError):
            roster.enrol_members(course.staff, "stats", [MemberDetails("ta")], role)
    course.enrol("ta", role="staff")
    assert course.get_principal("ta").role == "staff"


def test_renaming_is_audited_and_leaves_earlier_entries_unchanged(course):
    course.publish()
    course.services.roster.edit_member(course.staff, "stats", "prof", name="Pat Roe")
    (published,), (edited,) = map(course.list_audit_entries, ["publish", "edit"])
    assert (published.actor, published.actor_role, published.actor_name) == (
        "prof",
        "staff",
        "Prof",
    )
    assert list(map(str, edited.changes)) == ["Name: Prof -> Pat Roe"]


def test_bulk_enrolment_audits_every_student(course):
    ids = [f"s{number}" for number in range(27)]
    course.enrol(*ids)
    assert {entry.student for entry in course.list_audit_entries("enrol")} >= set(ids)


def test_section_deadline_applies_to_submissions_and_follows_the_student(course, answer_key):
    set_sections(course, ann="A", bob="B")
    course.publish(due=DUE, late_penalty=0.1, section_due={"B": LATER_DUE})
    assert [get_due_day(course, student) for student in ("ann", "bob", "00429")] == [10, 14, 10]
    course.now = parse_utc("2026-09-12 12:00")
    for student in ("ann", "bob"):
        course.submit(student, d=answer_key["d"])
    assert [course.get_grade(student).score for student in ("ann", "bob")] == [2.4, 3]
    assert course.preview_regrade().changes == []
    assert set_sections(course, ann="B", bob="A").score_changes == {
        "hw1": [ScoreChange("ann", 2.4, 3)]
    }
    # The move adds no penalty to submitted work, unless staff revoke the extension that it grants.
    assert [get_due_day(course, student) for student in ("ann", "bob")] == [14, 14]
    assert list(course.list_extensions()) == ["bob"]
    assert course.preview_regrade().changes == []
    assert course.revoke_extension("bob").score == 2.4
    course.publish(due=DUE, late_penalty=0.1)
    assert course.get_grade("ann").score == 2.4


def test_move_to_an_earlier_deadline_extends_only_a_student_who_would_be_penalized(course):
    set_sections(course, ann="B", bob="B")
    course.publish(due=DUE, late_penalty=0.1, section_due={"B": LATER_DUE})
    course.submit("ann", k="Sent before both deadlines.")
    course.grant_extension("bob", Extension(days=1, attempts=2, reason="Ill"))
    course.now = parse_utc("2026-09-15 12:00")
    course.submit("bob", k="Sent within the extension, and not marked yet.")
    for student in ("ann", "bob"):
        course.services.roster.edit_member(course.staff, "stats", student, section="A")
    assert [get_due_day(course, student) for student in ("ann", "bob")] == [10, 15]
    assert course.get_grade("bob").days_late == 0
    assert course.list_extensions()["bob"].attempts == 2


def test_section_deadline_closes_earlier_or_later_than_the_class(course):
    set_sections(course, ann="A", bob="B")
    early_due = parse_naive("2026-09-05 23:59")
    closes = parse_naive("2026-09-11 23:59")
    course.publish(due=DUE, closes=closes, section_due={"A": early_due, "B": LATER_DUE})
    course.now = parse_utc("2026-09-08 12:00")
    with pytest.raises(ConflictError):
        course.submit("ann", e=1)
    course.now = parse_utc("2026-09-15 12:00")
    assert course.submit("bob", e=1.23456).counted == ["e"]
    with pytest.raises(ConflictError, match="later deadline of section B"):
        course.release_solution()


def test_late_enrolment_and_extension_start_from_the_section_deadline(course):
    set_sections(course, bob="B")
    course.publish(due=DUE, section_due={"B": LATER_DUE})
    course.tokens["cy"] = set_sections(course, cy="B").students[0].token
    course.grant_extension("bob", Extension(days=2))
    assert [get_due_day(course, student) for student in ("cy", "bob")] == [14, 16]
    assert course.get_grade("cy").score is None


def test_unknown_section_is_rejected(course):
    set_sections(course, ann="A")
    with pytest.raises(InvalidValueError, match='Its sections are "A"'):
        course.publish(due=DUE, section_due={"a": LATER_DUE})
    course.publish()
    with pytest.raises(NotFoundError, match="no section 'B'"):
        course.get_gradebook("B")
    assert [grade.student for grade in course.get_gradebook("A").grades] == ["ann"]


def test_policy_preview_names_lowered_scores_and_superseded_extensions(course, answer_key):
    course.publish(due=DUE)
    course.submit("ann", d=answer_key["d"])
    course.grant_extension("bob", Extension(due=parse_naive("2026-09-12 23:59")))
    arguments = (course.staff, "stats", "hw1", Policy("shared", due=LATER_DUE, points={"d": 2}))
    preview = course.services.offerings.change_policy(*arguments, dry_run=True)
    assert preview.lowered_scores == [ScoreChange("ann", 3, 2)]
    assert preview.warnings == [
        "With this deadline, an extension no longer gives extra time to bob."
    ]
    assert course.get_grade("ann").score == 3
    assert course.services.offerings.change_policy(*arguments) == preview
    view = course.get_student_assignment("bob")
    assert (view.offering.due.day, view.has_extra_time) == (14, False)
