"""A teacher's own grade, feedback or excusal in the LMS is changed only with staff's consent."""

import time

import pytest

from tests.lti.lti_fixture import AGS_CLAIM, DEEP_LINKING_PREFIX, TEACHER, parse_form, wait_until
from tests.lti.strict_platform import AGS_SCOPE_PREFIX, MockLineItem

pytestmark = pytest.mark.usefixtures("no_retry_delay")


def get_added_column(lti):
    (line_item,) = [item for item in lti.lms.line_items.values() if item.added_by_tool]
    return line_item


def test_a_teachers_grade_in_an_added_column_is_kept_until_staff_overwrite_it(moodle):
    moodle.open_course("ann", graded=False).set_override("ann", 5)
    moodle.wait_for_outbox()
    grade = get_added_column(moodle).get_grade("ann")
    grade.score, grade.by_teacher = 13, True
    moodle.set_override("ann", 6)
    (parked,) = moodle.wait_for_outbox()
    assert (grade.score, parked["remedy"]) == (13, "overwrite")
    assert "13 of 14" in parked["problem"]
    moodle.call_api("POST", "/lms/resend", json={"force": True}).raise_for_status()
    assert (moodle.wait_for_outbox(), round(grade.score, 6)) == ([], 6)


@pytest.mark.parametrize("earlier_grader", ["tool", "teacher"])
def test_an_excused_student_stays_excused(canvas, earlier_grader):
    grade = canvas.open_course("ann").get_grade("ann")
    if earlier_grader == "tool":
        canvas.set_override("ann", 5)
        canvas.wait_for_outbox()
    else:
        grade.written_at = time.time()
    grade.score, grade.excused = None, True
    canvas.set_override("ann", 6)
    (parked,) = canvas.wait_for_outbox()
    assert (grade.excused, grade.score, parked["remedy"]) == (True, None, "overwrite")


def test_staff_are_told_that_canvas_hides_an_excusal_with_no_earlier_grade(canvas):
    staff = canvas.open_course().launch("prof", TEACHER).browser
    assert "enter any grade in Canvas first" in staff.get(f"/courses/{canvas.course}/lms").text


def test_a_grade_entered_before_the_first_delivery_is_kept(lti):
    lti.open_course("ann").get_grade("ann").score = 2
    lti.set_override("ann", 6)
    assert (len(lti.wait_for_outbox()), lti.get_grade("ann").score) == (1, 2)


def test_a_teachers_grade_is_kept_after_a_score_happened_to_equal_it(lti):
    lti.open_course("ann").get_grade("ann").score = 0
    lti.set_override("ann", 0)
    assert lti.wait_for_outbox() == []
    lti.set_override("ann", 3)
    assert (len(lti.wait_for_outbox()), lti.get_grade("ann").score) == (1, 0)


def test_moodle_feedback_without_a_grade_is_kept(moodle):
    moodle.open_course("ann", "bob", graded=False).set_override("bob", 1)
    moodle.wait_for_outbox()
    grade = get_added_column(moodle).get_grade("ann")
    grade.comment, grade.by_teacher = "Excused.", True
    moodle.set_override("ann", 6)
    assert [row["remedy"] for row in moodle.wait_for_outbox()] == ["overwrite"]
    assert (grade.score, grade.comment) == (None, "Excused.")


@pytest.mark.parametrize("teachers_score", [5, 12], ids=["feedback only", "grade"])
def test_a_score_that_a_moodle_override_hides_is_not_reported_as_delivered(moodle, teachers_score):
    moodle.open_course("ann").set_override("ann", 5)
    moodle.wait_for_outbox()
    grade = moodle.get_grade("ann")
    grade.score, grade.by_teacher = teachers_score, True
    moodle.set_override("ann", 6)
    moodle.wait_for_outbox()
    moodle.call_api("POST", "/lms/resend", json={"force": True}).raise_for_status()
    (parked,) = moodle.wait_for_outbox()
    assert f"still shows {teachers_score} of 14" in parked["problem"]
    grade.score, grade.by_teacher = 6, False  # Without the override, the last score shows.
    moodle.set_override("ann", 7)
    assert (moodle.wait_for_outbox(), moodle.wait_for_score("ann")) == ([], 7)


def test_a_changed_maximum_in_moodle_is_not_a_teachers_grade(moodle):
    moodle.open_course("ann", "bob").set_override("ann", 5)
    moodle.set_override("bob", 5)
    moodle.wait_for_outbox()
    moodle.get_line_item()[1].rescale(100)
    moodle.get_grade("bob").score = 60
    moodle.set_override("ann", 7)
    moodle.set_override("bob", 7)
    assert [row["student"] for row in moodle.wait_for_outbox()] == ["bob"]
    assert moodle.wait_for_score("ann") == 50


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ("See me.", "See me."),
        ("{} Is x<y?", "Is x<y?"),
        ("<p>{}</p><p>See <b>me</b> &amp; Bo.</p><p>Soon.</p>", "See me & Bo.\nSoon."),
    ],
)
def test_moodle_gets_a_comment_that_keeps_a_teachers_feedback(moodle, edit, expected):
    moodle.open_course("ann", graded=False).submit_answers("ann", k="Noise hides the curve.")
    moodle.wait_for_outbox()
    grade = get_added_column(moodle).get_grade("ann")
    assert "awaits marking" in grade.comment
    grade.comment = edit.format(grade.comment)
    for points in (4, 5):
        moodle.set_override("ann", points)
        assert moodle.wait_for_outbox() == []
        summary, _, feedback = grade.comment.partition("\n")
        assert summary.startswith(f"seedgrade: {points} of 14 points")
        assert feedback == expected


@pytest.mark.parametrize("edit", [{}, {"score": 3}, {"comment": "See me."}])
def test_grades_move_to_a_column_that_the_activity_gains_later(moodle, edit):
    moodle.open_course("ann", graded=False).set_override("ann", 7)
    moodle.wait_for_outbox()
    vars(get_added_column(moodle).get_grade("ann")).update(edit)
    # "Select content" on an existing activity gives it a column, with the response's tag.
    picker = moodle.launch("prof", TEACHER, moodle.build_deep_link_changes())
    token = parse_form(moodle.submit_picker(picker, seeds="shared").text)[1]["JWT"]
    claims = moodle.lms.verify_tool_jwt(token, "tool", moodle.lms.issuer)
    tag = claims[DEEP_LINKING_PREFIX + "content_items"][0]["lineItem"].get("tag", "")
    own_column = moodle.lms.line_items["tool-1-7"] = MockLineItem("tool", 100, "7", tag)
    moodle.sign_in("prof", TEACHER, graded=False)
    assert wait_until(lambda: own_column.get_grade("ann").score) == 50
    assert len(moodle.lms.line_items) == (2 if edit else 1)
    assert moodle.get_status()["links"][0]["has_extra_column"] == bool(edit)
    moodle.sign_in("prof", TEACHER)  # The launch names a line item, so the other one is gone.
    assert not moodle.get_status()["links"][0]["has_extra_column"]


def test_a_copied_activity_with_two_columns_uses_its_own(moodle):
    moodle.lms.line_items |= {
        "added": MockLineItem("tool", 14, "7", "seedgrade:hw1", added_by_tool=True),
        "own": MockLineItem("tool", 100, "7"),
    }
    moodle.open_course("ann", graded=False).set_override("ann", 7)
    assert moodle.wait_for_outbox() == []
    assert [item.get_grade("ann").score for item in moodle.lms.line_items.values()] == [None, 50]


@pytest.mark.parametrize("cause", ["no scope", 403, 404])
def test_unreadable_grades_are_withheld_until_staff_allow_them_for_the_link(lti, cause):
    service = lti.build_claims("ann", [])[AGS_CLAIM]
    if cause == "no scope":
        service["scope"] = [AGS_SCOPE_PREFIX + "score"]
    else:
        lti.lms.faults["results"] = [cause] * 50
    changes = {AGS_CLAIM: service}
    lti.open_course("ann", "bob", changes=changes).get_grade("ann").score = 12
    lti.set_override("ann", 5)
    lti.set_override("bob", 6)
    assert [row["remedy"] for row in lti.wait_for_outbox()] == ["allow", "allow"]
    assert lti.lms.list_requests("scores") == []

    staff = lti.launch("prof", TEACHER, changes).browser
    page = staff.get(f"/courses/{lti.course}/lms").text
    assert page.count("Always send without checking") == 1
    action, fields = parse_form(page)
    fields = {"csrf": fields["csrf"], "link": "7", "action": "allow_unchecked"}
    staff.post(action, data=fields).raise_for_status()
    assert (lti.wait_for_score("ann"), lti.wait_for_score("bob")) == (5, 6)
    lti.sign_in("bob", changes=changes)
    lti.set_override("bob", 7)
    assert lti.wait_for_score("bob") == 7

    lti.call_api("PUT", "/lms/unchecked", json={"link": "7", "allowed": False}).raise_for_status()
    lti.set_override("bob", 8)
    assert (len(lti.wait_for_outbox()), lti.wait_for_score("bob")) == (1, 7)


def test_allowing_unchecked_scores_still_keeps_a_readable_grade(lti):
    lti.open_course("ann").get_grade("ann").score = 12
    lti.call_api("PUT", "/lms/unchecked", json={"link": "7", "allowed": True}).raise_for_status()
    lti.set_override("ann", 5)
    assert (len(lti.wait_for_outbox()), lti.wait_for_score("ann")) == (1, 12)
