"""The student pages in a real browser."""

import itertools
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.browsers import assert_accessible
from tests.web.sign_in_helpers import follow_sign_in_link, sign_in
from tests.web.student_client import (
    ASSIGNMENTS,
    CORRECT_ANSWER,
    SLIP_ANSWER,
    StudentClient,
    build_form_fields,
)

PHONE_VIEWPORT = {"width": 320, "height": 640}
_course_numbers = itertools.count()


@pytest.fixture
def student_client(server):
    student_client = StudentClient(server.create_client(), f"stat{next(_course_numbers)}").publish(
        max_attempts=3
    )
    yield student_client
    # A release enables practice again.
    student_client.call_admin_api("PUT", "/assignments/hw1/release?force=true")


@pytest.fixture
def assignment_page(page, server, student_client):
    follow_sign_in_link(page, server.url, student_client.tokens["ann"])
    page.get_by_role("link", name="Evaluating a regression model").click()
    page.wait_for_url(f"**{student_client.hw1_url}")
    return page


def locate_part(page, part_id):
    return page.locator(f"#part-{part_id}")


def locate_field(page, name):
    return page.locator(f'[name="answer.{name}"]')


def fill_answers(page, **answers):
    for name, value in build_form_fields(answers).items():
        page.locator(f'[name="{name}"]').fill(value)


def click_submit(page, part_id):
    page.locator(f"#submit-{part_id}").click()


def paste_text(page, target, text):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    target.focus()
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("Control+V")


def test_student_gets_cause_for_wrong_answer_then_submits_correct_one(
    assignment_page, student_client, rscript
):
    def get_r_output(noise_sd):
        return rscript(f"""
            draw <- function(n) {{
              x <- rnorm(n)
              data.frame(x, y = -1 + 0.5 * x + 0.2 * x^2 + rnorm(n, sd = {noise_sd}))
            }}
            set.seed(611); train <- draw(100)
            set.seed(612); test <- draw(10000)
            mse <- function(d) mean((test$y - predict(lm(y ~ poly(x, d), train), test))^2)
            sapply(c(linear = 1, quadratic = 2, cubic = 3), mse)""")

    assert student_client.tokens["ann"] not in assignment_page.url
    paste_text(assignment_page, locate_field(assignment_page, "d.linear"), get_r_output("sqrt(3)"))
    expect(locate_field(assignment_page, "d.cubic")).not_to_be_empty()
    click_submit(assignment_page, "d")
    expect(locate_part(assignment_page, "d")).to_contain_text("Incorrect")
    expect(locate_part(assignment_page, "d").get_by_role("listitem")).to_contain_text("variance")
    expect(locate_part(assignment_page, "d")).to_contain_text("2 attempts left")
    expect(assignment_page.get_by_role("status")).to_contain_text("variance")
    assert "9.29" not in assignment_page.content()
    assert_accessible(assignment_page)

    paste_text(assignment_page, locate_field(assignment_page, "d.quadratic"), get_r_output("3"))
    click_submit(assignment_page, "d")
    expect(locate_part(assignment_page, "d")).to_contain_text("3 of 3 points")
    expect(assignment_page.locator("#total")).to_have_text("Grade 3 of 14")
    assignment_page.get_by_role("link", name="History of 2 submissions").click()
    expect(assignment_page.get_by_role("main")).to_contain_text(CORRECT_ANSWER["linear"])
    assert_accessible(assignment_page)


def test_pasted_output_is_distributed_over_fields(assignment_page):
    paste_text(
        assignment_page,
        locate_field(assignment_page, "g.linear"),
        "best\n    cubic    linear quadratic \n  7  28  65 \n",
    )
    expect(locate_field(assignment_page, "g.quadratic")).to_have_value("65")
    paste_text(
        assignment_page, locate_field(assignment_page, "e"), "> mean(residuals^2)\n[1] 8.972113\n"
    )
    expect(locate_field(assignment_page, "e")).to_have_value("8.972113")
    paste_text(assignment_page, locate_field(assignment_page, "i.cubic"), "[1] 23 18 59")
    expect(locate_part(assignment_page, "i")).to_contain_text("These counts need labels")
    expect(locate_part(assignment_page, "i").locator("textarea")).to_have_value("[1] 23 18 59")
    paste_text(assignment_page, locate_field(assignment_page, "d.cubic"), "[1] 9.64819")
    click_submit(assignment_page, "d")
    expect(locate_part(assignment_page, "d")).to_contain_text("Right for cubic")


def test_keyboard_navigation_works_and_enter_does_not_submit_partial_answer(
    assignment_page, student_client
):
    locate_field(assignment_page, "d.linear").focus()
    for value in CORRECT_ANSWER.values():
        assert student_client.list_submissions() == []
        assignment_page.keyboard.type(f"{value}\n")
    expect(locate_part(assignment_page, "d")).to_contain_text("Correct")
    expect(locate_field(assignment_page, "d.cubic")).to_be_focused()
    for key in ("Tab", "Tab", "Tab", *"8.12345", "Tab", "Enter"):
        assignment_page.keyboard.press(key)
    expect(locate_part(assignment_page, "e")).to_contain_text("Incorrect")
    expect(assignment_page.locator("#submit-e")).to_be_focused()


def test_draft_survives_reload_can_be_undone_and_is_per_student(
    assignment_page, student_client, server
):
    student_client.submit_from_r(e=8.97212)
    assignment_page.reload()
    fill_answers(assignment_page, e="1.55555", k="Half a\nthought")
    assignment_page.reload()
    expect(locate_field(assignment_page, "k")).to_have_value("Half a\nthought")
    expect(locate_part(assignment_page, "e").get_by_text("Not submitted yet")).to_be_visible()
    assignment_page.get_by_role("button", name="Undo my changes to part e").click()
    expect(locate_field(assignment_page, "e")).to_have_value("8.97212")
    assignment_page.get_by_role("button", name="Sign out").click()
    assignment_page.wait_for_url(f"{server.url}/")
    follow_sign_in_link(assignment_page, server.url, student_client.tokens["bob"])
    assignment_page.goto(server.url + student_client.hw1_url)
    expect(locate_field(assignment_page, "k")).to_have_value("")


def test_old_draft_replaces_newer_answer_only_on_request(assignment_page, student_client):
    fill_answers(assignment_page, k="Half a thought")
    student_client.submit_from_r(k="Final words.")
    assignment_page.reload()
    fill_answers(assignment_page, e="1.11111")
    assignment_page.get_by_role("button", name="Submit all changes").click()
    expect(locate_part(assignment_page, "e")).to_contain_text("Incorrect")
    assert student_client.list_submissions()[-1]["answers"] == {"e": "1.11111"}
    assignment_page.reload()
    assignment_page.get_by_role("button", name="Restore it").click()
    expect(locate_field(assignment_page, "k")).to_have_value("Half a thought")


def test_double_click_and_retry_after_lost_response_store_one_submission(
    assignment_page, student_client
):
    def drop_response(route):
        route.fetch()
        route.abort()

    fill_answers(assignment_page, e="1.11111")
    assignment_page.route(f"**{student_client.hw1_url}", drop_response, times=1)
    click_submit(assignment_page, "e")
    expect(locate_part(assignment_page, "e")).to_contain_text("couldn't be reached")
    assignment_page.locator("#submit-e").dblclick(delay=150)
    expect(locate_part(assignment_page, "e")).to_contain_text("2 attempts left")
    expect(assignment_page.locator("#answer-form")).not_to_have_attribute("aria-busy", "true")
    assert len(student_client.list_submissions()) == 1


def test_input_during_pending_request_is_preserved(assignment_page, student_client):
    pending_routes = []
    assignment_page.route(
        f"**{student_client.hw1_url}", lambda route: pending_routes.append(route), times=1
    )
    fill_answers(assignment_page, e="1.11111")
    click_submit(assignment_page, "e")
    fill_answers(assignment_page, e="2.22222", d=SLIP_ANSWER)
    pending_routes[0].continue_()
    expect(locate_part(assignment_page, "e")).to_contain_text("Incorrect")
    expect(locate_field(assignment_page, "e")).to_have_value("2.22222")
    expect(locate_field(assignment_page, "d.cubic")).to_have_value(SLIP_ANSWER["cubic"])


def test_resubmission_succeeds_after_signing_in_again(assignment_page, student_client, server):
    fill_answers(assignment_page, k="A long paragraph.")
    assignment_page.context.clear_cookies()
    click_submit(assignment_page, "k")
    expect(locate_part(assignment_page, "k")).to_contain_text("Your session has ended")
    follow_sign_in_link(
        assignment_page.context.new_page(), server.url, student_client.tokens["ann"]
    )
    click_submit(assignment_page, "k")
    expect(locate_part(assignment_page, "k")).to_contain_text("Awaits marking")
    assert [submission["answers"] for submission in student_client.list_submissions()] == [
        {"k": "A long paragraph."}
    ]


def test_form_works_without_javascript(new_page, student_client, server):
    page = new_page(java_script_enabled=False, viewport=PHONE_VIEWPORT)
    page.goto(server.url + student_client.hw1_url)
    page.get_by_label("Token or sign-in link").fill(
        f"{server.url}/signin#{student_client.tokens['ann']}"
    )
    page.keyboard.press("Enter")
    fill_answers(page, a="5", e="1.11111")
    page.keyboard.press("Enter")
    locate_part(page, "d").get_by_text("Paste output instead").click()
    locate_part(page, "d").locator("textarea").fill(
        "linear quadratic cubic\n9.29378 9.58316 9.64819"
    )
    click_submit(page, "d")
    expect(locate_part(page, "d").get_by_text("Correct")).to_be_in_viewport()
    expect(locate_field(page, "d.cubic")).to_have_value("9.64819")
    expect(locate_field(page, "e")).to_have_value("1.11111")
    page.reload()
    assert [[*submission["answers"]] for submission in student_client.list_submissions()] == [["d"]]


@pytest.fixture
def lms_url(server, student_client):
    """Serve a page on another site that embeds the assignment in an iframe."""

    class IframeHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            frame = (
                f'<iframe src="{server.url}{student_client.hw1_url}" width=800 height=500></iframe>'
            )
            self.wfile.write(frame.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), IframeHandler) as lms_server:
        threading.Thread(target=lms_server.serve_forever, daemon=True).start()
        yield f"http://localhost:{lms_server.server_port}"
        lms_server.shutdown()


def test_form_works_in_lms_iframe(page, student_client, lms_url):
    page.goto(lms_url)
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("main")).to_contain_text("from your course in the LMS")
    sign_in(student_client.client, student_client.tokens["ann"])
    session_token = student_client.client.cookies[f"seedgrade.{student_client.course_id}"]
    launch_cookie = {
        "name": f"seedgrade-lms.{student_client.course_id}",
        "value": f"{session_token}|{lms_url}",
        "partitionKey": "http://localhost",
    }
    cookie_attributes = {"domain": "127.0.0.1", "path": "/", "secure": True, "sameSite": "None"}
    page.context.add_cookies([launch_cookie | cookie_attributes])
    page.reload()
    fill_answers(frame, d=CORRECT_ANSWER)
    click_submit(frame, "d")
    expect(locate_part(frame, "d")).to_contain_text("3 of 3 points")
    frame.get_by_text("Submit straight from R or Python").click()
    frame.get_by_role("link", name="your token").click()
    frame.get_by_role("button", name="Make a new token").click()
    expect(frame.locator("#token")).to_contain_text("sg")


def test_token_can_be_copied_and_reload_does_not_reissue_it(
    assignment_page, student_client, server
):
    assignment_page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    assignment_page.goto(f"{server.url}{student_client.course_url}/token")
    with assignment_page.expect_navigation():
        assignment_page.get_by_role("button", name="Make a new token").click()
    assert_accessible(assignment_page)
    assignment_page.get_by_role("button", name="Copy your token").click()
    expect(assignment_page.get_by_text("Copied")).to_be_visible()
    token = assignment_page.evaluate("navigator.clipboard.readText()")
    assignment_page.reload()
    assert server.create_client(token).get("/api/v1/me").json()["id"] == "ann"


def test_practice_updates_page_and_restores_drafts(page, server):
    page.goto(server.url)
    page.get_by_role("link", name="Cross-validation and the bootstrap").click()
    page.wait_for_url("**/resampling")
    page.get_by_label("dependence").check()
    fill_answers(page, i="0.123")
    page.get_by_role("button", name="Check all").click()
    expect(locate_part(page, "k")).to_contain_text("Correct")
    expect(locate_part(page, "i")).to_contain_text("Incorrect")
    page.reload()
    expect(page.get_by_label("dependence")).to_be_checked()
    expect(locate_field(page, "i")).to_have_value("0.123")


@pytest.mark.parametrize(
    "context_options", [{}, {"viewport": PHONE_VIEWPORT, "color_scheme": "dark"}], ids=str
)
def test_pages_are_accessible_fit_viewport_and_load_no_external_resources(
    new_page, student_client, server, context_options
):
    page, requested_urls = new_page(**context_options), []
    page.on("request", lambda request: requested_urls.append(request.url))

    def check_page(path=None):
        if path:
            page.goto(server.url + path)
        page.evaluate(
            "document.querySelectorAll('details').forEach(details => details.open = true)"
        )
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
        assert_accessible(page)

    student_client.submit_from_r(a=0.8, d=SLIP_ANSWER, e="9.00000", g=[1, 2, 97], k="Noise." * 50)
    for path in ["/", "/signin", "/nowhere", *(f"/assignments/{name}" for name in ASSIGNMENTS)]:
        check_page(path)
    follow_sign_in_link(page, server.url, student_client.tokens["ann"])
    for path in (
        student_client.course_url,
        f"{student_client.course_url}/token",
        f"{student_client.hw1_url}/history",
        student_client.hw1_url,
    ):
        check_page(path)
    student_client.call_admin_api("PUT", "/assignments/hw1/release?force=true")
    check_page(f"{student_client.hw1_url}/solution")
    check_page(student_client.hw1_url)
    page.context.clear_cookies()
    with page.expect_navigation():
        page.evaluate("document.getElementById('answer-form').submit()")
    expect(page.get_by_role("heading", level=1)).to_have_text("Your answers are kept")
    check_page()
    assert all(url.startswith((server.url, "data:")) for url in requested_urls)
