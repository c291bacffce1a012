"""The student's assignment page, without JavaScript."""

from datetime import UTC, datetime, timedelta

import pytest

from seedgrade.store.database import UnavailableError
from tests.web.sign_in_helpers import HTML_HEADERS, sign_in
from tests.web.student_client import (
    ASSIGNMENTS,
    CORRECT_ANSWER,
    SLIP_ANSWER,
    HtmlPage,
    StudentClient,
)


@pytest.fixture
def student_client(make_app):
    return StudentClient(make_app())


def format_days_from_now(days):
    return (datetime.now(UTC) + timedelta(days)).isoformat()


def test_student_sees_own_seeds_deadline_and_attempts(student_client):
    student_client.publish(
        seeds="personal", due="2999-02-01", max_attempts=3, part_attempts={"e": 1}
    )
    student_client.call_admin_api("PUT", "/assignments/hw1/extensions/bob", days=2, attempts=1)
    for student, due, attempts in [("ann", "Fri 1 Feb", 3), ("bob", "Sun 3 Feb", 4)]:
        seeds = student_client.call_admin_api("GET", f"/assignments/hw1?student={student}")["seeds"]
        page = student_client.open_page(student_client.hw1_url, student)
        assert f"Set the seed to {seeds['test']} " in page.get_part_text("d")
        assert f"{due} 2999, 23:59 EST" in page.text
        assert f"{attempts} attempts left" in page.get_part_text("d")
        assert f"{attempts - 2} attempt" in page.get_part_text("e")
        assert f"{due} 2999" in student_client.open_page(student_client.course_url, student).text


def test_part_button_submits_only_that_part_and_preserves_other_fields(student_client):
    page = (
        student_client.publish()
        .open_page(student_client.hw1_url)
        .submit_form("d", d=CORRECT_ANSWER, e="8.91111", k="Half a\r\nthought")
    )
    assert [submission["answers"] for submission in student_client.list_submissions()] == [
        {"d": CORRECT_ANSWER}
    ]
    assert "Correct 3 of 3 points" in page.get_part_text("d")
    assert (page.fields["answer.e"], page.fields["answer.k"]) == ("8.91111", "Half a\r\nthought")
    page = page.submit_form()
    assert student_client.list_submissions()[-1]["answers"] == {
        "e": "8.91111",
        "k": "Half a\nthought",
    }
    assert "nothing new" in page.submit_form().text
    assert len(student_client.list_submissions()) == 2


def test_duplicate_form_is_stored_once_and_repeated_answer_is_free(student_client):
    page = student_client.publish(max_attempts=2).open_page(student_client.hw1_url)
    page.submit_form("e", e="1.11111")
    second_response = page.submit_form("e", e="1.11111")
    assert len(student_client.list_submissions()) == 1
    assert "It used no attempt" in second_response.submit_form("e").get_part_text("e")
    assert "1 attempt left" in student_client.open_page(student_client.hw1_url).get_part_text("e")


def test_invalid_answer_uses_no_attempt_and_stays_in_field(student_client):
    page = (
        student_client.publish(max_attempts=2)
        .open_page(student_client.hw1_url)
        .submit_form("e", e="1.11111")
        .submit_form("e", e="9,294")
    )
    assert "without the comma" in page.get_part_text("e")
    assert "1 attempt left" in page.get_part_text("e")
    assert page.fields["answer.e"] == "9,294"


def test_last_attempt_locks_part_and_best_attempt_counts(student_client):
    stale_page = student_client.publish(max_attempts=2).open_page(student_client.hw1_url)
    page = stale_page.submit_form("d", d=CORRECT_ANSWER).submit_form("d", d=SLIP_ANSWER)
    assert "counts 3 of 3, from your best attempt" in page.get_part_text("d")
    assert "No attempts left" in page.get_part_text("d")
    assert 'id="submit-d"' not in page.html
    rejected_page = stale_page.submit_form("d", d={"linear": "1.23"})
    assert (rejected_page.status_code, rejected_page.fields["answer.d.linear"]) == (409, "1.23")


def test_stale_page_does_not_overwrite_newer_client_submission(student_client):
    page = (
        student_client.publish()
        .open_page(student_client.hw1_url)
        .submit_form("k", k="First draft.")
    )
    student_client.submit_from_r(k="Final words.", d=[9.29378, 9.58316, 9.64819])
    page = page.submit_form(e="1.11111")
    assert student_client.list_submissions()[-1]["answers"] == {"e": "1.11111"}
    assert (page.fields["answer.k"], page.fields["answer.d.cubic"]) == ("Final words.", "9.64819")


def test_answers_are_preserved_when_session_ends(student_client):
    page = student_client.publish().open_page(student_client.hw1_url)
    student_client.client.cookies.clear()
    retry_page = page.submit_form("k", k="A long\r\nparagraph.", d=CORRECT_ANSWER)
    assert (retry_page.status_code, student_client.list_submissions()) == (401, [])
    assert "A long paragraph." in retry_page.text
    sign_in(student_client.client, student_client.tokens["ann"])
    retry_page.submit_form().submit_form()
    assert student_client.list_submissions()[0]["answers"] == {
        "d": CORRECT_ANSWER,
        "k": "A long\nparagraph.",
    }


def test_answers_stay_on_time_when_database_is_unavailable(student_client, monkeypatch):
    def raise_unavailable(*_):
        raise UnavailableError("The database is not answering.")

    page = student_client.publish().open_page(student_client.hw1_url)
    with monkeypatch.context() as patch:
        patch.setattr(
            student_client.client.app.state.services.services.accounts,
            "authenticate",
            raise_unavailable,
        )
        retry_page = page.submit_form("e", e="8.97212")
    assert retry_page.status_code == 503
    student_client.publish(due=format_days_from_now(0))
    assert "Correct" in retry_page.submit_form().get_part_text("e")


@pytest.mark.parametrize(("csrf", "expected_count"), [(None, 1), ("forged", 0)])
def test_confirmed_upload_is_queued_when_database_is_unavailable(
    student_client, monkeypatch, csrf, expected_count
):
    def raise_unavailable(*_):
        raise UnavailableError("The database is not answering.")

    page = student_client.publish().open_page(student_client.hw1_url)
    form = {"csrf": csrf or page.fields["csrf"], "nonce": "1", "answer.e": "8.97212"}
    client, url = student_client.client, f"{student_client.hw1_url}/upload/submit"
    with monkeypatch.context() as patch:
        accounts = client.app.state.services.services.accounts
        patch.setattr(accounts, "authenticate", raise_unavailable)
        assert client.post(url, data=form, headers=HTML_HEADERS).status_code == 503
    assert len(student_client.list_submissions()) == expected_count
    client.post(url, data=form, headers=HTML_HEADERS)
    assert len(student_client.list_submissions()) == expected_count


def test_form_is_rejected_after_another_student_signs_in(student_client):
    page = student_client.publish().open_page(student_client.hw1_url)
    page.fields |= sign_in(student_client.client, student_client.tokens["bob"])
    assert "Somebody else has signed in" in page.submit_form("e", e="1.11111").text
    assert student_client.list_submissions() == []


def test_forged_form_submits_nothing(student_client):
    page = student_client.publish().open_page(student_client.hw1_url)
    cross_site_page = page.submit_form(
        "e", {**HTML_HEADERS, "Sec-Fetch-Site": "cross-site"}, e="1.11111"
    )
    assert (cross_site_page.status_code, cross_site_page.fields) == (403, {})
    for csrf in (
        "",
        "é" * 64,
        sign_in(student_client.client, student_client.tokens["bob"])["csrf"],
    ):
        page = student_client.open_page(student_client.hw1_url)
        page.fields["csrf"] = csrf
        assert page.submit_form("e", e="1.11111").status_code == 403
    assert student_client.list_submissions() == []


def test_page_reflects_upcoming_late_and_closed_states(student_client):
    student_client.publish(opens=format_days_from_now(1))
    assert "Not open yet" in student_client.open_page(student_client.course_url).text
    assert student_client.open_page(student_client.hw1_url).status_code == 403
    page = (
        student_client.publish(due=format_days_from_now(-0.5), late_penalty=0.25)
        .open_page(student_client.hw1_url)
        .submit_form("d", d=CORRECT_ANSWER)
    )
    assert "They lose 25% for each day" in page.text
    assert "2.25 of 3 points" in page.get_part_text("d")
    assert "It was 1 day late, so 0.75 points came off." in page.get_part_text("d")
    student_client.publish(due=format_days_from_now(-0.5))
    closed_page = page.submit_form("k", k="Just too late.")
    assert (closed_page.status_code, closed_page.fields["answer.k"]) == (409, "Just too late.")
    assert "This closed on" in closed_page.text
    assert 'id="submit-' not in closed_page.html


def test_page_shows_marks_and_overrides_and_omits_excluded_parts(student_client):
    student_client.publish(parts=["d", "k"]).submit_from_r(k="Noise.")
    student_client.call_admin_api(
        "PUT", "/assignments/hw1/marks/ann", part="k", points=1, comment="Say more of n."
    )
    student_client.call_admin_api(
        "PUT", "/assignments/hw1/overrides/ann", part="d", points=2, reason="Seen in class."
    )
    page = student_client.open_page(student_client.hw1_url)
    assert "1 of 2 points Marker's comment: Say more of n." in page.get_part_text("k")
    assert "set this part to 2 points. Seen in class." in page.get_part_text("d")
    assert "Grade 3 of 5" in page.text
    assert "answer.e" not in page.fields


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_no_page_contains_answer_key_before_release(student_client, assignment):
    answer_key = student_client.publish(assignment, seeds="personal").get_answer_key(assignment)
    assignment_url = f"{student_client.course_url}/assignments/{assignment}"
    tables = {part: value for part, value in answer_key.items() if isinstance(value, dict)}
    numbers = {part: value for part, value in answer_key.items() if isinstance(value, float)}
    # Counts must have the required sum of 100.
    wrong_answers = {
        part: dict(zip(table, (1, 2, 97), strict=True))
        if all(isinstance(value, int) for value in table.values())
        else dict.fromkeys(table, 7.777777)
        for part, table in tables.items()
    }
    result_page = student_client.open_page(assignment_url).submit_form(
        **wrong_answers, **dict.fromkeys(numbers, 77.77777)
    )
    assert result_page.text.count("Incorrect") >= len(wrong_answers) + len(numbers)
    values = [*numbers.values(), *(value for table in tables.values() for value in table.values())]
    # Keep strings of six or more characters, which a handout would not contain by chance.
    key_strings = {
        form
        for value in values
        if len(repr(value)) > 9
        for form in (f"{value:.5g}", repr(value)[:6])
    }
    key_strings = {key_string for key_string in key_strings if len(key_string) > 5}
    other_urls = (
        assignment_url,
        f"{assignment_url}/history",
        f"{assignment_url}/solution",
        student_client.course_url,
        f"/assignments/{assignment}",
    )
    for page in [result_page, *map(student_client.open_page, other_urls)]:
        assert not [key_string for key_string in key_strings if key_string in page.html]
    student_client.call_admin_api("PUT", f"/assignments/{assignment}/release")
    solution_page = student_client.open_page(f"{assignment_url}/solution")
    assert [key_string for key_string in key_strings if key_string in solution_page.text]
    assert sum(tag == "img" for tag, _ in solution_page.tags) >= 2


def test_user_text_is_escaped(make_app):
    markup = "</textarea>\"'><x-injected onload=1>{{ 7 * 7 }}"
    student_client = StudentClient(make_app(), title=markup, name=markup)
    practice_page = HtmlPage(student_client.client, student_client.client.get("/assignments/hw1"))
    pages = [practice_page.submit_form(d={"linear": markup}, e=markup, k=markup)]
    assignment_page = student_client.publish().open_page(student_client.hw1_url)
    assignment_page.fields["paste.g"] = markup
    pages.append(assignment_page.submit_form(d={"linear": markup}, e=markup, k=markup + "\0"))
    student_client.call_admin_api(
        "PUT", "/assignments/hw1/marks/ann", part="k", points=1, comment=markup
    )
    student_client.call_admin_api("PUT", "/assignments/hw1/overrides/ann", points=2, reason=markup)
    student_client.call_admin_api("PUT", "/assignments/hw1/release")
    paths = [
        "/",
        student_client.course_url,
        student_client.hw1_url,
        f"{student_client.hw1_url}/history",
        f"{student_client.hw1_url}/solution",
    ]
    pages += map(
        student_client.open_page,
        [*paths, f"{student_client.course_url}/token", f"/signin?next={markup}"],
    )
    student_client.client.cookies.clear()
    assignment_page.fields[f"answer.{markup}"] = markup
    for page in [*pages, assignment_page.submit_form()]:
        assert "<x-injected" not in page.html
        assert markup in page.text or markup in page.fields.values()
