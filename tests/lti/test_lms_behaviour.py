"""Rosters, due dates, submissions and other behaviour of Moodle and Canvas."""

import json
import re
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from seedgrade.bulk.course_files import CourseFileService
from seedgrade.lti.configuration import find_canvas_service_origins, get_canvas_endpoints
from seedgrade.lti.outbound.http_client import LmsResponse
from tests.lti.lti_fixture import (
    ADMIN,
    AGS_CLAIM,
    CLAIM_PREFIX,
    DEEP_LINKING_PREFIX,
    HTTP_CLIENT,
    NRPS_CLAIM,
    ROLE_PREFIX,
    TEACHER,
    parse_form,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("no_retry_delay")
HW1 = {"assignment": "hw1", "seeds": "shared"}


def test_moodles_roster_names_are_unescaped(moodle):
    roster = {NRPS_CLAIM: {"context_memberships_url": f"{moodle.lms.url}/2/memberships"}}
    moodle.lms.rosters["2"] = [
        {"user_id": "5", "roles": ["Learner"], "name": "O&#039;Brien &amp; Sons"}
        | {"email": "o&amp;s@example.edu"}
    ]
    moodle.open_course(changes=roster)
    (student,) = moodle.services.roster.list_members(ADMIN, moodle.course, "student")
    assert (student.name, student.email) == ("O'Brien & Sons", "o&s@example.edu")


@pytest.mark.parametrize("launch_order", [["5", "6"], ["6", "5"]])
def test_an_lms_id_that_equals_a_classmates_number_is_matched_by_email(moodle, launch_order):
    people = {"5": ("Ann Lee", "ann@example.org", ""), "6": ("Bo Diaz", "bo@example.org", "5")}
    moodle.open_course()
    for subject in launch_order:
        name, email, number = people[subject]
        claims = {"name": name, "email": email, CLAIM_PREFIX + "lis": {"person_sourcedid": number}}
        moodle.set_override(moodle.sign_in(subject, changes=claims).id, int(subject))
    export = (
        'First name,Last name,ID number,Institution,Department,Email address,"External tool: '
        'Homework 1 (Real)",Course total (Real),Last downloaded from this course\n'
        "Ann,Lee,,,,ann@example.org,-,-,1\nBo,Diaz,5,,,bo@example.org,-,-,1\n"
    )
    course_files = CourseFileService(moodle.services, ADMIN, moodle.course)
    filled = course_files.export_gradebook("hw1", ("export.csv", export.encode()), out_of=14)
    assert re.findall(r"(\w+)@example.org,(\d)", filled.data.decode()) == [
        ("ann", "5"),
        ("bo", "6"),
    ]


def test_canvas_records_each_submission_once_and_takes_grades_past_its_limit(canvas, answer_key):
    submission = canvas.open_course("ann").submit_answers("ann", e=answer_key["e"])
    canvas.wait_for_outbox()
    grade = canvas.get_grade("ann")
    assert (grade.attempts, grade.submitted_at[:19]) == (1, submission["submitted_at"][:19])
    canvas.set_override("ann", 2)
    assert (canvas.wait_for_score("ann"), grade.attempts) == (2, 1)
    canvas.get_line_item()[1].max_attempts = 1
    canvas.submit_answers("ann", d=answer_key["d"])
    canvas.set_override("ann", 9)
    assert (canvas.wait_for_score("ann"), grade.attempts) == (9, 1)


def test_reinstalling_the_app_in_canvas_keeps_the_course(canvas):
    canvas.open_course("ann")
    canvas.deployment = "reinstalled"
    assert canvas.sign_in("ann").course == canvas.course


def test_each_student_has_their_own_due_date_from_canvas(canvas, answer_key):
    def launch(student, due_at):
        canvas.sign_in(student, custom=HW1 | {"due_at": due_at})
        return canvas.call_api("GET", "/assignments/hw1", canvas.tokens[student]).json()["offering"]

    canvas.open_course()
    assert launch("ann", "2020-02-02T04:59:00Z")["state"] == "closed"
    assert launch("bob", "2999-02-02T04:59:00Z")["due"].startswith("2999-02-02T04:59")
    assert launch("cy", "$Canvas.assignment.dueAt.iso8601")["due"] is None
    assert launch("ann", "2999-01-01T00:00:00Z")["state"] == "open"
    assert canvas.submit_answers("ann", e=answer_key["e"])["grade"] == 1
    configuration = canvas.api.get("/lti/canvas.json").json()
    assert configuration["custom_fields"]["due_at"] == "$Canvas.assignment.dueAt.iso8601"


def test_an_account_admin_with_no_enrolment_is_not_a_student(canvas):
    roles = [ROLE_PREFIX + "institution/person#Administrator", ROLE_PREFIX + "system/person#User"]
    assert "no role in this course" in canvas.open_course().launch("root", roles).text
    assert canvas.list_member_ids("student") == []


def test_deep_linking_follows_what_the_lms_accepts(canvas):
    def launch_picker(**settings):
        return canvas.launch("prof", TEACHER, canvas.build_deep_link_changes(**settings))

    assert launch_picker(accept_types=["file"]).status_code == 422
    page = canvas.submit_picker(launch_picker(accept_lineitem=False))
    claims = canvas.lms.verify_tool_jwt(parse_form(page.text)[1]["JWT"], "tool", canvas.lms.issuer)
    assert "lineItem" not in claims[DEEP_LINKING_PREFIX + "content_items"][0]


def test_a_retry_after_date_delays_the_retry(canvas):
    retry_at = format_datetime(datetime.now(UTC) + timedelta(minutes=30), usegmt=True)
    canvas.lms.faults["scores"] = [(429, b"", {"Retry-After": retry_at})]
    canvas.open_course("ann").set_override("ann", 1)
    (row,) = wait_until(lambda: [r for r in canvas.list_deliveries("waiting") if r["problem"]])
    assert datetime.fromisoformat(row["due_at"]).timestamp() > time.time() + 25 * 60


def test_canvas_error_message_is_reported():
    assert str(LmsResponse(422, b'{"errorMessage": "Bad scope"}', None, 0)) == "422 (Bad scope)"


@pytest.mark.parametrize(
    ("site_url", "is_self_hosted", "auth_origin"),
    [
        ("https://school.instructure.com", False, "https://sso.canvaslms.com"),
        ("https://canvas.example.edu", False, "https://sso.canvaslms.com"),
        ("https://school.beta.instructure.com", False, "https://sso.beta.canvaslms.com"),
        ("https://canvas.example.edu", True, "https://canvas.example.edu"),
    ],
)
def test_canvas_authorization_endpoint(site_url, is_self_hosted, auth_origin):
    auth_url = get_canvas_endpoints(site_url, is_self_hosted)["auth_url"]
    assert auth_url == f"{auth_origin}/api/lti/authorize_redirect"


def test_only_hosted_canvas_can_name_its_service_host(canvas, moodle):
    def find_origins(lti, origin):
        claims = {AGS_CLAIM: {"lineitems": f"{origin}/api/lti/courses/1/line_items", "scope": []}}
        return find_canvas_service_origins(lti.platform, claims)

    assert find_origins(canvas, "https://a.instructure.com") == ["https://a.instructure.com"]
    assert find_origins(moodle, "https://a.instructure.com") == []
    for origin in ("http://a.example.edu", "https://127.0.0.1", "https://a.example.edu:8443"):
        assert find_origins(canvas, origin) == []


@pytest.mark.parametrize(
    ("is_own_secret", "site", "status"),
    [(True, "same-origin", 200), (False, "same-origin", 403), (True, "cross-site", 403)],
)
def test_a_stored_secret_counts_only_from_our_own_page(canvas, is_own_secret, site, status):
    browser = canvas.open_course().create_browser()
    fields = canvas.build_login_fields() | {"lti_storage_target": "_parent", "tested": "1"}
    page = browser.post("/lti/login", data=fields, headers={"Sec-Fetch-Dest": "iframe"})
    exchange = json.loads(re.search(r"nextUrl } = (.*);", page.text)[1])
    launch_fields = parse_form(HTTP_CLIENT.get(exchange["nextUrl"]).text)[1]
    secret = exchange["message"]["value"] if is_own_secret else "guess"
    response = browser.post(
        "/lti/launch",
        data=launch_fields | {"stored_secret": secret},
        headers={"Sec-Fetch-Site": site},
    )
    assert (response.status_code, "/lti/continue" in response.text) == (status, status == 200)
