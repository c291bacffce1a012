"""The admin's course pages, and the staff home page."""

import shutil

import pytest

from seedgrade.courses import Policy
from tests.courses.course_fixture import write_quiz
from tests.support.servers import ADMIN_TOKEN
from tests.web.sign_in_helpers import sign_in
from tests.web.staff.factories import ADMIN
from tests.web.staff.staff_client import (
    COURSE_URL,
    StaffClient,
    get_form_error,
    get_form_fields,
    get_main_text,
)


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"id": "STAT"}, "Statistics already has the id stat."),
        ({"id": "two words"}, "A course's id is"),
        ({"timezone": "Eastern"}, "'Eastern' is not a time zone"),
    ],
)
def test_invalid_course_is_rejected_and_form_values_are_preserved(
    staff_client, fields, expected_message
):
    staff_client.sign_in(ADMIN_TOKEN)
    courses_before = staff_client.services.courses.list_visible_courses(ADMIN)
    fields = {"id": "new", "title": "New", "timezone": "UTC"} | fields
    response = staff_client.post("/admin", fields)
    assert expected_message in get_form_error(response)
    assert {name: get_form_fields(response, "/admin")[name][0] for name in fields} == fields
    assert staff_client.services.courses.list_visible_courses(ADMIN) == courses_before


def test_admin_can_rename_course(staff_client):
    staff_client.sign_in(ADMIN_TOKEN)
    form = get_form_fields(staff_client.get(f"{COURSE_URL}/details"), "/details")
    staff_client.post(f"{COURSE_URL}/details", form | {"title": "Inference"})
    course = staff_client.services.courses.get_course(ADMIN, "stat")
    assert (course.title, course.timezone) == ("Inference", "America/New_York")


@pytest.mark.parametrize("failure_mode", ["broken", "deleted"])
def test_offering_that_fails_to_load_can_be_withdrawn(make_app, tmp_path, failure_mode):
    assignments_directory = tmp_path / "assignments"
    write_quiz(assignments_directory)
    staff_client = StaffClient(make_app(assignments=assignments_directory))
    staff_client.services.offerings.publish_offering(ADMIN, "stat", "quiz", Policy("shared"))
    staff_client.submit("ann", "quiz", a=111)
    if failure_mode == "deleted":
        shutil.rmtree(assignments_directory / "quiz")
    else:
        write_quiz(assignments_directory, extra_source="raise ValueError('the key is 111')")
    staff_client.client = make_app(assignments=assignments_directory)
    staff_client.csrf = sign_in(staff_client.client, staff_client.tokens["prof"])

    home = staff_client.get(COURSE_URL)
    assert "Grading needs attention" in get_main_text(home)
    assert "the key is" not in home.text
    assert "ann@example.edu,2" in staff_client.get(f"{COURSE_URL}/assignments/quiz/grades").text
    assert "Withdrawn." in get_main_text(
        staff_client.post(f"{COURSE_URL}/assignments/quiz/withdraw")
    )
