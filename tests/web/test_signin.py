"""Sign-in, sign-out and token pages."""

import pytest

from tests.api.course_client import add_staff
from tests.support.servers import ADMIN_TOKEN, build_auth_headers
from tests.web.sign_in_helpers import HTML_HEADERS, sign_in
from tests.web.student_client import HtmlPage, StudentClient


@pytest.fixture
def student_client(make_app):
    return StudentClient(make_app()).publish()


def get_sign_in_redirect(student_client, token, **form):
    response = student_client.client.post(
        "/signin", data={"token": token, **form}, follow_redirects=False
    )
    return response.headers["location"]


def test_each_role_is_redirected_to_its_home_page(student_client):
    assert get_sign_in_redirect(student_client, student_client.tokens["ann"]) == "/courses/stat"
    assert get_sign_in_redirect(student_client, ADMIN_TOKEN) == "/admin"
    assert (
        get_sign_in_redirect(student_client, add_staff(student_client.client, "stat", "ta"))
        == "/courses/stat/staff"
    )
    for path, staff_path in [
        (student_client.course_url, "/staff"),
        (student_client.hw1_url, "/staff/assignments/hw1"),
    ]:
        assert (
            student_client.client.get(path, follow_redirects=False).headers["location"]
            == student_client.course_url + staff_path
        )


def test_sign_in_link_with_whitespace_is_accepted_as_token(student_client):
    assert (
        get_sign_in_redirect(
            student_client, f" https://x.edu/signin#{student_client.tokens['ann']}\n"
        )
        == student_client.course_url
    )


def test_sign_in_returns_to_requested_page(student_client):
    page = HtmlPage(
        student_client.client,
        student_client.client.get(
            student_client.hw1_url + "/history?cursor=1", headers=HTML_HEADERS
        ),
    )
    assert page.status_code == 401
    assert (
        get_sign_in_redirect(student_client, student_client.tokens["ann"], next=page.fields["next"])
        == student_client.hw1_url + "/history?cursor=1"
    )


@pytest.mark.parametrize(
    "requested_url",
    ["//x.test", "/\\x.test", "https://x.test", "/\t/x.test", "/a\r\nb: c", "javascript:1"],
)
def test_sign_in_never_redirects_to_external_url(student_client, requested_url):
    assert get_sign_in_redirect(student_client, ADMIN_TOKEN, next=requested_url) == "/admin"


def test_invalid_token_is_rejected_and_not_echoed(student_client):
    response = student_client.client.post("/signin", data={"token": "sg-not-a-token"})
    assert response.status_code == 401
    assert "not valid" in response.text
    assert "sg-not-a-token" not in response.text
    assert not student_client.client.cookies


def test_cookie_is_http_only_session_token_that_sign_out_revokes(make_app):
    student_client = StudentClient(make_app(public_url="https://testserver"))
    student_client.client.base_url = "https://testserver"
    form = sign_in(student_client.client, student_client.tokens["ann"])
    (cookie,) = student_client.client.cookies.jar
    assert cookie.secure
    assert cookie.has_nonstandard_attr("HttpOnly")
    assert student_client.tokens["ann"] not in cookie.value
    assert student_client.client.post("/signout", data={"csrf": "forged"}).status_code == 403
    assert student_client.client.get(student_client.course_url).status_code == 200
    student_client.client.post("/signout", data=form)
    assert student_client.client.get(student_client.course_url).status_code == 401
    assert (
        student_client.client.get(
            "/api/v1/me", headers=build_auth_headers(cookie.value)
        ).status_code
        == 401
    )
    assert (
        student_client.client.get(
            "/api/v1/me", headers=build_auth_headers(student_client.tokens["ann"])
        ).status_code
        == 200
    )


@pytest.mark.parametrize("headers", [{"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://x.test"}])
def test_cross_site_sign_in_is_rejected(student_client, headers):
    response = student_client.client.post(
        "/signin", data={"token": student_client.tokens["ann"]}, headers=headers
    )
    assert response.status_code == 403
    assert not student_client.client.cookies


def test_only_link_for_another_account_needs_confirmation(student_client):
    sign_in(student_client.client, student_client.tokens["ann"])
    assert (
        get_sign_in_redirect(student_client, student_client.tokens["ann"], by_link="yes")
        == student_client.course_url
    )
    form = {"token": student_client.tokens["bob"], "by_link": "yes"}
    confirmation_page = HtmlPage(
        student_client.client, student_client.client.post("/signin", data=form)
    )
    assert "signed in as Ann Lee, and this link is for bob" in confirmation_page.text
    assert "Ann Lee" in student_client.client.get(student_client.course_url).text
    assert "Ann Lee" not in confirmation_page.submit_form().text


def test_browser_can_have_sessions_in_two_courses(student_client):
    other_client = StudentClient(student_client.client, "other", "Algebra")
    sign_in(student_client.client, student_client.tokens["ann"])
    sign_in(student_client.client, other_client.tokens["bob"])
    assert "Ann Lee" in student_client.client.get(student_client.course_url).text
    assert "Ann Lee" not in student_client.client.get(other_client.course_url).text
    front_page_html = student_client.client.get("/").text
    assert "Statistics" in front_page_html
    assert "Algebra" in front_page_html


def test_reissued_token_revokes_old_one_and_keeps_session(student_client):
    page = student_client.open_page(f"{student_client.course_url}/token")
    assert (
        student_client.client.post(
            f"{student_client.course_url}/token", data={"csrf": "forged"}
        ).status_code
        == 403
    )
    assert (
        student_client.client.get(
            "/api/v1/me", headers=build_auth_headers(student_client.tokens["ann"])
        ).status_code
        == 200
    )
    token = page.submit_form().text.split("SEEDGRADE_TOKEN=")[1].split()[0]
    assert (
        student_client.client.get("/api/v1/me", headers=build_auth_headers(token)).json()["id"]
        == "ann"
    )
    assert (
        student_client.client.get(
            "/api/v1/me", headers=build_auth_headers(student_client.tokens["ann"])
        ).status_code
        == 401
    )
    assert (
        token
        not in student_client.client.get(f"{student_client.course_url}/token")
        .raise_for_status()
        .text
    )


def test_pages_have_strict_content_security_policy_and_are_not_cached(student_client):
    for path in (
        "/",
        "/signin",
        "/assignments/hw1",
        student_client.course_url,
        student_client.hw1_url,
    ):
        headers = student_client.open_page(path).response.headers
        policy = headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert headers["cache-control"] == "no-store"
