"""The staff pages in a cross-site iframe, after a real LTI launch."""

from contextlib import closing
from html import escape
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.lti.live_platform import open_live_lti_fixture
from tests.lti.lti_fixture import TEACHER
from tests.lti.strict_platform import StrictLms
from tests.support.servers import find_free_port
from tests.web.staff.browser_actions import click_button, open_tab, upload_file


def test_upload_marking_and_download_work_in_iframe(serve, page):
    port = find_free_port()
    tool_url = f"http://localhost:{port}"
    server = serve(port=port, SEEDGRADE_PUBLIC_URL=tool_url)
    with closing(StrictLms("moodle")) as lms, open_live_lti_fixture(server, lms) as lti_fixture:
        lti_fixture.url = tool_url
        login_fields = lti_fixture.register_platform().build_login_fields("prof", TEACHER)
        login_url = f"{tool_url}/lti/login?{urlencode(login_fields)}"
        lms.pages["/course"] = f'<iframe src="{escape(login_url)}" width=1000 height=650></iframe>'
        page.goto(f"{lms.url}/course")
        frame = page.frame_locator("iframe")
        frame.get_by_role("link", name="roster", exact=True).click()
        expect(frame.get_by_role("link", name="LMS", exact=True)).to_be_visible()

        frame.get_by_label("Or paste a list").fill("guest")
        click_button(frame, "Preview the list")
        click_button(frame, "Apply the list")
        with page.expect_download() as download:
            frame.get_by_role("link", name="Download as CSV").click()
        assert f"{tool_url}/signin#" in download.value.path().read_text("utf-8-sig")

        open_tab(frame, "Assignments")
        frame.get_by_role("link", name="Evaluating a regression model").click()
        open_tab(frame, "Upload")
        upload_file(frame, "Files", "paper.csv", "student,k\nguest,Noise hides the curve.\n")
        click_button(frame, "Check")
        click_button(frame, "Record 1 submission")
        expect(frame.get_by_role("heading", name="Recorded 1 student")).to_be_visible()

        open_tab(frame, "Marking")
        expect(frame.locator("#rubric")).to_be_focused()
        page.keyboard.press("a")
        page.keyboard.press("Enter")
        expect(frame.get_by_role("cell", name="2 of 2")).to_be_visible()
