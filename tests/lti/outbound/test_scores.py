"""Grade passback, for each way in which Canvas and Moodle respond to a score."""

import threading
import time
from datetime import datetime

import pytest

from seedgrade.courses.lms import deliveries
from seedgrade.lti.outbound import http_client
from tests.lti.lti_fixture import ABSENT, ADMIN, AGS_CLAIM, TEACHER, parse_form, wait_until
from tests.lti.strict_platform import AGS_SCOPE_PREFIX, SCOPES, MockLineItem


def list_score_statuses(lti):
    return [request.status for request in lti.lms.list_requests("scores")]


def test_submission_with_client_token_reaches_gradebook(lti, answer_key):
    lti.open_course("ann")
    renewed = lti.call_api("POST", "/tokens/ann", lti.tokens["ann"])
    lti.tokens["ann"] = renewed.raise_for_status().json()["token"]
    lti.submit_answers("ann", d=answer_key["d"])
    assert lti.wait_for_score("ann") == 3
    (request,) = lti.lms.list_requests("scores")
    submitted = datetime.fromisoformat(request.body["submission"]["submittedAt"])
    received = lti.services.grades.get_grade(ADMIN, lti.course, "hw1", "ann").last_submitted_at
    assert abs((submitted - received).total_seconds()) < 0.002
    assert lti.get_grade("ann").attempts == (1 if lti.lms.family == "canvas" else 0)
    assert lti.get_status()["links"][0]["delivered"] == 1


def test_unmarked_prose_marks_and_overrides_are_sent_as_fully_graded(lti, answer_key):
    lti.open_course("ann").submit_answers("ann", d=answer_key["d"], k="Noise hides the curve.")
    assert lti.wait_for_score("ann") == 3
    lti.call_api("PUT", "/assignments/hw1/marks/ann", json={"part": "k", "points": 1})
    assert lti.wait_for_score("ann") == 4
    lti.set_override("ann", 0)
    assert lti.wait_for_score("ann") == 0
    assert list_score_statuses(lti) == [200, 200, 200]
    assert {request.body["gradingProgress"] for request in lti.lms.list_requests("scores")} == {
        "FullyGraded"
    }
    assert len({request.body["scope"] for request in lti.lms.list_requests("token")}) == len(
        lti.lms.list_requests("token")
    )


def test_latest_score_is_sent_after_503_without_blocking_writes(lti):
    lti.open_course("ann")
    request_received, release_event = threading.Event(), threading.Event()
    lti.lms.faults["scores"] = [lambda: (request_received.set(), release_event.wait(30), 503)[-1]]
    lti.set_override("ann", 5)
    assert request_received.wait(30)
    lti.set_override("ann", 8)
    release_event.set()
    assert lti.wait_for_score("ann") == 8
    assert list_score_statuses(lti) == [503, 200]


def test_score_rejected_as_stale_is_resent_with_new_timestamp(lti):
    lti.open_course("ann").set_override("ann", 4)
    lti.wait_for_outbox()
    lti.get_grade("ann").written_at = time.time() + 3
    lti.set_override("ann", 5)
    assert lti.wait_for_score("ann") == 5
    assert list_score_statuses(lti)[1] == {"moodle": 409, "canvas": 400}[lti.lms.family]


def test_delayed_request_cannot_overwrite_later_grade(lti, monkeypatch):
    lti.open_course("ann")
    monkeypatch.setattr(http_client, "IO_TIMEOUT_SECONDS", 0.5)
    release_event = threading.Event()
    lti.lms.faults["scores"] = [lambda: release_event.wait(30) and None]
    lti.set_override("ann", 5)
    wait_until(lambda: "in time" in (lti.list_deliveries("waiting")[0]["problem"] or ""))
    lti.set_override("ann", 8)
    assert lti.wait_for_score("ann") == 8
    release_event.set()
    wait_until(
        lambda: 5 in [request.body["scoreGiven"] for request in lti.lms.list_requests("scores")]
    )
    assert lti.wait_for_score("ann") == 8


def test_deleted_grade_is_cleared_only_with_force(lti):
    lti.open_course("ann").set_override("ann", 5)
    assert lti.wait_for_score("ann") == 5
    lti.call_api("DELETE", "/assignments/hw1/overrides/ann").raise_for_status()
    assert [row["remedy"] for row in lti.wait_for_outbox()] == ["clear"]
    lti.call_api("POST", "/lms/resend", json={"everything": True})
    assert lti.wait_for_score("ann") == 5
    lti.call_api("POST", "/lms/resend", json={"student": "ann", "force": True})
    assert lti.wait_for_score("ann") is None
    assert lti.wait_for_outbox() == []


def test_non_student_grade_is_parked_until_next_launch(lti):
    lti.open_course("ann", "bob")
    lti.lms.non_students.add("ann")
    lti.set_override("ann", 5)
    lti.set_override("bob", 6)
    (parked,) = lti.wait_for_outbox()
    assert parked["student"] == "ann"
    assert "a student" in parked["problem"]
    assert sorted(list_score_statuses(lti)) == [200, {"moodle": 400, "canvas": 422}[lti.lms.family]]
    lti.lms.non_students.clear()
    lti.sign_in("ann")
    assert (lti.wait_for_score("ann"), lti.wait_for_score("bob")) == (5, 6)


def test_manual_canvas_change_is_kept_until_staff_overwrite_it(canvas):
    canvas.open_course("ann").set_override("ann", 5)
    assert canvas.wait_for_score("ann") == 5
    canvas.get_grade("ann").score = 12
    canvas.set_override("ann", 6)
    (parked,) = canvas.wait_for_outbox()
    assert (parked["remedy"], canvas.wait_for_score("ann")) == ("overwrite", 12)
    assert "12 of 14" in parked["problem"]

    staff = canvas.launch("prof", TEACHER).browser
    page = staff.get(f"/courses/{canvas.course}/lms").text
    assert "Somebody changed this in the LMS" in page
    action, fields = parse_form(page)
    response = staff.post(action, data=fields | {"action": "force"})
    assert "1 grade will be sent again" in response.text
    assert canvas.wait_for_score("ann") == 6


def test_score_with_lost_response_is_not_treated_as_manual_change(canvas):
    canvas.open_course("ann")
    canvas.lms.faults["scores"] = ["disconnect after processing"]
    canvas.set_override("ann", 5)
    wait_until(lambda: canvas.get_grade("ann").score)
    canvas.set_override("ann", 8)
    assert canvas.wait_for_score("ann") == 8


def test_moodle_override_is_preserved(moodle):
    moodle.open_course("ann")
    moodle.get_grade("ann").score, moodle.get_grade("ann").by_teacher = 12, True
    moodle.set_override("ann", 5)
    assert (moodle.wait_for_score("ann"), list_score_statuses(moodle)) == (12, [])
    assert moodle.wait_for_outbox()[0]["remedy"] == "overwrite"


@pytest.mark.parametrize("failure", [400, 403, (200, [{"resultScore": "x"}], {})])
def test_unreadable_lms_grade_is_kept_until_staff_overwrite_it(canvas, failure):
    canvas.open_course("ann")
    canvas.get_grade("ann").score = 12
    canvas.lms.faults["results"] = [failure] * 2
    canvas.set_override("ann", 5)
    (parked,) = canvas.wait_for_outbox()
    assert (parked["remedy"], list_score_statuses(canvas)) == ("allow", [])
    assert "could not be read" in parked["problem"]
    canvas.call_api("POST", "/lms/resend", json={"force": True}).raise_for_status()
    assert canvas.wait_for_score("ann") == 5


def test_locked_grade_is_parked_at_attempt_limit_and_can_be_resent(
    moodle, no_retry_delay, monkeypatch
):
    monkeypatch.setattr(deliveries, "MAX_DELIVERY_ATTEMPTS", 4)
    moodle.open_course("ann")
    moodle.get_grade("ann").locked = True
    moodle.set_override("ann", 5)
    (parked,) = moodle.wait_for_outbox()
    assert "locked" in parked["problem"]
    assert list_score_statuses(moodle) == [500] * 4
    moodle.get_grade("ann").locked = False
    assert moodle.call_api("POST", "/lms/resend").json() == {"grades": 1}
    assert moodle.wait_for_score("ann") == 5


@pytest.mark.parametrize("status", [422, 404])
def test_grade_for_unpublished_assignment_is_parked_and_can_be_resent(
    canvas, no_retry_delay, status
):
    canvas.open_course("ann")
    canvas.get_line_item()[1].published = False
    canvas.lms.faults["scores"] = [404] if status == 404 else []
    canvas.set_override("ann", 5)
    (parked,) = canvas.wait_for_outbox()
    assert "unpublished" in parked["problem"]
    assert list_score_statuses(canvas) == [status]
    canvas.get_line_item()[1].published = True
    canvas.call_api("POST", "/lms/resend")
    assert canvas.wait_for_score("ann") == 5


@pytest.mark.parametrize(
    "throttle", [(429, b"", {"Retry-After": "1"}), (403, b"Rate Limit Exceeded", {})]
)
def test_throttled_request_is_retried_after_requested_delay(canvas, no_retry_delay, throttle):
    canvas.open_course("ann")
    canvas.lms.faults["scores"] = [throttle]
    canvas.set_override("ann", 5)
    assert canvas.wait_for_score("ann") == 5
    first, second = canvas.lms.list_requests("scores")
    assert second.timestamp - first.timestamp >= 1


def test_access_token_is_renewed_once_after_401(moodle):
    moodle.open_course("ann", "bob")
    moodle.lms.faults["scores"] = [401]
    moodle.set_override("ann", 5)
    assert moodle.wait_for_score("ann") == 5
    scopes = [request.body["scope"] for request in moodle.lms.list_requests("token")]
    assert sum(scope.endswith("/score") for scope in scopes) == 2
    moodle.lms.faults["scores"] = [401] * 5
    moodle.set_override("bob", 5)
    assert "401" in moodle.wait_for_outbox()[0]["problem"]
    assert list_score_statuses(moodle) == [401, 200, 401, 401]


def test_grades_wait_until_lms_has_rotated_key(moodle, no_retry_delay):
    moodle.open_course("ann")
    moodle.services.lms.signing_keys.rotate_keys(ADMIN)
    moodle.set_override("ann", 5)
    assert "public key" in wait_until(lambda: moodle.list_deliveries("waiting")[0]["problem"])
    moodle.register_platform()
    assert moodle.wait_for_score("ann") == 5


def test_missing_line_item_is_created_once(lti, no_retry_delay):
    students = [f"s{n}" for n in range(6)]
    lti.open_course(*students, graded=False).register_platform(active=False)
    for student in students:
        lti.set_override(student, 7)
    lti.lms.faults["lineitems"] = [None, "disconnect after processing"]
    lti.register_platform()
    assert lti.wait_for_outbox() == []
    (line_item,) = lti.lms.line_items.values()
    assert [line_item.get_grade(student).score for student in students] == [7] * 6


def test_line_item_absent_from_launch_is_looked_up(moodle):
    moodle.lms.line_items |= {
        "other": MockLineItem("tool", 10, "8"),
        "ours": MockLineItem("tool", 100, "7"),
    }
    service = moodle.build_claims("ann", [], graded=False)[AGS_CLAIM] | {
        "lineitem": "$LineItem.url"
    }
    moodle.open_course("ann", graded=False, changes={AGS_CLAIM: service}).set_override("ann", 7)
    assert moodle.wait_for_outbox() == []
    assert {
        name: line_item.get_grade("ann").score for name, line_item in moodle.lms.line_items.items()
    } == {
        "other": None,
        "ours": 50,
    }


@pytest.mark.parametrize(
    ("service", "reason"),
    [(ABSENT, "accepts no grades"), ({"scope": [AGS_SCOPE_PREFIX + "score"]}, "no column")],
)
def test_parked_grades_are_sent_after_grade_service_is_configured(moodle, service, reason):
    moodle.open_course("ann", changes={AGS_CLAIM: service}).set_override("ann", 7)
    assert reason in moodle.wait_for_outbox()[0]["problem"]
    moodle.open_course()
    assert moodle.wait_for_score("ann") == 7


def test_second_graded_link_gets_existing_grades_and_ungraded_link_gets_no_line_item(moodle):
    moodle.open_course("ann").set_override("ann", 7)
    moodle.open_course(link="8").open_course(link="9", graded=False)
    assert (moodle.wait_for_score("ann", "7"), moodle.wait_for_score("ann", "8")) == (7, 7)
    assert len(moodle.lms.line_items) == 2


def test_requests_are_limited_to_allowed_origins(moodle, create_lms):
    moodle.open_course("ann")
    other_lms = create_lms("moodle")
    moodle.lms.faults["scores"] = [
        (307, b"", {"Location": other_lms.build_service_url("/x/scores")})
    ]
    moodle.set_override("ann", 7)
    assert "307" in moodle.wait_for_outbox()[0]["problem"]
    service = {
        "scope": SCOPES,
        "lineitem": other_lms.build_service_url("/lineitems/1"),
    }
    moodle.open_course(changes={AGS_CLAIM: service})
    assert "not a registered address" in moodle.wait_for_outbox()[0]["problem"]
    assert other_lms.requests == []


def test_oversized_response_is_rejected(moodle, monkeypatch):
    moodle.open_course("ann")
    monkeypatch.setattr(http_client, "MAX_RESPONSE_BYTES", 2**20)
    moodle.lms.faults["scores"] = [(200, b"x" * 2**21, {})]
    moodle.set_override("ann", 7)
    assert "over 1 MiB" in moodle.wait_for_outbox()[0]["problem"]


def test_all_grades_are_resent_after_created_line_item_is_deleted(lti, no_retry_delay):
    lti.open_course("ann", "bob", graded=False).set_override("ann", 5)
    lti.wait_for_outbox()
    lti.lms.line_items.clear()
    lti.set_override("bob", 6)
    assert lti.wait_for_outbox() == []
    (line_item,) = lti.lms.line_items.values()
    assert (line_item.get_grade("ann").score, line_item.get_grade("bob").score) == pytest.approx(
        (5, 6)
    )


@pytest.mark.parametrize("graded", [True, False], ids=["graded", "ungraded"])
@pytest.mark.parametrize("replaced_first", [True, False])
def test_replacement_activity_gets_all_grades(lti, no_retry_delay, graded, replaced_first):
    lti.open_course("ann", "bob").set_override("ann", 5)
    lti.wait_for_outbox()
    lti.lms.line_items.clear()
    if replaced_first:
        lti.open_course(link="8", graded=graded)
    lti.set_override("bob", 6)
    if not replaced_first:
        assert ["deleted" in row["problem"] for row in lti.wait_for_outbox()] == [True, True]
        assert lti.lms.line_items == {}
        lti.open_course(link="8", graded=graded)
    assert lti.wait_for_outbox() == []
    (line_item,) = lti.lms.line_items.values()
    assert (line_item.get_grade("ann").score, line_item.get_grade("bob").score) == pytest.approx(
        (5, 6)
    )


def test_grade_earned_by_staff_as_student_is_not_left_parked(moodle):
    moodle.lms.non_students.add("prof")
    moodle.open_course("prof").submit_answers("prof", e=1.23456)
    assert "switched role" in moodle.wait_for_outbox()[0]["problem"]
    assert moodle.open_course().wait_for_outbox() == []
    assert moodle.call_api("POST", "/lms/resend").json() == {"grades": 0}
