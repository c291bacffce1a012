"""Documents, marking and a marker's feedback, in a real browser on both databases."""

import csv

from playwright.sync_api import expect

from tests.api.course_client import add_staff, create_course
from tests.support.browsers import assert_accessible
from tests.support.class_documents import build_document, build_zip, read_zip
from tests.support.documents import build_png
from tests.web.sign_in_helpers import follow_sign_in_link
from tests.web.staff.browser_actions import click_button, open_tab, upload_file
from tests.web.staff.staff_client import HW1_URL

CANVAS_IDS = [str(number) for number in range(901, 931)]


def choose_file(page, label, name, data):
    content = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.get_by_label(label, exact=True).set_input_files(content)


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def download_bytes(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path().read_bytes()


def open_student_page(deployment, new_page, student):
    page, base_url = new_page(), deployment.server.browser_url
    follow_sign_in_link(page, base_url, deployment.tokens[student])
    page.goto(f"{base_url}/courses/{deployment.course_id}/assignments/hw1")
    return page


def test_from_a_canvas_zip_to_the_gradebook_and_feedback(serve, page):
    server = serve()
    create_course(server.create_client(), "stat", CANVAS_IDS, points={"b_plot": 2})
    token = add_staff(server.create_client(), "stat", "prof")
    follow_sign_in_link(page, server.url, token)
    page.goto(f"{server.url}{HW1_URL}/upload")
    documents = {
        f"student{chr(ord('a') + int(id) % 26)}_{id}_70{id}_hw1.html": build_document(
            f"The essay of {id}.", is_ambiguous=id in ("901", "902", "903")
        )
        for id in CANVAS_IDS
    }
    choose_file(page, "Files", "submissions.zip", build_zip(documents))
    click_button(page, "Check")
    click_button(page, "Record 30 submissions")
    expect(page.get_by_role("heading", name="Recorded 30 students")).to_be_visible(timeout=60_000)

    open_tab(page, "Marking")
    assert_accessible(page)
    for position, key in enumerate("210", start=1):
        expect(page.get_by_text(f"Ambiguous answer {position} of 3")).to_be_visible(timeout=60_000)
        expect(page.locator("#student-output")).to_be_focused()
        expect(page.locator("#student-output")).to_contain_text("9.411203")
        press_keys(page, key)

    for position in range(1, 61):
        expect(page.get_by_text(f"Answer {position} of 60")).to_be_visible(timeout=60_000)
        expect(page.locator("#rubric")).to_be_focused()
        if position == 1:
            images = page.locator(".figure-comparison img")
            page.wait_for_load_state()
            assert images.evaluate_all("all => all.map(img => img.naturalWidth > 0)") == [True] * 2
            assert_accessible(page)
        if position == 31:
            expect(page.locator("#prose-answer")).to_have_text("The essay of 901.")
            assert download_bytes(page, "Download their document") in documents.values()
        press_keys(page, "1" if position <= 30 else "a", "Enter")
    expect(page.get_by_role("heading", name="Everything is marked")).to_be_visible()

    page.goto(f"{server.url}{HW1_URL}/marking/rubric?part=b_plot")
    page.get_by_label("Points for line 1").fill("1.5")
    assert_accessible(page)
    click_button(page, "Save the rubric")

    open_tab(page, "Gradebook")
    export = "Student,ID,Section,Homework 1 (55)\n    Points Possible,,,16\n"
    export += "".join(f"Student {id},{id},A,\n" for id in CANVAS_IDS)
    upload_file(page, "The export", "canvas.csv", export)
    click_button(page, "Fill it in")
    filled = download_bytes(page, "Download canvas-filled.csv").decode("utf-8-sig")
    scores = {row["ID"]: row["Homework 1 (55)"] for row in csv.DictReader(filled.splitlines())}
    assert [scores[id] for id in CANVAS_IDS] == ["7.5", "4.5", "4.5", *["7.5"] * 27]
    feedback = read_zip(download_bytes(page, "Download the feedback zip"))
    assert feedback.keys() == documents.keys()
    assert "4.5 of 16" in feedback[list(documents)[1]]


def test_marks_keep_their_ticks_drafts_versions_and_comments(deployment, new_page):
    deployment.submit("0011", k="First thoughts.")
    deployment.submit("0012", k="Noise.")
    page = deployment.open_page("assignments/hw1/marking")
    answer_path = "assignments/hw1/marking?student=0011&part=k"
    answer_url = f"{deployment.staff_url}/{answer_path}"

    def wait_for_answer(text):
        expect(page.locator("#prose-answer")).to_have_text(text)
        expect(page.locator("#rubric")).to_be_focused()

    # The keys work after a click outside the form, and a draft survives leaving the answer.
    wait_for_answer("First thoughts.")
    page.locator("#prose-answer").click()
    press_keys(page, "1", "2", "3", "c", "A", "Enter", "B", "Escape", "j")
    wait_for_answer("Noise.")
    press_keys(page, "k")
    wait_for_answer("First thoughts.")
    expect(page.get_by_label("Comment")).to_have_value("A\nB")

    # It also survives an expired session.
    page.context.clear_cookies()
    with page.expect_navigation():
        press_keys(page, "Enter")
    page = page.context.new_page()
    follow_sign_in_link(page, deployment.server.browser_url, deployment.tokens["prof"])
    page.goto(answer_url)
    wait_for_answer("First thoughts.")
    expect(page.get_by_label("Comment")).to_have_value("A\nB")
    press_keys(page, "Enter")
    wait_for_answer("Noise.")

    # The ticks are stored, so a fourth adds to the three.
    page = deployment.open_page(answer_path)
    wait_for_answer("First thoughts.")
    press_keys(page, "4")
    expect(page.get_by_label("Points")).to_have_value("2")
    press_keys(page, "Enter")
    wait_for_answer("Noise.")

    deployment.submit("0011", k="Second thoughts.")
    student_page = open_student_page(deployment, new_page, "0011")
    assert student_page.inner_text(".marker-comment") == "Marker's comment: A\nB"
    student_page.goto(f"{student_page.url}/history")
    expect(student_page.locator(".submission").first).to_contain_text("Marked 2 of 2")
    expect(student_page.get_by_text("Awaits marking")).to_have_count(1)

    # The earlier, higher mark is shown, and can be lowered.
    page.goto(answer_url)
    wait_for_answer("Second thoughts.")
    press_keys(page, "1", "2", "Enter")
    wait_for_answer("Noise.")
    page.goto(answer_url)
    expect(page.locator(".version-marks li").first).to_contain_text("2 of 2✓ Counts")
    page.get_by_role("link", name="Submission 1").click()
    wait_for_answer("First thoughts.")
    press_keys(page, "0", "1", "Enter")
    wait_for_answer("Noise.")
    assert deployment.get_scores()[0] == 1


def test_a_student_sees_what_was_read_before_it_costs_an_attempt(deployment, new_page):
    deployment.publish(points={"b_plot": 1})
    page = open_student_page(deployment, new_page, "0011")
    page.get_by_role("link", name="Upload your document").click()
    choose_file(page, "Your document", "hw1.qmd", b"## (d)\n```{r}\nmse\n```\n")
    click_button(page, "See what is read")
    expect(page.get_by_role("alert")).to_contain_text("source")
    choose_file(page, "Your document", "hw1.html", build_document(is_ambiguous=True))
    click_button(page, "See what is read")
    expect(page.get_by_text("8.972119")).to_be_visible()
    assert_accessible(page)
    assert deployment.get_scores()[0] is None

    expect(page.get_by_text("This part needs")).to_have_count(2)
    # An ambiguous part needs a choice, so that it is never left out unnoticed.
    click_button(page, "Submit these answers")
    expect(page.get_by_label("9.411203")).to_be_focused()
    page.get_by_label("9.293776").check()
    page.get_by_label("Submit part e").uncheck()
    click_button(page, "Submit these answers")
    expect(page.get_by_text("Your grade is 3 of 15")).to_be_visible(timeout=60_000)
    page.reload()
    parts = deployment.call_api("GET", "/assignments/hw1?student=0011")["parts"]
    assert [parts[id]["attempts_used"] for id in ("b_plot", "d", "e", "k")] == [1, 1, 0, 1]
    assert sorted(
        file["role"] for file in deployment.call_api("GET", "/assignments/hw1/files")
    ) == [
        "answer",
        "document",
    ]

    page.get_by_role("link", name="Back to the assignment").click()
    page.get_by_role("link", name="Upload a plot").click()
    choose_file(page, "Your file", "better.png", build_png(size=(64, 48)))
    click_button(page, "See what is read")
    click_button(page, "Submit these answers")
    page.get_by_role("link", name="Back to the assignment").click()
    expect(page.get_by_alt_text("better.png")).to_have_js_property("naturalWidth", 64)
    assert_accessible(page)
