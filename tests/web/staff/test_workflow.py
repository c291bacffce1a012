"""An instructor's complete workflow in a real browser."""

import csv

from playwright.sync_api import expect

from tests.support.browsers import assert_accessible
from tests.web.sign_in_helpers import follow_sign_in_link
from tests.web.staff.browser_actions import click_button, open_tab, upload_file
from tests.web.staff.staff_client import HW1_URL

CANVAS_EXPORT = """Student,ID,SIS User ID,Section,Homework 1 (55)
    Points Possible,,,,28
"Lee, Ann",901,00429,A,
"Diaz, Bo",902,00430,A,
"""


def download_csv(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def test_workflow_from_course_creation_to_gradebook_export(serve, new_page):
    server = serve()
    admin = new_page(timezone_id="America/Chicago")
    follow_sign_in_link(admin, server.url, server.admin_token)
    expect(admin.get_by_text("There are no courses yet")).to_be_visible()
    admin.get_by_label("Title").fill("Statistical Learning")
    admin.get_by_label("Id", exact=True).fill("stat")
    click_button(admin, "Create the course")
    expect(admin.get_by_text("Times are in America/Chicago")).to_be_visible()
    open_tab(admin, "Staff")
    admin.get_by_label("Id", exact=True).fill("prof")
    click_button(admin, "Add to the staff")
    link = admin.inner_text("#link")

    page = new_page()
    page.goto(link)
    open_tab(page, "Roster")
    upload_file(
        page, "A file", "roster.csv", "id,name\n00429,Ann Lee\n00430,Bo Diaz\n00431,Cy Fox\n"
    )
    click_button(page, "Preview the list")
    page.get_by_role("button", name="Apply the list").dblclick()
    tokens = {row["id"]: row["token"] for row in download_csv(page, "Download as CSV")}
    assert_accessible(page)

    open_tab(page, "Assignments")
    page.get_by_role("link", name="Set up hw1").click()
    page.get_by_label("Shared.").check()
    page.get_by_label("Due date").fill("2099-02-01")
    click_button(page, "Publish")
    expect(page.get_by_text("Due Sun 1 Feb 2099, 23:59 CST")).to_be_visible()

    for student in ("00429", "00431"):
        answers = {
            "d": [9.29378, 9.58316, 9.64819],
            "e": "9.00000",
            "k": f"The essay of {student}.",
        }
        url = "/api/v1/courses/stat/assignments/hw1/submissions"
        server.create_client(tokens[student]).post(
            url, json={"answers": answers}
        ).raise_for_status()
    page.reload()
    confirmed_causes = page.get_by_role("region", name="Confirmed causes")
    expect(confirmed_causes.get_by_role("row")).to_have_count(2)
    cause_row = confirmed_causes.get_by_role("row", name="Taking σ² itself")
    expect(cause_row.get_by_role("cell")).to_have_text(["e", "2", "0"])
    expect(page.get_by_role("region", name="Possible causes")).to_have_count(0)

    open_tab(page, "Upload")
    upload_file(page, "Files", "paper.csv", "student,Best MSE\n00430,8.972\n")
    click_button(page, "Check")
    page.get_by_label("Best MSE").select_option("e")
    assert_accessible(page)
    click_button(page, "Check again")
    expect(page.get_by_role("heading", name="Checked 1 student")).to_be_focused()
    assert_accessible(page)
    with page.expect_download():
        click_button(page, "Download the results")
    click_button(page, "Record 1 submission")
    expect(page.get_by_role("heading", name="Recorded 1 student")).to_be_visible()

    open_tab(page, "Marking")
    for student, keys in (
        ("00429", ["j"]),
        ("00431", ["a", "2", "Enter"]),
        ("00429", ["1", "c", "1", "j", "Control+Enter"]),
    ):
        expect(page.locator("#prose-answer")).to_contain_text(student)
        expect(page.locator("#rubric")).to_be_focused()
        for key in keys:
            page.keyboard.press(key)
    expect(page.get_by_role("heading", name="Everything is marked")).to_be_visible()
    page.get_by_role("link", name="Ann Lee").click()
    expect(page.get_by_label("Comment")).to_have_value("1j")

    open_tab(page, "Gradebook")
    grade_rows = download_csv(page, "Download CSV")
    assert [float(row["score"]) for row in grade_rows] == [4, 1, 5]
    upload_file(page, "The export", "canvas.csv", CANVAS_EXPORT)
    click_button(page, "Fill it in")
    expect(page.get_by_text("matched no row: 00431 (Cy Fox)")).to_be_visible()
    assert_accessible(page)
    gradebook_rows = download_csv(page, "Download canvas-filled.csv")
    assert {row["SIS User ID"]: row["Homework 1 (55)"] for row in gradebook_rows} == {
        "00429": "8",
        "00430": "2",
    }

    # Selecting another file discards the preview, so that it cannot be recorded.
    page.goto(f"{server.url}{HW1_URL}/upload")
    upload_file(page, "Files", "one.csv", "student,e\n00430,1.23\n")
    click_button(page, "Check")
    expect(page.get_by_role("button", name="Record")).to_be_visible()
    upload_file(page, "Files", "other.csv", "student,e\n00429,1.23\n")
    expect(page.get_by_role("button", name="Record")).to_have_count(0)

    # Reloading the page of new links does not reissue them.
    page.goto(f"{server.url}/courses/stat/staff/roster")
    page.get_by_text("Replace every link").click()
    click_button(page, "Replace 3 links")
    token = download_csv(page, "Download as CSV")[0]["token"]
    page.reload()
    expect(page.get_by_role("heading", name="Students", exact=True)).to_be_visible()
    assert server.create_client(token).get("/api/v1/me").json()["id"] == "00429"
