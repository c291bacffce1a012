"""Staff pages of an offering whose assignment has been removed or broken."""

import shutil

import pytest

from seedgrade.courses import Policy
from seedgrade.courses.submissions import submission_queue
from seedgrade.store.database import UnavailableError
from tests.courses.course_fixture import write_quiz
from tests.support.polling import wait_until
from tests.web.staff.factories import ADMIN
from tests.web.staff.staff_client import COURSE_URL, StaffClient, get_main_text

QUIZ_URL = f"{COURSE_URL}/assignments/quiz"


@pytest.mark.parametrize(
    ("extra_source", "cause"), [(None, "is not installed"), ("1 / 0", "ZeroDivisionError")]
)
def test_staff_can_work_and_submissions_wait(make_app, tmp_path, monkeypatch, extra_source, cause):
    directory = tmp_path / "assignments"
    write_quiz(directory)
    staff = StaffClient(make_app(assignments=directory))
    staff.services.offerings.publish_offering(ADMIN, "stat", "quiz", Policy("personal"))
    staff.submit("ann", "quiz", a=111, c="Because of the variance.")
    staff.services.close()
    shutil.rmtree(directory / "quiz")
    if extra_source:
        write_quiz(directory, extra_source=extra_source)
    staff.client = make_app(assignments=directory)
    staff.services = services = staff.client.app.state.services.services
    staff.sign_in(staff.tokens["prof"])

    pages = ["", "/marking", "/gradebook", "/grades", "/settings", "/extensions", "/regrade"]
    for page in (*pages, "/student?id=ann", "/student?id=00429"):
        assert staff.get(QUIZ_URL + page).status_code == 200, page
    assert cause in get_main_text(staff.get(QUIZ_URL))
    assert "Gives a reason." in get_main_text(staff.get(f"{QUIZ_URL}/marking"))
    services.manual_grading.mark_answer(ADMIN, "stat", "quiz", "ann", "c", 3)
    fields = {"seeds": "personal", "due": "2099-01-01T10:00", "parts": ["a", "b", "c"]}
    assert staff.post(f"{QUIZ_URL}/settings", fields).status_code == 200
    assert services.offerings.get_offering(ADMIN, "stat", "quiz").due.year == 2099
    assert services.grades.get_grade(ADMIN, "stat", "quiz", "ann").score == 5

    monkeypatch.setattr(submission_queue, "OUTAGE_TIMEOUT_SECONDS", 0)
    with pytest.raises(UnavailableError, match="is stored"):
        staff.submit("00429", "quiz", a=111)
    assert "waiting to be graded: 1 submission" in get_main_text(staff.get(QUIZ_URL))
    write_quiz(directory)
    make_app(assignments=directory)
    wait_until(lambda: services.grades.get_grade(ADMIN, "stat", "quiz", "00429").score == 2)
