"""The submission history page."""

import re

import pytest

from tests.web.student_client import (
    StudentClient,
)


@pytest.fixture
def student_client(make_app):
    return StudentClient(make_app())


def test_history_is_paginated_and_shows_only_own_submissions(student_client):
    student_client.publish(max_attempts=None).submit_from_r(
        part_D=[3.15384, 3.19439, 3.21606], e=[2.99071]
    )
    for number in range(100):
        student_client.submit_from_r(k=f"Draft {number}.")
    first_page = student_client.open_page(f"{student_client.hw1_url}/history")
    assert "linear 3.15384 quadratic 3.19439 cubic 3.21606" in first_page.text
    assert "Cause:" in first_page.text
    next_page_query = re.search(r'href="(\?cursor=\d+)"', first_page.html)[1]
    assert (
        "Draft 99."
        in student_client.open_page(f"{student_client.hw1_url}/history{next_page_query}").text
    )
    assert (
        "haven't submitted"
        in student_client.open_page(f"{student_client.hw1_url}/history", "bob").text
    )
