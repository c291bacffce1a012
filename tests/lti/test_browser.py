"""Chromium, with third-party cookies blocked. The LMS is 127.0.0.1, and the service localhost."""

from urllib.parse import parse_qsl

import httpx
import pytest

from seedgrade.lti.endpoints.registration import create_invitation_url
from tests.lti.endpoints.test_registration import serve_registration
from tests.lti.live_platform import open_live_lti_fixture
from tests.lti.lti_fixture import (
    ADMIN,
    DEEP_LINKING_PREFIX,
    HTTP_CLIENT,
    LEARNER,
    TEACHER,
    wait_until,
)
from tests.lti.strict_platform import render_auto_submit_form
from tests.support import browsers
from tests.support.browsers import assert_accessible

PLATFORM_STORAGE_SCRIPT = """<script>
const storage = {};
addEventListener("message", ({ data, origin, source }) => {
  const key = `${origin} ${data.key}`;
  if (data.subject === "lti.put_data") storage[key] = data.value;
  const response = { ...data, subject: `${data.subject}.response`, value: storage[key] ?? null };
  source.postMessage(response, origin);
});
</script>"""


@pytest.fixture(scope="module", autouse=True)
def block_third_party_cookies():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            browsers,
            "CHROMIUM_FLAGS",
            [*browsers.CHROMIUM_FLAGS, "--test-third-party-cookie-phaseout"],
        )
        yield


@pytest.fixture
def lti(server, create_lms):
    with open_live_lti_fixture(server, create_lms("moodle")) as lti:
        lti.url = f"http://localhost:{server.port}"
        yield lti


def launch_in_browser(page, lti, *launch_args, in_iframe=True, storage=False, **options):
    """Post the login from an LMS page, in an iframe or a window, as Moodle does."""
    lms = lti.lms
    fields = lti.build_login_fields(*launch_args, **options)
    lms.pages["/view"] = '<iframe src="/launch" width="1200" height="900"></iframe>'
    if storage:
        # `tested` makes the service conclude that its probe cookie was not kept.
        fields |= {"lti_storage_target": "_parent", "tested": "1"}
        lms.pages["/view"] += PLATFORM_STORAGE_SCRIPT
    lms.pages["/launch"] = render_auto_submit_form(f"{lti.url}/lti/login", fields)
    page.goto(lms.url + ("/view" if in_iframe else "/launch"))
    return page.frame_locator("iframe") if in_iframe else page


def test_picker_and_submission_work_in_cross_site_iframe(new_page, lti, answer_key):
    lms, return_bodies = lti.register_platform().lms, []
    lms.pages["/return"] = lambda _, raw: (return_bodies.append(raw.decode()), (200, "Saved", {}))[
        1
    ]
    frame = launch_in_browser(
        new_page(timezone_id="America/Denver"), lti, "prof", TEACHER, lti.build_deep_link_changes()
    )
    frame.locator("[value=hw1]").check()
    frame.get_by_label("Shared").check()
    frame.get_by_role("button", name="Use this assignment").click()
    frame.get_by_text("Saved").wait_for()
    claims = lms.verify_tool_jwt(dict(parse_qsl(return_bodies[0]))["JWT"], "tool", lms.issuer)
    custom = claims[DEEP_LINKING_PREFIX + "content_items"][0]["custom"]
    assert custom["timezone"] == "America/Denver"
    assert "repost" in return_bodies[0]

    page = new_page()
    frame = launch_in_browser(page, lti, "ann", LEARNER, custom=custom)
    frame.locator("#answer-e").fill(str(answer_key["e"]))
    tool_frame = page.frames[1]
    assert (
        tool_frame.evaluate("document.cookie = 'plain=1; SameSite=None; Secure'; document.cookie")
        == ""
    )
    frame.locator("#answer-e").press("Enter")
    assert wait_until(lambda: (page.wait_for_timeout(20), lti.get_grade("ann").score)[1]) == 1
    assert page.url == f"{lms.url}/view"


def test_role_changes_work_in_same_host_iframe(page, lti, answer_key):
    lti.url = lti.url.replace("localhost", "127.0.0.1")
    lti.register_platform()
    for user, roles in [("prof", TEACHER), ("prof", LEARNER), ("prof", TEACHER), ("ann", LEARNER)]:
        frame = launch_in_browser(page, lti, user, roles)
        selector = "a[href$='/marking']" if roles is TEACHER else "#answer-e"
        frame.locator(selector).first.wait_for()
    frame.locator("#answer-e").fill(str(answer_key["e"]))
    frame.locator("#answer-e").press("Enter")
    assert wait_until(lambda: (page.wait_for_timeout(20), lti.get_grade("ann").score)[1]) == 1


def test_launch_in_new_window_renders_accessible_pages(page, lti):
    launch_in_browser(page, lti.register_platform(), "prof", TEACHER, in_iframe=False, custom={})
    page.locator("[value=hw1]").check()
    page.get_by_label("Personal").check()
    assert_accessible(page)
    page.get_by_role("button", name="Use this assignment").click()
    page.wait_for_url("**/staff/assignments/hw1")
    lti.course = page.url.split("/")[4]

    launch_in_browser(
        page.context.browser.new_page(), lti, in_iframe=False, custom={}
    ).wait_for_url("**/hw1")
    lti.lms.non_students.add("ann")
    lti.set_override("ann", 5)
    lti.wait_for_outbox()
    page.goto(f"{lti.url}/courses/{lti.course}/lms")
    assert "Incorrect score received" in page.get_by_role("row", name="Ann").inner_text()
    assert_accessible(page)
    lti.lms.non_students.clear()
    page.get_by_role("button", name="Resend", exact=True).click()
    page.get_by_text("1 grade will be sent again").wait_for()
    assert lti.wait_for_score("ann") == 5
    page.get_by_label("Deadlines are in").select_option("Asia/Tokyo")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("The time zone is saved").wait_for()
    assert lti.services.courses.get_course(ADMIN, lti.course).timezone == "Asia/Tokyo"


def block_login_cookies(page, lti):
    def login_without_cookies(route):
        """Chromium can't be made to refuse partitioned cookies, as older Safari does."""
        in_iframe = {"Sec-Fetch-Dest": "iframe"}
        fields = dict(parse_qsl(route.request.post_data))
        probe_response = httpx.post(
            route.request.url, data=fields, headers=in_iframe, trust_env=False
        )
        notice_response = HTTP_CLIENT.get(
            lti.url + probe_response.headers["location"], headers=in_iframe
        )
        route.fulfill(body=notice_response.text, headers=dict(notice_response.headers))

    page.route("**/lti/login", login_without_cookies)


def test_iframe_without_cookies_offers_new_tab(page, lti):
    block_login_cookies(page, lti)
    frame = launch_in_browser(page, lti.register_platform(), "prof", TEACHER)
    with page.context.expect_page() as opened:
        frame.get_by_role("link", name="Open in a new tab").click()
    opened.value.wait_for_url("**/staff/assignments/hw1")
    assert [request.status for request in lti.lms.list_requests("auth")] == [200]


def test_registration_posts_close_message_to_lms(page, lti):
    serve_registration(lti)
    invitation_url = create_invitation_url(lti.services.lms, ADMIN, lti.url, "", None)
    invitation_url += f"&openid_configuration={lti.lms.url}/openid&registration_token=t0k"
    listener = "<script>onmessage = event => { document.title = event.data.subject }</script>"
    lti.lms.pages["/admin"] = f'{listener}<iframe src="{invitation_url}"></iframe>'
    page.goto(f"{lti.lms.url}/admin")
    page.wait_for_function("document.title === 'org.imsglobal.lti.close'")
    assert lti.services.lms.platforms.get_by_issuer(lti.lms.issuer, "tool").active


def test_platform_storage_replaces_cookies_in_an_iframe(page, server, create_lms):
    with open_live_lti_fixture(server, create_lms("canvas")) as lti:
        lti.url = f"http://localhost:{server.port}"
        lti.register_platform().lms.pages["/return"] = "Saved"
        deep_link = lti.build_deep_link_changes()
        frame = launch_in_browser(page, lti, "prof", TEACHER, deep_link, storage=True)
        frame.locator("[value=hw1]").check()
        frame.get_by_label("Shared").check()
        frame.get_by_role("button", name="Use this assignment").click()
        frame.get_by_text("Saved").wait_for()

        frame = launch_in_browser(page, lti, "ann", LEARNER, storage=True)
        with page.context.expect_page() as opened:
            frame.get_by_role("button", name="Open in a new tab").click()
        opened.value.locator("#answer-e").wait_for()
