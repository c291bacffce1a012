from urllib.parse import parse_qs, urlsplit

from tests.api.course_client import assert_problem


def test_launch_requires_browser_that_initiated_login(moodle):
    moodle.open_course()
    victim = moodle.create_browser()
    moodle.authorize_login(victim)
    response = victim.post(
        "/lti/launch", data=moodle.authorize_login(moodle.create_browser(), "eve")
    )
    assert response.status_code == 403
    assert "Open in a new tab" in response.text
    assert moodle.list_member_ids() == ["prof"]


def test_concurrent_logins_use_separate_cookies(moodle):
    moodle.open_course()
    browser = moodle.create_browser()
    forms = [moodle.authorize_login(browser), moodle.authorize_login(browser)]
    assert [browser.post("/lti/launch", data=form).status_code for form in forms] == [303, 303]
    assert not [name for name in browser.cookies if name.startswith("lti-")]


def test_http_iframe_login_works_without_secure_cookie(moodle):
    """Safari and most HTTP clients send no Secure cookie over HTTP."""
    browser, in_iframe = moodle.create_browser(), {"Sec-Fetch-Dest": "iframe"}
    probe_response = browser.post("/lti/login", data=moodle.build_login_fields(), headers=in_iframe)
    login = browser.get(probe_response.headers["location"], headers=in_iframe)
    assert login.headers["location"].startswith(moodle.lms.auth_url)


def test_get_login_needs_no_client_id_or_deployment(moodle):
    fields = moodle.build_login_fields()
    del fields["client_id"]
    response = moodle.api.get("/lti/login", params=fields)
    query = parse_qs(urlsplit(response.headers["location"]).query)
    assert query["lti_message_hint"] == [fields["lti_message_hint"]]
    assert query["redirect_uri"] == [f"{moodle.url}/lti/launch"]
    secure_attributes, http_attributes = (
        set(cookie.lower().split("; ")[1:]) for cookie in response.headers.get_list("set-cookie")
    )
    assert http_attributes == {"path=/lti/", "httponly", "max-age=600"}
    assert secure_attributes == http_attributes | {"samesite=none", "secure", "partitioned"}


def test_invalid_logins_report_cause(moodle):
    def login(**changes):
        return moodle.api.post("/lti/login", data=moodle.build_login_fields() | changes)

    assert "not registered" in assert_problem(login(iss="https://other.example"), 404)
    assert "not registered" in assert_problem(login(client_id="other"), 404)
    assert "login_hint" in assert_problem(login(login_hint=""), 422)
    assert "longer" in assert_problem(login(lti_message_hint="x" * 9000), 422)
    response = moodle.api.post("/lti/launch", data={"error": "login_required"})
    assert "login_required" in assert_problem(response, 422)


def test_error_page_can_be_embedded_in_lms(moodle):
    response = moodle.api.get("/lti/login?iss=x&login_hint=1", headers={"Accept": "text/html"})
    assert "not registered" in response.text
    assert "frame-ancestors *" in response.headers["content-security-policy"]
