"""Previews, stale forms, sections and the audit trail, in a real browser."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.browsers import assert_accessible
from tests.web.staff.browser_actions import click_button, open_tab, upload_file

SECOND_ROSTER = """id,name,email,section
0011,Ilse Dorn,idorn@example.edu,B
12,Miro Olek,,B
0014,Nora Bay,,A
0015,Kit Fox,,A
0016,Somebody Else,,A
"""


def format_days_ago(day_count):
    return str(datetime.now(UTC).date() - timedelta(days=day_count))


def test_second_roster_is_previewed_and_applied_as_chosen(deployment):
    students = [{"id": "0015", "name": "Kit Fox"}, {"id": "0016", "name": "Lu Wen"}]
    deployment.call_api("POST", "/students", students=students)
    deployment.call_api("DELETE", "/members/0015")
    page = deployment.open_page("roster")
    upload_file(page, "A file", "week2.csv", SECOND_ROSTER)
    click_button(page, "Preview the list")
    for group, text in {
        "new": "Nora Bay",
        "changed": "Ilse Varn",
        "returning": "Kit Fox",
        "missing": "Tam Brell",
        "duplicate": "12 is probably 0012",
        "conflict": "0016 is Lu Wen, not Somebody Else",
    }.items():
        expect(page.locator(f"#{group} tbody tr")).to_contain_text([text])
    assert_accessible(page)
    page.get_by_label("Remove every missing student").check()
    page.get_by_label("Leave out: 0015").check()
    click_button(page, "Apply the list")
    expect(page.locator("#link")).to_contain_text(f"{deployment.server.browser_url}/signin#")
    assert [
        (student["id"], student["name"], student["section"])
        for student in deployment.call_api("GET", "/students")["students"]
    ] == [
        ("0011", "Ilse Dorn", "B"),
        ("0012", "Míro Ölek", "B"),
        ("0014", "Nora Bay", "A"),
        ("0016", "Lu Wen", ""),
    ]
    open_tab(page, "Audit trail")
    expect(page.get_by_role("row", name="Pat Roe prof Removed")).to_contain_text("Tam Brell")
    expect(page.get_by_text("Name: Ilse Varn →")).to_contain_text("Ilse Dorn")


def test_names_are_editable_and_staff_ids_cannot_be_taken(deployment):
    page = deployment.open_page("member?id=0012", member="ta")
    deployment.call_api("PATCH", "/members/0012", email="molek@example.edu")
    page.get_by_label("Name").fill("Míro Lind")
    click_button(page, "Save")
    expect(page.get_by_label("Email")).to_have_value("molek@example.edu")
    click_button(page, "Save")
    expect(page.get_by_role("heading", name="Míro Lind")).to_be_visible()
    open_tab(page, "Staff")
    for staff_id, message in [("prof", "belongs to Pat Roe"), ("admin", "is reserved")]:
        page.get_by_label("Id", exact=True).fill(staff_id)
        page.get_by_label("Name", exact=True).fill("Somebody Else")
        click_button(page, "Add to the staff")
        expect(page.get_by_role("alert")).to_contain_text(message)


def test_stale_settings_form_shows_and_keeps_a_colleagues_changes(deployment):
    page = deployment.open_page("assignments/hw1/settings")
    deployment.publish(due="2099-02-01", points={"d": 5}, parts=["d", "e"])
    deployment.call_api("DELETE", "/assignments/hw1")
    page.get_by_label("Attempts at each part").fill("4")
    click_button(page, "Save")
    changes = page.get_by_role("list", name="Changes in the meantime")
    for text in ("Withdrew", "2099-02-01 23:59 UTC", "Points for part d: 3"):
        expect(changes).to_contain_text(text)
    assert_accessible(page)
    assert deployment.get_offering()["state"] == "withdrawn"
    click_button(page, "Publish again")
    expect(page.get_by_text("Saved.")).to_be_visible()
    offering = deployment.get_offering()
    assert (offering["max_attempts"], offering["points"]) == (4, {"d": 5, "e": 1})
    assert offering["due"].startswith("2099-02-01")


def test_policy_change_names_whose_score_falls(deployment):
    deployment.submit("0011", e=8.97212)
    page = deployment.open_page("assignments/hw1/settings")
    page.get_by_label("Due date").fill(format_days_ago(2))
    page.get_by_label("Late penalty").fill("10")
    click_button(page, "Save")
    expect(page.get_by_text("is in the past")).to_be_visible()
    expect(page.get_by_role("row", name="Ilse Varn")).to_contain_text("0.8")
    assert_accessible(page)
    # A confirmation covers only the change that was shown.
    page.get_by_label("Late penalty").fill("20")
    click_button(page, "Confirm and save")
    expect(page.get_by_role("row", name="Ilse Varn")).to_contain_text("0.6")
    assert deployment.get_scores() == [1, None, None]
    click_button(page, "Confirm and save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert deployment.get_scores() == [0.6, None, None]


def test_stale_extension_form_and_confirmed_revocation(deployment):
    deployment.publish(due=format_days_ago(2), late_penalty=0.1)
    deployment.submit("0011", e=8.97212)
    page = deployment.open_page("assignments/hw1/extensions")
    deployment.call_api("PUT", "/assignments/hw1/extensions/0011", days=5)
    page.get_by_label("Student", exact=True).fill("Ilse Varn")
    page.get_by_label("Extra attempts at each part").fill("2")
    click_button(page, "Save the extension")
    expect(page.get_by_role("list", name="in the meantime")).to_contain_text("Extra days: none")
    click_button(page, "Save the extension")
    expect(page.get_by_role("row", name="5 more days")).to_contain_text("2 more attempts")
    page.get_by_role("link", name="Revoke").click()
    expect(page.get_by_text("Their score falls from 1 to 0.8")).to_be_visible()
    assert deployment.get_scores()[0] == 1
    click_button(page, "Revoke the extension")
    expect(page.get_by_text("Nobody has an extension")).to_be_visible()
    assert deployment.get_scores()[0] == 0.8


def test_section_has_its_own_deadline_and_filters_the_lists(deployment):
    deployment.publish(due=format_days_ago(2), late_penalty=0.1)
    page = deployment.open_page("assignments/hw1/settings")
    page.get_by_label("Section B date").fill("2099-02-01")
    click_button(page, "Save")
    page.get_by_role("navigation", name="Section").get_by_role("link", name="B").click()
    expect(page.locator("tbody th")).to_contain_text(["Míro Ölek", "Tam Brell"])
    expect(page.get_by_text("Ilse Varn")).to_have_count(0)
    penalties = [deployment.submit(id_, e=8.97212)["late_penalty"] for id_ in ("0011", "0012")]
    assert penalties == [0.2, 0]
    open_tab(page, "Gradebook")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    lines = download.value.path().read_text("utf-8-sig").splitlines()
    assert [line.split(",")[0] for line in lines] == ["student", "0012", "0013"]


def test_check_shows_what_record_stores(deployment):
    deployment.publish(due="2026-01-01", late_penalty=0.25)
    page = deployment.open_page("assignments/hw1/upload")
    rows = "student,time,e\n0011,01/02/2026 10:00,8.972\n0012,01/09/2026 10:00,8.972\n"
    upload_file(page, "Files", "class.csv", rows)
    click_button(page, "Check")
    expect(page.get_by_text("is ambiguous")).to_have_count(2)
    expect(page.get_by_role("button", name="Record")).to_have_count(0)
    page.get_by_label("Dates such as").select_option("month-first")
    click_button(page, "Check again")
    expect(page.get_by_text("Not recorded for 0012: hw1 closed")).to_be_visible()
    score_row = page.get_by_role("region", name="Scores").get_by_role("row", name="Ilse Varn")
    expect(score_row).to_contain_text("0.75 of 14")
    assert_accessible(page)
    assert deployment.get_scores() == [None, None, None]
    click_button(page, "Record 1 submission")
    expect(page.get_by_role("heading", name="Recorded 1 student")).to_be_visible()
    expect(score_row).to_contain_text("Late, less 25%")
    assert deployment.get_scores() == [0.75, None, None]
    click_button(page, "Check again")
    expect(page.get_by_text("There is nothing to record")).to_be_visible()


def test_gradebook_maximum_and_replaced_grades_are_reported(deployment):
    deployment.submit("0011", e=8.97212)
    page = deployment.open_page("assignments/hw1/gradebook")
    export = (
        "Student,ID,SIS User ID,Section,hw1 (55)\n    Points Possible,,,,28\nIlse,9,0011,A,20\n"
    )
    upload_file(page, "The export", "canvas.csv", export)
    page.get_by_label("The column's maximum").fill("14")
    click_button(page, "Fill it in")
    expect(page.get_by_role("alert")).to_contain_text("28")
    page.get_by_label("The column's maximum").fill("")
    click_button(page, "Fill it in")
    expect(page.get_by_text("replaces 1 different grade")).to_be_visible()
