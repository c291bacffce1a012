"""Isolation between registrations, and of answer keys between courses."""

import pytest

from tests.api.course_client import assert_problem
from tests.lti.lti_fixture import ADMIN, TEACHER


@pytest.mark.parametrize(
    ("family", "other"),
    [("canvas", ("other", "1")), ("moodle", ("tool", "2"))],
    ids=["client", "deployment"],
)
def test_registrations_with_same_issuer_have_separate_courses_and_members(
    create_lti_fixture, family, other
):
    first = create_lti_fixture(family).register_platform().open_course("ann")
    second = create_lti_fixture(first.lms, *other).register_platform().open_course("ann")
    assert first.course != second.course
    first.set_override("ann", 5)
    assert (first.wait_for_score("ann"), second.wait_for_score("ann")) == (5, None)
    for member_id in ("ann", "prof"):
        assert second.call_api("GET", "", first.tokens[member_id]).status_code == 403
    first.sign_in("bob")
    assert second.list_member_ids() == ["ann", "prof"]


def test_registrations_with_same_issuer_have_separate_access_tokens(canvas, create_lti_fixture):
    """The registrations share a token URL, a host, and all user and context ids."""
    first, second = (
        canvas.open_course("ann"),
        create_lti_fixture(canvas.lms, "other").register_platform().open_course("ann"),
    )
    for lti, points in ((first, 5), (second, 6), (first, 7)):
        lti.set_override("ann", points)
        assert lti.wait_for_score("ann") == points
    sent = [
        (request.client, request.body["scoreGiven"])
        for request in canvas.lms.list_requests("scores")
    ]
    assert sent == [("tool", 5), ("other", 6), ("tool", 7)]

    assert "Audience" in assert_problem(first.launch(changes={"aud": "other"}), 403)
    login = {"iss": canvas.lms.issuer, "login_hint": "1"}
    assert "needs a client_id" in assert_problem(canvas.api.post("/lti/login", data=login), 422)


def test_key_of_one_platform_is_rejected_for_another(canvas, create_lti_fixture):
    second = create_lti_fixture("canvas", "other").register_platform()
    second.lms.kid = "theirs"
    second.open_course()
    assert canvas.launch("prof", TEACHER, sign=second.lms.sign).status_code == 403


def test_student_cannot_publish_own_assignment_in_course_they_teach(moodle):
    moodle.open_course("ann")
    sandbox = {"context": "sandbox", "link": "8"}
    assert "student in Statistics 2" in assert_problem(
        moodle.launch("ann", TEACHER, **sandbox), 403
    )

    graded = moodle.course
    other = {"assignment": "resampling", "seeds": "shared"}
    moodle.course = moodle.sign_in("ann", TEACHER, custom=other, **sandbox).course
    staff = {"staff": [{"id": "friend"}]}
    friend = moodle.call_api("POST", "/staff", moodle.tokens["ann"], json=staff).json()["staff"][0]
    moodle.sign_in("ann", custom=other, **sandbox)
    assert moodle.call_api("GET", "/assignments/hw1/solution", friend["token"]).status_code == 404
    publish = {"token": friend["token"], "json": {"seeds": "personal"}}
    assert "has been staff" in assert_problem(
        moodle.call_api("PUT", "/assignments/hw1", **publish), 403
    )
    guesses = {"file": ("class.csv", "student,e\n1,8.97\n")}
    headers = {"Authorization": f"Bearer {friend['token']}"}
    oracle = moodle.api.post("/api/v1/assignments/hw1/bulk", files=guesses, headers=headers)
    assert oracle.status_code == 403

    moodle.services.offerings.release_solution(ADMIN, graded, "hw1")
    assert moodle.call_api("PUT", "/assignments/hw1", **publish).is_success


def test_student_cannot_join_staff_of_course_with_same_assignment(moodle):
    moodle.open_course("ann")
    section = {"context": "3", "link": "8"}
    moodle.sign_in("colleague", TEACHER, **section)
    assert "grading hw1" in assert_problem(moodle.launch("ann", TEACHER, **section), 403)
    moodle.call_api("PUT", "/assignments/hw1", json={"seeds": "shared", "due": "2020-01-01"})
    assert moodle.sign_in("ann", TEACHER, **section).role == "staff"


def test_status_reports_student_who_previously_taught_assignment(moodle):
    moodle.sign_in("ann", TEACHER, context="3", link="8")
    moodle.open_course("ann", "bob")
    (conflict,) = moodle.get_status()["insiders"]
    assert (conflict["student"], conflict["assignments"]) == ("ann", ["hw1"])


def test_release_is_blocked_while_other_course_uses_shared_seeds(moodle):
    other_course_id = moodle.open_course(context="3", link="8").course
    moodle.open_course()
    release = ("PUT", "/assignments/hw1/release", moodle.tokens["prof"])
    assert "Another course" in assert_problem(moodle.call_api(*release), 409)
    moodle.services.offerings.withdraw_offering(ADMIN, other_course_id, "hw1")
    assert moodle.call_api(*release).is_success


def test_teacher_who_switched_to_student_role_can_teach_other_section(moodle):
    moodle.open_course().sign_in("prof")
    assert moodle.sign_in("prof", TEACHER, context="3", link="8").role == "staff"


def test_teacher_keeps_own_course_after_joining_another_as_student(moodle):
    moodle.sign_in("ann", TEACHER, context="3", link="8")
    moodle.open_course("ann")
    assert moodle.sign_in("ann", TEACHER, context="3", link="8").role == "staff"
