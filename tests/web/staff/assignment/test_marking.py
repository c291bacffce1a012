"""The marking pages."""

import pytest

from tests.web.staff.factories import ADMIN
from tests.web.staff.staff_client import (
    HW1_URL,
    get_form_error,
    get_form_fields,
    get_main_text,
)

MARK_ANN_URL = f"{HW1_URL}/marking?student=ann&part=k"


@pytest.fixture
def form(staff_client):
    staff_client.submit("ann", k="First thoughts.")
    return get_form_fields(staff_client.get(f"{HW1_URL}/marking"), "/marking") | {
        "points": "2",
        "comment": "Yes",
    }


def test_queue_wraps_around_to_skipped_answer(staff_client, form):
    staff_client.submit("00429", k="Noise.")
    response = staff_client.post(f"{HW1_URL}/marking?student=00429&part=k", {"points": "1"})
    assert "First thoughts." in get_main_text(response)
    assert "Everything is marked" in get_main_text(staff_client.post(MARK_ANN_URL, form))
    assert [staff_client.get_grade(name).score for name in ("ann", "00429")] == [2, 1]


def test_concurrently_rewritten_answer_causes_conflict(staff_client, form):
    staff_client.submit("ann", k="Second thoughts.")
    response = staff_client.post(MARK_ANN_URL, form)
    assert "rewritten" in get_form_error(response, 409)
    assert "Second thoughts." in get_main_text(response)
    assert staff_client.get_grade("ann").pending == ["k"]
    staff_client.post(MARK_ANN_URL, get_form_fields(response, "/marking"))
    assert (
        staff_client.services.student_assignments.get_assignment(ADMIN, "stat", "hw1", "ann")
        .parts["k"]
        .report.feedback
        == "Yes"
    )


def test_concurrent_mark_causes_conflict(staff_client, form):
    staff_client.services.manual_grading.mark_answer(ADMIN, "stat", "hw1", "ann", "k", 0.5)
    response = staff_client.post(MARK_ANN_URL, form)
    assert "admin gave it 0.5" in get_form_error(response, 409)
    assert staff_client.get_grade("ann").score == 0.5
    staff_client.post(MARK_ANN_URL, get_form_fields(response, "/marking"))
    assert staff_client.get_grade("ann").score == 2


def test_blank_points_come_from_the_ticks(staff_client, form):
    assert "give a number" in get_form_error(staff_client.post(MARK_ANN_URL, form | {"points": ""}))
    staff_client.post(MARK_ANN_URL, form | {"points": "", "met": ["1", "3"]})
    assert staff_client.get_grade("ann").score == 1


def test_stale_rubric_form_shows_the_change_and_keeps_both_edits(staff_client):
    url = f"{HW1_URL}/marking/rubric?part=k"
    fields = get_form_fields(staff_client.get(url), "/rubric")
    staff_client.post(url, fields | {"points-1": "1", "text-4": ""})
    response = staff_client.post(url, fields | {"text-new1": "Off topic", "points-new1": "-0.5"})
    assert response.status_code == 412
    staff_client.post(url, get_form_fields(response, "/rubric"))
    lines = staff_client.services.rubrics.get_rubric(ADMIN, "stat", "hw1", "k").lines
    assert [line.points for line in lines] == [1, 0.5, 0.5, -0.5]


@pytest.mark.parametrize(("points", "expected_message"), [("some", "Points"), ("3", "from 0 to 2")])
def test_invalid_mark_preserves_comment(staff_client, form, points, expected_message):
    response = staff_client.post(MARK_ANN_URL, form | {"points": points, "met": "2"})
    assert expected_message in get_form_error(response)
    preserved_fields = get_form_fields(response, "/marking")
    assert (preserved_fields["comment"], preserved_fields["met"]) == (["Yes"], ["2"])
