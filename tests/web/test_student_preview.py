import sqlite3
from contextlib import closing

from tests.api.course_client import ADMIN_HEADERS
from tests.support.servers import ADMIN_TOKEN
from tests.web.sign_in_helpers import HTML_HEADERS, sign_in
from tests.web.student_client import HtmlPage, StudentClient

PREVIEW_URL = "/courses/stat/staff/assignments/hw1/preview"


def dump_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "data" / "seedgrade.db")) as connection:
        return [
            connection.execute(f"SELECT * FROM {table}").fetchall()
            for table in ("submissions", "pending_submissions", "standings")
        ]


def test_trials_are_graded_like_submissions_and_store_nothing(make_app, tmp_path):
    course = StudentClient(make_app()).publish(seeds="personal", max_attempts=1)
    answer_key = course.get_answer_key()
    answers = {"d": answer_key["d"], "e": 1.234567}
    before = dump_database(tmp_path)
    url = f"/api/v1{course.hw1_url}/trial?student=ann"
    trial = course.client.post(url, json={"answers": answers}, headers=ADMIN_HEADERS).json()
    assert dump_database(tmp_path) == before

    course.submit_from_r(**answers)
    [submission] = course.list_submissions()
    assert trial["grade"] == 3
    assert trial == {name: submission[name] for name in trial}


def test_the_preview_needs_no_student_and_keeps_invalid_input(make_app):
    course = StudentClient(make_app()).publish(seeds="student", opens="2999-01-01")
    sign_in(course.client, ADMIN_TOKEN)
    page = HtmlPage(course.client, course.client.get(PREVIEW_URL, headers=HTML_HEADERS))
    assert "your train seed" in page.html
    student_url = PREVIEW_URL.replace("preview", "student?id=ann")
    assert "None reported yet" in course.client.get(student_url, headers=HTML_HEADERS).text
    fields = page.fields | {"answer.e": "1.234567", "part": "e"}
    response = course.client.post(PREVIEW_URL, data=fields, headers=HTML_HEADERS)
    assert response.status_code == 422
    assert "Enter each seed" in response.text
    assert HtmlPage(course.client, response).fields["answer.e"] == "1.234567"


def test_parts_that_are_left_out_keep_their_instructions(make_app):
    course = StudentClient(make_app()).publish(parts=["d", "e", "j"])
    page = course.open_page(course.hw1_url)
    for instruction in ("<strong>611</strong>", "Fit the three models", "<strong>613</strong>"):
        assert instruction in page.html
    assert {name.split(".")[1] for name in page.fields if name.startswith("answer.")} == {*"dej"}
    assert "send the plot from (b)" not in page.html
