"""Documents, plots and files that arrive while the database is down."""

from contextlib import contextmanager

import pytest
from selectolax.lexbor import LexborHTMLParser

from seedgrade.courses.submissions import file_spool, submission_queue
from seedgrade.store.database import UnavailableError
from tests.api.course_client import ADMIN_HEADERS, assert_problem
from tests.support.class_documents import build_document
from tests.support.documents import build_png
from tests.support.polling import wait_until
from tests.support.servers import build_auth_headers
from tests.web.sign_in_helpers import HTML_HEADERS
from tests.web.student_client import HtmlPage, StudentClient

HW1 = "/api/v1/courses/stat/assignments/hw1"
OWN_HW1 = "/api/v1/courses/-/assignments/hw1"


@pytest.fixture
def student_client(make_app, monkeypatch):
    monkeypatch.setattr(submission_queue, "OUTAGE_TIMEOUT_SECONDS", 0)
    return StudentClient(make_app()).publish(points={"b_plot": 1})


@contextmanager
def simulate_outage(student_client, method="read"):
    """Make every query fail or, with `method="write"`, only the transactions."""

    def raise_unavailable(*_):
        raise UnavailableError("The database is unavailable.")

    with pytest.MonkeyPatch.context() as patch:
        database = student_client.client.app.state.services.services.database
        patch.setattr(database, method, raise_unavailable)
        yield


def open_upload_form(student_client, query=""):
    return student_client.open_page(f"{student_client.hw1_url}/upload{query}")


def upload_file(form_page, name, data):
    response = form_page.client.post(
        form_page.response.url,
        data={"csrf": form_page.fields["csrf"]},
        files={"file": (name, data)},
        headers=HTML_HEADERS,
    )
    return HtmlPage(form_page.client, response)


def confirm_preview(page):
    action = next(attributes["action"] for tag, attributes in page.tags if tag == "form")
    return page.client.post(action, data=page.fields, headers=HTML_HEADERS)


def download_files(student_client):
    """Return the bytes of each of ann's files that staff see, by role."""
    client, contents = student_client.client, {}
    for file in client.get(f"{HW1}/files?student=ann", headers=ADMIN_HEADERS).json():
        response = client.get(f"{HW1}/files/{file['id']}?student=ann", headers=ADMIN_HEADERS)
        contents.setdefault(file["role"], []).append(response.raise_for_status().content)
    return contents


def post_plot(student_client, token, data):
    return student_client.client.post(
        f"{OWN_HW1}/files?part=b_plot",
        files={"file": ("mse.png", data)},
        headers=build_auth_headers(token),
    )


def list_spooled_files(student_client):
    data_directory = student_client.client.app.state.services.settings.data_dir
    return list(data_directory.glob("spool/files/*"))


@pytest.mark.parametrize("method", ["read", "write"])
def test_document_uploaded_and_confirmed_during_an_outage_counts(student_client, method):
    form_page = open_upload_form(student_client)
    with simulate_outage(student_client, method):
        preview = upload_file(form_page, "ann.html", build_document())
        assert "8.972119" in preview.text
        assert "is kept" in confirm_preview(preview).text
    student_client.call_admin_api("PUT", "/assignments/hw1/release")
    wait_until(student_client.list_submissions)
    wait_until(lambda: not list_spooled_files(student_client))
    (submission,) = student_client.list_submissions()
    assert (submission["grade"], submission["parts"]["b_plot"]["status"]) == (4, "pending")
    files = download_files(student_client)
    assert files["document"] == [build_document()]
    assert len(files["answer"]) == 1


def test_ambiguous_part_needs_a_choice_during_an_outage(student_client):
    form_page = open_upload_form(student_client)
    with simulate_outage(student_client):
        preview = upload_file(form_page, "ann.html", build_document(is_ambiguous=True))
    *candidates, omission = LexborHTMLParser(preview.response.text).css('input[name="answer.d"]')
    assert ["required" in candidate.attributes for candidate in candidates] == [True, True]
    assert not omission.attributes["value"]


def test_earlier_preview_confirmed_during_an_outage_is_the_document(student_client):
    form_page = open_upload_form(student_client)
    preview = upload_file(form_page, "ann.html", build_document())
    upload_file(form_page, "other.html", build_document(prose="Unconfirmed."))
    assert "document" not in download_files(student_client)
    with simulate_outage(student_client):
        assert confirm_preview(preview).status_code == 503
    wait_until(student_client.list_submissions)
    assert download_files(student_client)["document"] == [build_document()]


def test_document_that_is_stored_after_its_confirmation_counts(student_client, monkeypatch):
    form_page = open_upload_form(student_client)
    with monkeypatch.context() as patch:
        patch.setattr(file_spool.FileSpool, "_move_upload", lambda *_: None)
        with simulate_outage(student_client):
            preview = upload_file(form_page, "ann.html", build_document())
        assert confirm_preview(preview).status_code == 200
        assert download_files(student_client) == {}
        student_client.call_admin_api("PUT", "/assignments/hw1/release")
    wait_until(lambda: not list_spooled_files(student_client))
    assert download_files(student_client)["document"] == [build_document()]


def test_plot_uploaded_on_the_page_during_an_outage_is_kept(student_client):
    form_page = open_upload_form(student_client, "?part=b_plot")
    with simulate_outage(student_client):
        assert "not a PNG" in upload_file(form_page, "mse.png", b"text").text
        assert "is kept" in confirm_preview(upload_file(form_page, "mse.png", build_png())).text
    wait_until(student_client.list_submissions)
    wait_until(lambda: download_files(student_client) == {"answer": [build_png()]})


def test_forged_form_spools_nothing(student_client):
    form_page = open_upload_form(student_client)
    form_page.fields["csrf"] = "forged"
    with simulate_outage(student_client):
        assert upload_file(form_page, "ann.html", build_document()).status_code == 403
        assert not list_spooled_files(student_client)


def test_spooled_files_need_a_students_token_and_an_open_offering(student_client):
    token = student_client.tokens["ann"]
    with simulate_outage(student_client):
        assert post_plot(student_client, token, build_png()).status_code == 202
        post_plot(student_client, "guess", build_png(colour="red"))
        assert all(token not in path.read_text() for path in list_spooled_files(student_client))
    student_client.call_admin_api("PUT", "/assignments/hw1/release")
    with simulate_outage(student_client):
        post_plot(student_client, token, build_png(colour="green"))
    wait_until(lambda: not list_spooled_files(student_client))
    assert download_files(student_client) == {"answer": [build_png()]}


def test_full_file_spool_refuses_files_and_still_keeps_answers(student_client, monkeypatch):
    monkeypatch.setattr(file_spool, "MAX_SPOOLED_UPLOADS", 0)
    token = student_client.tokens["ann"]
    with simulate_outage(student_client):
        assert "not kept" in assert_problem(post_plot(student_client, token, build_png()), 503)
        response = student_client.client.post(
            f"{HW1}/submissions", json={"answers": {"a": 0.8}}, headers=build_auth_headers(token)
        )
        assert "is kept" in assert_problem(response, 503)
