"""The roster and staff list pages."""

import csv

import pytest

from seedgrade.courses import UnauthenticatedError
from seedgrade.courses.membership.roster_plan import MemberDetails
from tests.web.staff.factories import ADMIN
from tests.web.staff.staff_client import (
    COURSE_URL,
    get_form_error,
    get_form_fields,
    get_inline_download,
    get_main_text,
)

ROSTER_URL = f"{COURSE_URL}/roster"


def parse_issued_links(response):
    return {
        row["id"]: row for row in csv.DictReader(get_inline_download(response, ".csv").splitlines())
    }


def apply_preview(staff_client, preview, **choices):
    return staff_client.post(f"{ROSTER_URL}/apply", get_form_fields(preview, "/apply") | choices)


def find_token_owner(staff_client, token):
    try:
        return staff_client.services.accounts.authenticate(token).id
    except UnauthenticatedError:
        return None


@pytest.mark.parametrize(
    ("pasted", "expected_ids"),
    [
        ("id,name\r\n007,Bo\r\n008,Cy", ["007", "008"]),
        ("Student ID\tName\n007\tDiaz, Bo\n", ["007"]),
        (" 007 \r\n\r\n008\r\n", ["007", "008"]),
        ("id\n007", ["007"]),
        ("Matric\n007", ["007"]),
        ("Kennung\n007\n008", ["007", "008"]),
        ("Forename\tSurname\tUniversity email\nBo\tDiaz\tbo@example.edu", ["bo@example.edu"]),
        ("bo@example.edu\ncy@example.edu", ["bo@example.edu", "cy@example.edu"]),
    ],
)
def test_pasted_list_issues_valid_sign_in_links(staff_client, pasted, expected_ids):
    issued = parse_issued_links(
        apply_preview(staff_client, staff_client.post(ROSTER_URL, {"pasted": pasted}))
    )
    assert [find_token_owner(staff_client, row["token"]) for row in issued.values()] == expected_ids
    assert all(row["sign_in_link"].endswith(f"/signin#{row['token']}") for row in issued.values())


@pytest.mark.parametrize(
    "text", ["007\n429\n", "Kennung\n007\n", "cy\ndi\n", "\tName\n1\tCy Roe\n"]
)
def test_pasted_text_and_file_give_the_same_preview(staff_client, text):
    pasted = staff_client.post(ROSTER_URL, {"pasted": text})
    uploaded = staff_client.post(ROSTER_URL, files={"file": ("The pasted list", text)})
    assert "What this list would change" in get_main_text(pasted)
    assert get_main_text(pasted) == get_main_text(uploaded)
    assert len(staff_client.services.roster.list_members(ADMIN, "stat", "student")) == 2


def test_stale_roster_preview_is_shown_again(staff_client):
    preview = staff_client.post(ROSTER_URL, {"pasted": "ann"})
    staff_client.enrol_members(MemberDetails("cy", "Cy Roe"))
    response = apply_preview(staff_client, preview, drop_missing="1")
    assert "changed after you opened it" in get_form_error(response, 412)
    assert "Missing from the list (2)" in get_main_text(response)
    assert "Removed: 2." in get_main_text(apply_preview(staff_client, response))


def test_second_roster_import_keeps_existing_tokens(staff_client):
    preview = staff_client.post(ROSTER_URL, files={"file": ("class.csv", "id\nann\nbo\nbo\n")})
    response = apply_preview(staff_client, preview)
    assert list(parse_issued_links(response)) == ["bo"]
    assert "1 person was already in the course" in get_main_text(response)
    assert "class.csv, row 4 bo is listed again" in get_main_text(preview)
    assert find_token_owner(staff_client, staff_client.tokens["ann"]) == "ann"


@pytest.mark.parametrize(
    ("pasted", "status", "expected_message"),
    [
        ("", 422, "Choose a file or paste a list."),
        ("007,Bo\n008,Cy", 422, "No column names the students"),
    ],
)
def test_invalid_list_is_rejected_and_preserved(staff_client, pasted, status, expected_message):
    response = staff_client.post(ROSTER_URL, {"pasted": pasted})
    assert expected_message in get_form_error(response, status)
    assert get_form_fields(response, "/roster")["pasted"] == [pasted]
    assert len(staff_client.services.roster.list_members(ADMIN, "stat", "student")) == 2


def test_reissuing_links_revokes_old_tokens(staff_client):
    ann_links = parse_issued_links(staff_client.post(f"{COURSE_URL}/member/link?id=ann"))
    assert [
        find_token_owner(staff_client, staff_client.tokens[name]) for name in ("ann", "00429")
    ] == [None, "00429"]
    assert find_token_owner(staff_client, ann_links["ann"]["token"]) == "ann"

    all_links = parse_issued_links(staff_client.post(f"{ROSTER_URL}/links"))
    assert (
        find_token_owner(staff_client, ann_links["ann"]["token"])
        is find_token_owner(staff_client, staff_client.tokens["00429"])
        is None
    )
    assert [find_token_owner(staff_client, row["token"]) for row in all_links.values()] == [
        "00429",
        "ann",
    ]
    assert find_token_owner(staff_client, staff_client.tokens["prof"]) == "prof"


def test_removed_student_remains_in_audit_trail(staff_client):
    assert "Ann Lee" not in get_main_text(staff_client.post(f"{COURSE_URL}/member/remove?id=ann"))
    assert find_token_owner(staff_client, staff_client.tokens["ann"]) is None
    assert "prof Removed from the course Ann Lee ann" in get_main_text(
        staff_client.get(f"{COURSE_URL}/audit?student=ann")
    )


def test_staff_can_add_staff_but_not_reissue_or_remove_them(staff_client):
    token = parse_issued_links(staff_client.post(f"{COURSE_URL}/team", {"id": "ta", "name": "Bo"}))[
        "ta"
    ]["token"]
    assert staff_client.services.accounts.authenticate(token).role == "staff"
    assert "Only the admin can" in get_main_text(staff_client.get(f"{COURSE_URL}/member?id=ta"))
    for action in ("link", "remove"):
        assert staff_client.post(f"{COURSE_URL}/member/{action}?id=ta").status_code == 403
    assert "No new sign-in links" in get_main_text(
        staff_client.post(f"{COURSE_URL}/team", {"id": "ta"})
    )
