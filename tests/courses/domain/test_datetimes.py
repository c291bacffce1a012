from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from seedgrade.courses import (
    InvalidValueError,
    parse_datetime,
)
from seedgrade.courses.domain.datetimes import get_time_zone, list_time_zones, localize_datetime
from tests.courses.course_fixture import parse_naive, parse_utc

NEW_YORK = ZoneInfo("America/New_York")


def test_times_are_parsed_and_localized():
    assert parse_datetime("2027-02-01") == parse_naive("2027-02-01 23:59")
    assert parse_datetime("2027-02-01", is_deadline=False) == parse_naive("2027-02-01 00:00")
    assert parse_datetime(" 2027-02-01T04:00Z") == parse_utc("2027-02-01 04:00")
    assert get_time_zone("america/new york") == NEW_YORK
    ambiguous_time = parse_naive("2026-11-01 01:30")
    assert localize_datetime(ambiguous_time, NEW_YORK).astimezone(UTC) == parse_utc(
        "2026-11-01 06:30"
    )
    assert localize_datetime(ambiguous_time, NEW_YORK, is_deadline=False).astimezone(
        UTC
    ) == parse_utc("2026-11-01 05:30")
    for parse, text in (
        (parse_datetime, "1/2/27"),
        (get_time_zone, "Mars"),
        (get_time_zone, "../passwd"),
    ):
        with pytest.raises(InvalidValueError):
            parse(text)


def test_every_listed_time_zone_can_be_selected():
    names = list_time_zones()
    assert {"UTC", "America/New_York"} <= set(names)
    assert [get_time_zone(name).key for name in names] == names
