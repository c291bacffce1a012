"""The regrade page."""

from seedgrade.courses import Policy
from tests.courses.course_fixture import write_quiz
from tests.web.sign_in_helpers import sign_in
from tests.web.staff.factories import ADMIN
from tests.web.staff.staff_client import (
    COURSE_URL,
    StaffClient,
    get_form_error,
    get_form_fields,
    get_main_text,
)


def test_regrade_is_previewed_then_applied(make_app, tmp_path):
    assignments_directory, quiz_url = tmp_path / "assignments", f"{COURSE_URL}/assignments/quiz"
    write_quiz(assignments_directory)
    staff_client = StaffClient(make_app(assignments=assignments_directory))
    staff_client.services.offerings.publish_offering(ADMIN, "stat", "quiz", Policy("shared"))
    staff_client.submit("ann", "quiz", a=111)
    staff_client.submit("00429", "quiz", a=222)
    write_quiz(assignments_directory, key=222, points=3)
    staff_client.client = make_app(assignments=assignments_directory)
    staff_client.csrf = sign_in(staff_client.client, staff_client.tokens["prof"])

    def get_scores():
        return [
            grade.score
            for grade in staff_client.services.grades.get_gradebook(ADMIN, "stat", "quiz").grades
        ]

    assert "See what a regrade would do" in get_main_text(staff_client.get(quiz_url))
    preview = staff_client.get(f"{quiz_url}/regrade?preview=1")
    assert "decrease Student Before After Parts Ann Lee ann 2 0 Part a: 2 → to 0" in get_main_text(
        preview
    )
    assert "increase Student Before After Parts Inés Quill 00429 0 3" in get_main_text(preview)
    assert "changed since the preview" in get_form_error(
        staff_client.post(f"{quiz_url}/regrade"), 409
    )
    policy = Policy("shared", max_attempts=5)
    staff_client.services.offerings.publish_offering(ADMIN, "stat", "quiz", policy)
    stale_response = staff_client.post(f"{quiz_url}/regrade", get_form_fields(preview, "/regrade"))
    assert "changed after you opened it" in get_form_error(stale_response, 412)
    assert get_scores() == [0, 2]
    preview = staff_client.get(f"{quiz_url}/regrade?preview=1")
    staff_client.post(f"{quiz_url}/regrade", get_form_fields(preview, "/regrade"))
    assert get_scores() == [3, 0]
    assert "nothing to regrade" in get_main_text(staff_client.get(f"{quiz_url}/regrade?preview=1"))
