"""The upload page."""

import pytest

from seedgrade.bulk.importers.tables.workbooks import read_sheets
from seedgrade.courses import Policy
from seedgrade.web.staff import job_progress
from tests.support.class_documents import build_document, build_zip
from tests.web.staff.factories import ADMIN
from tests.web.staff.staff_client import (
    HW1_URL,
    get_form_error,
    get_form_fields,
    get_main_text,
)

UPLOAD_URL, GRADEBOOK_URL = f"{HW1_URL}/upload", f"{HW1_URL}/gradebook"


def build_upload(text):
    return {"file": ("class.csv", text)}


def test_preview_stores_nothing_and_recording_is_idempotent(staff_client):
    rows = build_upload("student,e\nann,8.972\n429,9\n")
    preview_text = get_main_text(staff_client.post(UPLOAD_URL, {"do": "check"}, rows))
    assert "Checked 1 student, with 1 issue to review" in preview_text
    assert "The likely match is 00429" in preview_text
    assert staff_client.get_grade("ann").submissions == 0
    for expected_text in ("Recorded 1 student", "Nothing was stored: every usable row is already"):
        assert expected_text in get_main_text(staff_client.post(UPLOAD_URL, {"do": "record"}, rows))
    assert (staff_client.get_grade("ann").score, staff_client.get_grade("ann").submissions) == (
        1,
        1,
    )


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("student,a,Best MSE\nann,0.8,8.972\n", ["e"]),
        ("student,Best MSE,Mood\nann,8.972,fine\n", ["e", "ignore"]),
        ("student,e,e\nann,1.23,8.972\n", ["ignore", "e"]),
        ("Who,e\nann,8.972\n00429,9\n", ["student"]),
        ("student,part,value\nann,a,0.8\nann,best,8.972\n", ["e"]),
    ],
)
def test_unmatched_columns_are_mapped_with_select_fields(staff_client, text, targets):
    unmapped_response = staff_client.post(UPLOAD_URL, {"do": "check"}, build_upload(text))
    assert "--map" not in unmapped_response.text
    form = get_form_fields(unmapped_response, "/upload")
    assert form["target"] == [""] * len(targets)
    mapped_response = staff_client.post(
        UPLOAD_URL, form | {"target": targets, "do": "check"}, build_upload(text)
    )
    assert "to review" not in get_main_text(mapped_response)
    staff_client.post(
        UPLOAD_URL,
        get_form_fields(mapped_response, "/upload") | {"do": "record"},
        build_upload(text),
    )
    assert staff_client.get_grade("ann").parts["e"] == 1


def test_a_graded_documents_notes_are_in_its_row_and_not_among_the_issues(staff_client):
    members = {"ann.html": build_document(is_ambiguous=True), "00429.qmd": b"## (d)\n"}
    upload = {"file": ("class.zip", build_zip(members))}
    text = get_main_text(staff_client.post(UPLOAD_URL, {"do": "record"}, upload))
    assert "Recorded 1 student, with 1 issue to review" in text
    issues, _, rows = text.partition("Each student Student")
    assert "class.zip/00429.qmd This is a source file" in issues
    assert "Go to marking" in issues
    assert "2 answers need a person" in issues
    assert "No heading" not in issues
    assert "e. The test MSE of the true f." in issues
    assert "f. Each model's" not in issues
    assert "To mark: d, k Part d: More than one" in rows
    assert "No heading was found for parts f, g, i and j." in rows


def test_file_with_no_enrolled_students_has_no_record_button(staff_client):
    response = staff_client.post(UPLOAD_URL, {"do": "check"}, build_upload("student,e\nzed,9\n"))
    assert "Checked 0 students" in get_main_text(response)
    assert 'value="record"' not in response.text


def test_results_download_as_workbook(staff_client):
    response = staff_client.post(
        UPLOAD_URL, {"do": "xlsx"}, build_upload("student,e\n00429,8.972\n")
    )
    _, rows = next(read_sheets("results.xlsx", response.content, []))
    assert list(rows)[1][:4] == ["00429", "Inés Quill", "", "1"]


@pytest.mark.parametrize("url", [UPLOAD_URL, GRADEBOOK_URL])
@pytest.mark.parametrize(
    ("files", "expected_message"),
    [(None, "Choose a file."), (build_upload(b"\x89PNG\r\n\x1a\n\0\0\0"), "neither text nor")],
)
def test_unusable_file_reports_its_cause(staff_client, url, files, expected_message):
    assert expected_message in get_form_error(staff_client.post(url, files=files))


def test_outdated_check_is_not_recorded(staff_client, monkeypatch):
    monkeypatch.setattr(job_progress, "WAIT_SECONDS", 0)
    upload = build_upload("student,Best MSE\nann,8.972\n")
    mapping = {"column": "Best MSE", "heading": "Best MSE", "target": "e"}
    form = get_form_fields(staff_client.post(UPLOAD_URL, mapping, upload), "/upload")
    assert form["target"] == ["e"]
    policy = Policy("shared", points={"e": 5})
    staff_client.services.offerings.publish_offering(ADMIN, "stat", "hw1", policy)
    response = staff_client.post(UPLOAD_URL, form | {"do": "record"}, upload)
    assert "changed after you opened it" in get_form_error(response, 412)
    assert staff_client.get_grade("ann").submissions == 0
