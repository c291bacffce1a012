import pytest

from seedgrade.courses import ConflictError, InvalidValueError, UnauthenticatedError
from seedgrade.courses.membership.roster_plan import MemberDetails
from tests.courses.course_fixture import ADMIN


def test_staff_receive_no_token_for_existing_colleague(course):
    course.services.roster.enrol_without_tokens(ADMIN, "stats", [MemberDetails("dean")], "staff")
    (dean,) = course.services.roster.enrol_members(
        course.staff, "stats", [MemberDetails("dean")], "staff"
    )
    assert dean.token is None


def test_repeated_enrolment_preserves_tokens_and_details(course):
    people = [MemberDetails("ann", email="ann@x.edu"), MemberDetails(" cy ", "Cy\u00a0 Dee")]
    ann, cy = course.services.roster.enrol_members(course.staff, "stats", people)
    assert (ann.name, ann.email, ann.token) == ("Ann", "ann@x.edu", None)
    assert course.get_principal("ann").id == "ann"
    assert course.services.accounts.authenticate(cy.token).name == "Cy Dee"


@pytest.mark.parametrize(
    ("people", "error", "message"),
    [
        ([MemberDetails("429")], ConflictError, "probably 00429"),
        ([MemberDetails("ANN")], ConflictError, "probably ann"),
        ([MemberDetails("x"), MemberDetails("x ")], InvalidValueError, "twice"),
        ([MemberDetails("x\0")], InvalidValueError, "can't be an id"),
        ([MemberDetails("x", "a\0b")], InvalidValueError, "not text"),
    ],
)
def test_invalid_roster_enrols_nobody(course, people, error, message):
    with pytest.raises(error, match=message):
        course.services.roster.enrol_members(
            course.staff, "stats", [MemberDetails("fine"), *people]
        )
    students = course.services.roster.list_members(course.staff, "stats", "student")
    assert [student.id for student in students] == ["00429", "ann", "bob"]


def test_removed_student_loses_access_and_retains_grades(course, answer_key):
    course.publish()
    course.submit("ann", d=answer_key["d"])
    ann = course.get_principal("ann")
    course.services.roster.remove_member(course.staff, "stats", "ann")
    with pytest.raises(UnauthenticatedError):
        course.submit("ann", e=1)
    assert course.services.submissions.submit_answers(ann, "stats", "hw1", {"e": 1}).exception(60)
    assert len(course.get_gradebook().grades) == 2
    course.enrol("ann")
    assert course.get_student_assignment("ann").grade.score == 3


def test_role_change_revokes_tokens(course):
    course.services.roster.enrol_without_tokens(ADMIN, "stats", [MemberDetails("ann")], "student")
    assert course.get_principal("ann").role == "student"
    course.services.roster.enrol_without_tokens(ADMIN, "stats", [MemberDetails("ann")], "staff")
    with pytest.raises(UnauthenticatedError):
        course.get_principal("ann")


def test_all_student_tokens_are_reissued(course):
    issued = course.services.roster.reissue_student_tokens(course.staff, "stats")
    assert [course.services.accounts.authenticate(student.token).id for student in issued] == [
        "00429",
        "ann",
        "bob",
    ]
    with pytest.raises(UnauthenticatedError):
        course.get_principal("ann")
    assert course.get_principal("prof").role == "staff"
    assert len(course.list_audit_entries("reissue")) == 1
