import pytest

from tests.api.course_client import assert_problem
from tests.lti.lti_fixture import (
    ABSENT,
    ADMIN,
    CLAIM_PREFIX,
    DEEP_LINKING_PREFIX,
    TEACHER,
    parse_form,
)
from tests.support.compiled import build_archive


def select_content(lti, changes=None, settings=None, **choice):
    claim_changes = lti.build_deep_link_changes(**settings or {}) | (changes or {})
    action, fields = parse_form(
        lti.submit_picker(lti.launch("prof", TEACHER, claim_changes), **choice).text
    )
    assert action == f"{lti.lms.url}/return?course=2&id=3"
    return lti.lms.verify_tool_jwt(fields["JWT"], lti.client_id, lti.lms.issuer)


@pytest.mark.parametrize("seeds", ["shared", "personal"])
def test_deep_link_publishes_assignment_for_students_who_launch_it(lti, seeds):
    claims = select_content(lti, settings={"data": "opaque"}, seeds=seeds, timezone="Europe/Oslo")
    assert claims[CLAIM_PREFIX + "message_type"] == "LtiDeepLinkingResponse"
    assert (claims[CLAIM_PREFIX + "deployment_id"], claims[DEEP_LINKING_PREFIX + "data"]) == (
        "1",
        "opaque",
    )
    assert claims["nonce"]
    (item,) = claims[DEEP_LINKING_PREFIX + "content_items"]
    expected_custom = {"assignment": "hw1", "seeds": seeds, "timezone": "Europe/Oslo"}
    if lti.lms.family == "canvas":
        expected_custom["due_at"] = "$Canvas.assignment.dueAt.iso8601"
    assert item["custom"] == expected_custom
    assert item["lineItem"]["scoreMaximum"] == 14
    assert ("url" in item) == (lti.lms.family == "canvas")
    ann = lti.sign_in("ann", custom=item["custom"])
    offering = lti.services.offerings.get_offering(ann, ann.course, "hw1")
    assert (offering.policy.seeds, offering.timezone) == (seeds, "Europe/Oslo")


def test_the_picker_offers_the_courses_own_upload(lti):
    teacher = lti.sign_in("prof", TEACHER, custom={"assignment": "hw1", "seeds": "shared"})
    lti.services.compiled_uploads.upload_assignment(
        teacher, teacher.course, None, build_archive().content
    )
    assert 'value="diabetes"' in lti.launch("prof", TEACHER, lti.build_deep_link_changes()).text
    claims = select_content(lti, assignment="diabetes", seeds="personal")
    (item,) = claims[DEEP_LINKING_PREFIX + "content_items"]
    ann = lti.sign_in("ann", link="99", custom=item["custom"])
    view = lti.services.student_assignments.get_assignment(ann, ann.course, "diabetes")
    assert (view.offering.title, item["lineItem"]["scoreMaximum"]) == ("Diabetes", 6)


def test_copied_course_is_configured_from_link_parameters(lti):
    custom = select_content(lti, timezone="Europe/Oslo")[DEEP_LINKING_PREFIX + "content_items"][0][
        "custom"
    ]
    copy = lti.sign_in("prof", TEACHER, context="copy", link="99", custom=custom)
    offering = lti.services.offerings.get_offering(copy, copy.course, "hw1")
    assert (offering.policy.seeds, offering.timezone) == ("personal", "Europe/Oslo")
    assert len(lti.services.courses.list_visible_courses(ADMIN)) == 2


def test_request_without_data_or_context_returns_no_data_and_creates_no_course(moodle):
    assert DEEP_LINKING_PREFIX + "data" not in select_content(
        moodle, {CLAIM_PREFIX + "context": ABSENT}
    )
    assert moodle.services.courses.list_visible_courses(ADMIN) == []


def test_moodle_gets_integer_maximum_and_policy_is_preserved(moodle):
    moodle.open_course()
    policy = {"seeds": "shared", "max_attempts": 2, "points": {"d": 3.5}}
    moodle.call_api("PUT", "/assignments/hw1", json=policy).raise_for_status()
    assert (
        select_content(moodle)[DEEP_LINKING_PREFIX + "content_items"][0]["lineItem"]["scoreMaximum"]
        == 15
    )
    assert moodle.services.offerings.get_offering(ADMIN, moodle.course, "hw1").max_attempts == 2


def test_deep_link_requires_staff_and_valid_return_url(moodle):
    moodle.open_course()
    assert "teachers" in assert_problem(
        moodle.launch(changes=moodle.build_deep_link_changes()), 403
    )
    script = moodle.build_deep_link_changes(deep_link_return_url="javascript:alert(1)")
    assert "not an absolute URL" in assert_problem(moodle.launch("prof", TEACHER, script), 422)


def test_picker_token_survives_errors_and_is_single_use(moodle):
    moodle.open_course("ann").submit_answers("ann", e=1.5)
    picker = moodle.launch("prof", TEACHER, moodle.build_deep_link_changes())
    assert "and its seeds" in moodle.submit_picker(picker, seeds="").text
    assert "submitted with shared seeds" in moodle.submit_picker(picker, seeds="personal").text
    assert "JWT" in moodle.submit_picker(picker, seeds="shared").text
    assert "already made" in assert_problem(moodle.submit_picker(picker, seeds="shared"), 403)


def test_picker_is_rejected_after_demotion(moodle):
    picker = moodle.open_course().launch("prof", TEACHER, moodle.build_deep_link_changes())
    moodle.sign_in("prof")
    assert moodle.submit_picker(picker).status_code == 404


def test_staff_choose_assignment_for_link_without_parameters(moodle):
    picker = moodle.launch("prof", TEACHER, custom={})
    assert "Not ready yet" in moodle.launch("ann", custom={}).text
    assert moodle.submit_picker(picker).headers["location"].endswith("/assignments/hw1")
    assert moodle.launch("ann", custom={}).headers["location"].endswith("/assignments/hw1")


def test_link_without_seeds_opens_picker(moodle):
    picker = moodle.launch("prof", TEACHER, custom={"assignment": "hw1"})
    assert 'value="hw1" required checked' in picker.text
    assert "This link names hw1" in moodle.submit_picker(picker, "resampling").text
    assert moodle.submit_picker(picker).status_code == 303
    (course,) = moodle.services.courses.list_visible_courses(ADMIN)
    assert [
        offering.id for offering in moodle.services.offerings.list_offerings(ADMIN, course.id)
    ] == ["hw1"]


def test_unknown_assignment_is_reported(moodle):
    picker = moodle.launch("prof", TEACHER, custom={"assignment": "<hw9>", "seeds": "shared"})
    assert "names &lt;hw9&gt;, but there is no such assignment" in picker.text


def test_target_link_uri_can_specify_assignment(canvas):
    target = {
        CLAIM_PREFIX + "target_link_uri": f"{canvas.url}/lti/launch?assignment=hw1&seeds=shared"
    }
    assert canvas.sign_in("prof", TEACHER, target, custom={}).role == "staff"


def test_reassigning_link_does_not_clear_previous_grades(moodle):
    moodle.submit_picker(moodle.launch("prof", TEACHER, custom={}), seeds="shared")
    moodle.open_course("ann", "bob", custom={}).set_override("ann", 7)
    assert moodle.wait_for_score("ann") == 7
    moodle.call_api("PUT", "/assignments/resampling", json={"seeds": "shared"})
    moodle.call_api("PUT", "/assignments/resampling/overrides/bob", json={"points": 0})
    assert moodle.get_status()["unlinked"] == ["resampling"]

    staff = moodle.launch("prof", TEACHER, custom={}).browser
    action, fields = parse_form(staff.get(f"/courses/{moodle.course}/lms").text)
    change = {"action": "assign", "link": "7", "assignment": "resampling"}
    assert "The link is saved" in staff.post(action, data=fields | change).text
    assert (moodle.wait_for_score("ann"), moodle.wait_for_score("bob")) == (7, 0)
    assert [(row["student"], row["remedy"]) for row in moodle.wait_for_outbox()] == [
        ("ann", "clear")
    ]


def test_an_assignment_can_be_picked_with_students_own_seeds(moodle):
    picker = moodle.launch("prof", TEACHER, moodle.build_deep_link_changes())
    token = parse_form(moodle.submit_picker(picker, seeds="student").text)[1]["JWT"]
    claims = moodle.lms.verify_tool_jwt(token, "tool", moodle.lms.issuer)
    (item,) = claims[DEEP_LINKING_PREFIX + "content_items"]
    moodle.open_course(context="copy", link="9", custom=item["custom"])
    (offering,) = moodle.call_api("GET", "/assignments").json()
    assert offering["policy"]["seeds"] == "student"
