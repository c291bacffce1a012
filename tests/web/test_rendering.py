"""Jinja filters of the student pages."""

from datetime import UTC, datetime, timedelta

import pytest

from seedgrade.web.rendering import format_time_left


@pytest.mark.parametrize(
    ("minutes", "expected"),
    [(0.9, "due now"), (1, "1 minute left"), (119, "119 minutes left"), (2879, "47 hours left")],
)
def test_time_left_is_rounded_down(minutes, expected):
    now = datetime(2027, 2, 1, tzinfo=UTC)
    assert format_time_left(now + timedelta(minutes=minutes), now) == expected
