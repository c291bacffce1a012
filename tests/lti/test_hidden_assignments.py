"""An assignment picked in an LMS is hidden until a student launches it, or staff open it."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from tests.lti.lti_fixture import TEACHER
from tests.support.servers import build_auth_headers

PATH = "/assignments/overfitting"
LINK = {"link": "8", "custom": {"assignment": "overfitting", "seeds": "shared"}}


@pytest.fixture
def course(moodle):
    """A course in which only the teacher has launched `overfitting`."""
    moodle.open_course("ann").sign_in("prof", TEACHER, **LINK)
    return moodle


def list_visible_ids(lti, student="ann"):
    offerings = lti.call_api("GET", "/assignments", lti.tokens[student]).json()
    return [offering["id"] for offering in offerings]


def test_a_launch_opens_it_for_that_student_only(course):
    assert list_visible_ids(course) == ["hw1"]
    course.sign_in("ann", **LINK)
    course.sign_in("bob")
    assert list_visible_ids(course) == ["hw1", "overfitting"]
    assert list_visible_ids(course, "bob") == ["hw1"]


def test_a_policy_change_opens_it_only_on_request(course):
    policy = {"seeds": "shared", "due": "2999-01-01", "late_penalty": 0.1}
    preview = course.call_api("POST", f"{PATH}/policy-preview", json=policy).raise_for_status()
    assert preview.json()["offering"]["policy"]["requires_launch"]
    course.call_api("PUT", PATH, json=policy).raise_for_status()
    assert list_visible_ids(course) == ["hw1"]
    course.call_api("PUT", PATH, json=policy | {"requires_launch": False}).raise_for_status()
    course.call_api("PUT", PATH, json=policy).raise_for_status()
    assert list_visible_ids(course) == ["hw1", "overfitting"]


def test_picking_a_withdrawn_assignment_does_not_open_it(course):
    course.call_api("PUT", PATH, json={"seeds": "shared", "requires_launch": False})
    course.call_api("DELETE", PATH).raise_for_status()
    picker = course.launch("prof", TEACHER, course.build_deep_link_changes())
    course.submit_picker(picker, "overfitting", "shared").raise_for_status()
    assert list_visible_ids(course) == ["hw1"]


def test_no_course_endpoint_or_page_reveals_it_or_accepts_work(course, app):
    browser = course.launch("ann").browser
    browser.headers.update(build_auth_headers(course.tokens["ann"]))
    csrf = re.search(
        r'name="csrf" value="([^"]+)"',
        browser.get(f"/courses/{course.course}/assignments/hw1").text,
    )[1]
    values = {"course": course.course, "assignment": "overfitting", "student": "ann"}
    routes = [route for route in iter_route_contexts(app.routes) if "{course}" in route.path]
    assert sum("{assignment}" in route.path for route in routes) > 50
    for route in routes:
        url = re.sub(r"{(\w+)[^}]*}", lambda match: values.get(match[1], "1"), route.path)
        if "{assignment}" in route.path:
            body = {"json": {"answers": {"a": 1}}}
            if not url.startswith("/api"):
                body = {"data": {"csrf": csrf, "answer.a": "1"}}
            for method in route.methods:
                response = browser.request(method, url, **body)
                assert response.is_client_error, (method, url)
        elif "GET" in route.methods:
            assert "overfitting" not in browser.get(url).text.lower(), url
    assert course.call_api("GET", f"{PATH}/submissions").json()["items"] == []


def test_the_open_check_does_not_grade_it(course):
    response = course.api.post("/api/v1/assignments/overfitting/check", json={"answers": {}})
    assert response.status_code == 403
