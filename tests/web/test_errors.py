"""HTML error pages."""

import pytest

from tests.web.sign_in_helpers import HTML_HEADERS
from tests.web.student_client import StudentClient


@pytest.fixture
def student_client(make_app):
    return StudentClient(make_app()).publish()


@pytest.mark.parametrize(
    ("path", "status_code", "expected_text"),
    [
        ("/nowhere", 404, "There is nothing at this address."),
        ("/assignments/hw9", 404, "There is no assignment"),
        ("/signout", 405, "use the page's own button"),
        ("/courses/other", 403, "Sign in with another token"),
        ("/courses/stat/assignments/hw1/history?cursor=x", 422, "That cursor"),
    ],
)
def test_client_error_page_explains_cause(student_client, path, status_code, expected_text):
    page = student_client.open_page(path)
    assert (page.status_code, page.response.headers["content-type"][:9]) == (
        status_code,
        "text/html",
    )
    assert expected_text in page.text


def test_server_error_page_leaks_no_details(student_client, monkeypatch):
    def raise_error(*_):
        raise RuntimeError("the key is 9.29")

    monkeypatch.setattr(
        student_client.client.app.state.services.services.student_assignments,
        "get_assignment",
        raise_error,
    )
    page = student_client.open_page(student_client.hw1_url)
    assert page.status_code == 500
    assert "Something went wrong" in page.text
    assert "9.29" not in page.html


def test_error_page_in_iframe_without_session_asks_for_new_launch(student_client):
    response = student_client.client.get(
        student_client.hw1_url, headers={**HTML_HEADERS, "Sec-Fetch-Dest": "iframe"}
    )
    assert "from your course in the LMS" in response.text
    assert "<form" not in response.text
    assert "frame-ancestors *" in response.headers["content-security-policy"]
