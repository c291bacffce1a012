from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedgrade.courses import (
    ConflictError,
    Extension,
    ForbiddenError,
    Policy,
)
from seedgrade.courses.domain.deadlines import SubmissionWindow
from tests.courses.course_fixture import parse_naive, parse_utc

NEW_YORK = ZoneInfo("America/New_York")


def build_window(extension=None, **policy):
    return SubmissionWindow.from_policy(
        Policy("shared", **policy).localize_times(NEW_YORK), NEW_YORK, extension
    )


def test_due_time_is_in_course_time_zone(course, answer_key):
    course.publish(due=parse_naive("2027-02-01 23:59"))
    course.now = parse_utc("2027-02-02 04:30")
    assert course.submit("ann", d=answer_key["d"]).grade == 3
    course.now = parse_utc("2027-02-02 04:59:59.9")
    assert course.submit("bob", d=answer_key["d"]).grade == 3
    course.now = parse_utc("2027-02-02 05:00")
    with pytest.raises(ConflictError, match="closed at 2027-02-01 23:59 EST"):
        course.submit("ann", e=answer_key["e"])


def test_extension_day_can_have_25_hours(course, answer_key):
    course.publish(due=parse_naive("2026-10-31 23:59"))
    course.grant_extension("ann", Extension(days=1))
    course.now = parse_utc("2026-11-02 04:30")
    assert course.submit("ann", d=answer_key["d"]).grade == 3
    assert (
        course.get_student_assignment("ann").offering.state,
        course.get_student_assignment("bob").offering.state,
    ) == ("open", "closed")
    with pytest.raises(ConflictError):
        course.submit("bob", d=answer_key["d"])


def test_handout_and_submissions_are_rejected_before_opening(course):
    course.publish(opens=parse_naive("2026-09-02 09:00"))
    (offering,) = course.services.offerings.list_offerings(course.get_principal("ann"), "stats")
    assert offering.state == "upcoming"
    with pytest.raises(ForbiddenError, match="opens at 2026-09-02 09:00 EDT"):
        course.get_student_assignment("ann")
    with pytest.raises(ConflictError, match="opens"):
        course.submit("ann", e=1)
    course.now = parse_utc("2026-09-02 13:00")
    assert course.submit("ann", e=1).number == 1


def test_penalty_applies_only_to_late_credit_and_extension_removes_it(course, answer_key):
    course.publish(due=parse_naive("2026-09-01 23:59"), late_penalty=0.25)
    course.submit("ann", d=answer_key["d"], e="9.00000")
    course.now = parse_utc("2026-09-02 04:00")
    late = course.submit("ann", d=answer_key["d"], e=answer_key["e"], g=answer_key["g"])
    assert (late.score, late.late_penalty, late.grade) == (6, 0.25, 3 + 0.75 + 1.5)
    course.now += timedelta(days=2)
    assert course.submit("bob", e=answer_key["e"]).grade == 0.25
    course.now += timedelta(days=1)
    with pytest.raises(ConflictError):
        course.submit("bob", d=answer_key["d"])
    extension = Extension(due=parse_naive("2026-09-02 12:00"), reason="Ill")
    assert course.grant_extension("ann", extension).score == 6
    assert course.revoke_extension("ann").score == 5.25


def test_earlier_deadline_does_not_void_stored_credit(course, answer_key):
    course.publish()
    course.submit("ann", d=answer_key["d"])
    assert course.publish(due=parse_utc("2020-01-01")).state == "closed"
    assert course.get_grade("ann").score == 3


def test_window_stays_open_until_closing_time():
    grace_window = build_window(
        due=parse_naive("2027-01-01 12:00"), closes=parse_naive("2027-01-03 12:00")
    )
    assert not grace_window.is_closed(parse_utc("2027-01-03 17:00").timestamp())
    assert grace_window.is_closed(parse_utc("2027-01-03 17:00:01").timestamp())
    assert grace_window.compute_penalty(parse_utc("2027-01-03 17:00").timestamp()) == 0
    penalty_window = build_window(
        Extension(days=2), due=parse_naive("2027-01-01 12:00"), late_penalty=0.1
    )
    assert penalty_window.closes == parse_utc("2027-01-12 17:00")


@given(
    due=st.datetimes(datetime(2026, 1, 1), datetime(2028, 1, 1)),
    hours=st.floats(-100, 400),
    days=st.integers(1, 10),
)
def test_extension_never_increases_penalty(due, hours, days):
    default_window, extended_window = (
        build_window(extension, due=due, late_penalty=0.2) for extension in (None, Extension(days))
    )
    timestamp = default_window.due.timestamp() + hours * 3600
    assert (
        0
        <= extended_window.compute_penalty(timestamp)
        <= default_window.compute_penalty(timestamp)
        <= 1
    )
    assert default_window.is_closed(timestamp) or not extended_window.is_closed(timestamp)
    assert hours > 0 or default_window.compute_penalty(timestamp) == 0
