"""The practice pages."""

from textwrap import dedent

import pytest

from tests.web.student_client import (
    ASSIGNMENTS,
    CORRECT_ANSWER,
    SLIP_ANSWER,
    HtmlPage,
    StudentClient,
)


@pytest.fixture
def client(make_app):
    return make_app()


def open_practice_page(client, assignment="hw1"):
    return HtmlPage(client, client.get(f"/assignments/{assignment}"))


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_answer_key_entered_in_form_is_correct(client, catalog, assignment):
    assert f'href="/assignments/{assignment}"' in client.get("/").text
    answer_key = catalog.get(assignment).grader.compute_answer_key()
    blank_page = open_practice_page(client, assignment)
    checked_page = blank_page.submit_form(**answer_key)
    assert all("✓ Correct" in checked_page.get_part_text(part) for part in answer_key)
    assert "<math" in blank_page.html
    assert "\\" not in blank_page.text


def test_cause_is_shown_beside_part_and_answers_are_preserved(client):
    page = open_practice_page(client).submit_form("d", d=SLIP_ANSWER, e="2.9907", k="Not sure yet.")
    assert "Incorrect" in page.get_part_text("d")
    assert "variance" in page.get_part_text("d").partition("Cause:")[2]
    assert "Incorrect" not in page.get_part_text("c")
    assert page.fields["answer.d.cubic"] == "3.21606"
    assert page.fields["answer.k"] == "Not sure yet."


def test_empty_and_oversized_answers_are_rejected(client):
    assert "Enter an answer first" in open_practice_page(client).submit_form(
        "d", e="1"
    ).get_part_text("d")
    assert "over the limit of 20,000" in open_practice_page(client).submit_form(
        k="x" * 20_001
    ).get_part_text("k")
    assert client.post("/assignments/hw1", data={"answer.k": "x" * 2**21}).status_code == 413


def test_practice_is_disabled_while_course_grades_on_shared_seeds(client):
    stale_page = open_practice_page(client)
    student_client = StudentClient(client).publish()
    page = open_practice_page(client)
    assert f'href="{student_client.hw1_url}"' in page.html
    assert not page.fields
    rejected_page = stale_page.submit_form("d", d=CORRECT_ANSWER)
    assert rejected_page.status_code == 403
    assert "Correct" not in rejected_page.text
    assert rejected_page.fields["answer.d.linear"] == CORRECT_ANSWER["linear"]


def test_practice_is_restricted_while_course_grades_on_personal_seeds(client, catalog):
    StudentClient(client).publish("classification", seeds="personal")
    page = open_practice_page(client, "classification")
    assert "you have seeds of your own" in page.text
    restricted_page = page.submit_form(
        i=catalog.get("classification").grader.compute_answer_key()["i"]
    )
    assert "practice doesn't check it" in restricted_page.get_part_text("i")
    assert "Correct" not in restricted_page.text


def test_custom_assignment_works_without_handout_and_with_special_labels(make_app, tmp_path):
    assignment_directory = tmp_path / "assignments" / "week-1"
    assignment_directory.mkdir(parents=True)
    (assignment_directory / "assignment.py").write_text(
        dedent('''
        from reference import Assignment, Numbers

        homework = Assignment("Week <1>", seeds={"data": 1}, settings={"n": 4})

        @homework.part("1a", Numbers("n / 3", 'say "β.1"'))
        def thirds(n):
            """Divide $n$ = {n} by 3 and by 7."""
            return [n / 3, n / 7]
        '''),
        encoding="utf-8",
    )
    client = make_app(assignments=assignment_directory.parent)
    assert 'href="/assignments/week-1"' in client.get("/").text
    page = open_practice_page(client, "week-1").submit_form(
        **{"1a": {"n / 3": "1.333", 'say "β.1"': "0.5714"}}
    )
    assert "by 3 and by 7" in page.get_part_text("1a")
    assert "Correct" in page.get_part_text("1a")
