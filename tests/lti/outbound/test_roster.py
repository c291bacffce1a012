from datetime import timedelta

import pytest

from seedgrade.courses.lms import users
from tests.api.course_client import assert_problem
from tests.lti.lti_fixture import LEARNER, NRPS_CLAIM, ROLE_PREFIX, TEACHER


def build_member(user, roles=("Learner",), **extra):
    return {"user_id": user, "roles": list(roles), "name": str(user).title(), **extra}


def serve_roster(lti, *members):
    lti.lms.rosters["2"] = [build_member("prof", ["Instructor"]), *members]
    return {NRPS_CLAIM: {"context_memberships_url": lti.lms.build_service_url("/2/memberships")}}


def sync_roster(lti):
    return lti.call_api("POST", "/lms/roster").raise_for_status().json()


def test_staff_launch_syncs_only_students_from_every_page(lti):
    students = [build_member(f"s{n:03}", LEARNER if n % 2 else ["Learner"]) for n in range(120)]
    others = [
        build_member("parent", [ROLE_PREFIX + "membership#Mentor"]),
        build_member("left", status="Inactive"),
        build_member("colleague", TEACHER),
        build_member("dean", [ROLE_PREFIX + "institution/person#Student"]),
    ]
    lti.lms.faults["memberships"] = [None, 503]
    lti.open_course(changes=serve_roster(lti, *students, *others))
    assert lti.list_member_ids() == ["prof", *(student["user_id"] for student in students)]
    lti.open_course(changes=serve_roster(lti))
    assert len(lti.lms.list_requests("memberships")) == 4


def test_synced_student_gets_grade_and_keeps_member_id_at_launch(moodle):
    moodle.open_course(changes=serve_roster(moodle, build_member(17, lis_person_sourcedid="00429")))
    moodle.set_override("00429", 5)
    assert moodle.wait_for_score("17") == 5
    assert moodle.sign_in("17").id == "00429"


def test_removed_student_loses_access_and_keeps_grades(moodle, answer_key):
    moodle.open_course(
        "ann", "bob", changes=serve_roster(moodle, build_member("ann"), build_member("bob"))
    )
    moodle.submit_answers("ann", d=answer_key["d"])
    moodle.call_api("POST", "/students", json={"students": [{"id": "auditor"}]})
    serve_roster(moodle, build_member("bob", status="Deleted"), build_member("cy"))
    assert sync_roster(moodle) == {"students": 1, "added": ["cy"], "removed": ["ann", "bob"]}
    assert moodle.call_api("GET", "", moodle.tokens["ann"]).status_code == 401
    assert moodle.get_status()["not_in_lms"] == ["auditor"]
    serve_roster(moodle, build_member("ann"), build_member("cy"))
    assert sync_roster(moodle)["added"] == ["ann"]
    grades = moodle.call_api("GET", "/assignments/hw1/grades").json()["grades"]
    assert (grades[0]["student"], grades[0]["score"]) == ("ann", 3)


def test_unlisted_staff_are_kept_until_launch_expires(moodle, monkeypatch):
    moodle.open_course(
        changes=serve_roster(
            moodle, build_member("marker"), build_member("gone", status="Inactive")
        )
    )
    for user in ("marker", "siteadmin", "gone"):
        moodle.sign_in(user, TEACHER)
    assert sync_roster(moodle)["removed"] == ["gone"]
    monkeypatch.setattr(users, "LAUNCH_LIFETIME", timedelta(0))
    assert sync_roster(moodle)["removed"] == ["marker", "siteadmin"]
    assert (sync_roster(moodle)["added"], moodle.list_member_ids()) == ([], ["prof"])


def test_student_who_launches_during_sync_is_kept(moodle):
    moodle.open_course(changes=serve_roster(moodle))
    moodle.lms.faults["memberships"] = [lambda: moodle.sign_in("ann") and None]
    assert sync_roster(moodle)["removed"] == []
    assert moodle.list_member_ids("student") == ["ann"]


@pytest.mark.parametrize(
    ("faults", "status", "reason"),
    [
        ([None, 500, 500, 500], 503, "500"),
        ([(200, {"members": []}, {})], 409, "empty"),
        ([(200, {"members": [{"name": "x"}]}, {})], 422, "no members.0.user_id"),
        ([(200, "<html>", {})], 503, "not JSON"),
        ([(200, {"members": []}, {"Link": '<memberships>; rel="next"'})], 422, "repeats a page"),
    ],
)
def test_incomplete_roster_removes_no_members(moodle, faults, status, reason):
    moodle.open_course(changes=serve_roster(moodle, *(build_member(f"s{n}") for n in range(60))))
    moodle.lms.faults["memberships"] = list(faults)
    assert reason in assert_problem(moodle.call_api("POST", "/lms/roster"), status)
    assert len(moodle.list_member_ids("student")) == 60


def test_next_page_must_be_on_allowed_origin(moodle, create_lms):
    other_lms = create_lms("moodle")
    moodle.open_course(changes=serve_roster(moodle))
    link_header = {"Link": f'<{other_lms.build_service_url("/2/memberships")}>; rel="next"'}
    moodle.lms.faults["memberships"] = [(200, {"members": []}, link_header)]
    assert "not a registered address" in assert_problem(moodle.call_api("POST", "/lms/roster"), 422)
    assert other_lms.requests == []


def test_missing_roster_service_is_reported(moodle):
    assert "does not share" in assert_problem(
        moodle.open_course().call_api("POST", "/lms/roster"), 409
    )
