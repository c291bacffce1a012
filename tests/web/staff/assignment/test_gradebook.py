"""The gradebook page."""

from tests.web.staff.staff_client import (
    ADMIN,
    HW1_URL,
    get_form_error,
    get_inline_download,
    get_main_text,
)

GRADEBOOK_URL = f"{HW1_URL}/gradebook"


def test_gradebook_is_filled_and_lists_unmatched_students(staff_client):
    staff_client.submit("ann", d=[9.29378, 9.58316, 9.64819])
    staff_client.submit("00429", e="9.00000")
    export = {"file": ("class.csv", "student,Quiz,Problem set\nann,5,\n429,4,\n")}
    unmapped_response = staff_client.post(GRADEBOOK_URL, files=export)
    assert "No column is named for the assignment" in get_form_error(unmapped_response)
    assert '<option value="Problem set">' in unmapped_response.text
    assert "maximum" in get_form_error(staff_client.post(GRADEBOOK_URL, {"out_of": "0"}, export))

    response = staff_client.post(GRADEBOOK_URL, {"column": "Problem set", "out_of": "28"}, export)
    assert get_inline_download(response, "-filled.csv").splitlines()[1:] == ["ann,5,6", "429,4,"]
    assert "1 student has a grade but matched no row: 00429 (Inés Quill)" in get_main_text(response)


def test_a_grade_that_awaits_marking_is_written_only_on_request(staff_client):
    for student in ("ann", "00429"):
        staff_client.submit(student, e="9.00000", k="Noise hides the curve.")
    staff_client.services.manual_grading.mark_answer(ADMIN, "stat", "hw1", "ann", "k", 2)
    export = {"file": ("class.csv", "student,hw1 /14\nann,\n00429,9\n")}
    response = staff_client.post(GRADEBOOK_URL, files=export)
    assert get_inline_download(response, "-filled.csv").splitlines()[1:] == ["ann,2.5", "00429,9"]
    assert "1 grade was left unchanged" in get_main_text(response)
    response = staff_client.post(GRADEBOOK_URL, {"include_pending": "yes"}, export)
    assert get_inline_download(response, "-filled.csv").splitlines()[1:] == ["ann,2.5", "00429,0.5"]
