"""The dashboard page."""

import html
import re
import threading

import pytest
from sqlalchemy import event

from seedgrade.courses.membership.roster_plan import MemberDetails
from tests.support.servers import ADMIN_TOKEN
from tests.web.staff.factories import populate_course
from tests.web.staff.staff_client import HW1_URL, get_main_text


def extract_student_ids(response):
    return re.findall(r'/student\?id=([^"]+)"', response.text)


def test_charts_have_text_alternatives(staff_client):
    staff_client.submit("ann", d=[9.29378, 9.58316, 9.64819], e=8.97212)
    staff_client.submit("00429", e="9.00000")
    response = staff_client.get(HW1_URL)
    assert 'aria-label="Students by score. 0–&lt;2: 1; 2–&lt;4: 0; 4–&lt;6: 1;' in response.text
    for expected_text in (
        "Mean 2.25 of 14",
        "100% of 1 d. The test",
        "50% of 2 e. The",
        "Confirmed causes Slips that",
        "Taking σ²",
    ):
        assert expected_text in get_main_text(response)


def test_page_and_api_use_the_same_histogram(staff_client, hw1):
    staff_client.enrol_members(MemberDetails("bo"))
    staff_client.submit("ann", **hw1.grader.compute_answer_key())
    staff_client.submit("00429", d=[9.29378, 9.58316, 9.64819], e=8.97212)
    staff_client.submit("bo", e="9.00000")
    response = staff_client.client.get(
        "/api/v1/courses/stat/assignments/hw1/dashboard",
        headers={"Authorization": f"Bearer {ADMIN_TOKEN}"},
    )
    api_bins = [
        (score_bin["low"], score_bin["high"], score_bin["students"])
        for score_bin in response.json()["distribution"]
    ]
    label = re.search(r'aria-label="Students by score\. ([^"]*)"', staff_client.get(HW1_URL).text)
    bars = re.findall(r"(\d+)(?:–<(\d+))?: (\d+)", html.unescape(label[1]))
    assert [(int(low), int(high or low), int(count)) for low, high, count in bars] == api_bins
    assert [low for low, _, count in api_bins if count] == [0, 4, 12]


@pytest.mark.parametrize(
    ("query", "expected_ids"),
    [
        ("", ["ann", "bo", "00429"]),
        ("sort=lowest", ["00429", "ann", "bo"]),
        ("sort=highest", ["ann", "00429", "bo"]),
        ("sort=latest", ["00429", "ann", "bo"]),
        ("show=absent", ["bo"]),
        ("show=unmarked", ["ann"]),
        ("q=quill+INES", ["00429"]),
        ("q=nobody&page=-3", []),
    ],
)
def test_students_are_searched_filtered_and_sorted(staff_client, query, expected_ids):
    staff_client.enrol_members(MemberDetails("bo"))
    staff_client.submit("ann", e=8.97212, k="Noise.")
    staff_client.submit("00429", e=1.23456)
    assert extract_student_ids(staff_client.get(f"{HW1_URL}?{query}")) == expected_ids


def test_pagination_lists_each_student_once(staff_client):
    staff_client.enrol_members(*(MemberDetails(f"s{n}") for n in range(118)))
    pages = [extract_student_ids(staff_client.get(f"{HW1_URL}?page={page}")) for page in (1, 2, 3)]
    assert [len(page) for page in pages] == [50, 50, 20]
    assert len(set().union(*pages)) == 120


@pytest.mark.parametrize("page", ["/assignments/hw1", "/assignments/hw1/marking", "", "/roster"])
def test_query_count_is_independent_of_class_size(staff_client, page):
    staff_client.sign_in(ADMIN_TOKEN)
    queries, query_counts = [], []
    for size in (6, 60):
        populate_course(staff_client.services, f"of-{size}", size)

    def record_query(connection, statement, *_):
        # Count only the request's queries: background threads poll the database too.
        if threading.current_thread().name.startswith("AnyIO worker"):
            queries.append(statement)

    event.listen(staff_client.services.database.engine, "before_execute", record_query)
    for size in (6, 60):
        queries.clear()
        assert staff_client.get(f"/courses/of-{size}/staff{page}").status_code == 200
        query_counts.append(len(queries))
    assert 0 < query_counts[0] == query_counts[1]
