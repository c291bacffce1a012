"""Reading and writing of offering configurations."""

from functools import lru_cache
from zoneinfo import ZoneInfo

from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.stored_formats import (
    ASSIGNMENT_SNAPSHOT_FORMAT,
    POLICY_FORMAT,
    VARIANT_FORMAT,
)
from seedgrade.courses.errors import NotFoundError
from seedgrade.courses.queries import get_course
from seedgrade.courses.validation import is_valid_name
from seedgrade.store import courses
from seedgrade.store.courses import OfferingRow
from seedgrade.store.database import Connection


def list_offering_configs(connection: Connection, course_id: str) -> list[OfferingConfig]:
    """Return a course's offerings, including withdrawn ones, sorted by assignment id."""
    rows = courses.list_offerings(connection, course_id)
    return [_parse_row(row, timezone) for row, timezone in rows]


def list_active_offering_configs(connection: Connection) -> list[OfferingConfig]:
    """Return the offerings, in all courses, that are not released or withdrawn."""
    rows = courses.list_active_offerings(connection)
    return [_parse_row(row, timezone) for row, timezone in rows]


def list_all_offering_configs(connection: Connection) -> list[OfferingConfig]:
    """Return the offerings in all courses, including released and withdrawn ones."""
    return [_parse_row(row, timezone) for row, timezone in courses.list_all_offerings(connection)]


def find_offering_config(
    connection: Connection, course_id: str, assignment_id: str
) -> OfferingConfig | None:
    """Return an offering, even if withdrawn, or None if the course has not published it."""
    if not is_valid_name(assignment_id):
        return None
    rows = courses.list_offerings(connection, course_id, assignment_id)
    return next((_parse_row(row, timezone) for row, timezone in rows), None)


def get_offering_config(
    connection: Connection, course_id: str, assignment_id: str, include_withdrawn: bool = True
) -> OfferingConfig:
    """Return an offering.

    Raises:
        NotFoundError: The course or the offering does not exist, or the offering is withdrawn
            and `include_withdrawn` is false, as it must be for students.
    """
    config = find_offering_config(connection, course_id, assignment_id)
    if config is None or (config.withdrawn and not include_withdrawn):
        get_course(connection, course_id)  # Reports a missing course in preference.
        raise NotFoundError(f"{course_id} has no assignment {assignment_id[:100]!r}.")
    return config


def save_offering_config(connection: Connection, config: OfferingConfig) -> None:
    """Insert or replace an offering."""
    courses.save_offering(connection, _build_row(config))


def is_same_config(first: OfferingConfig, second: OfferingConfig) -> bool:
    """Return whether two configurations would be stored identically.

    Comparing policies is insufficient: datetimes in one zone compare equal across the hour that
    a daylight saving transition repeats.
    """
    return _build_row(first) == _build_row(second)


@lru_cache(maxsize=4096)
def _parse_row(row: OfferingRow, timezone: str) -> OfferingConfig:
    """Parse a row. An unchanged row gives the same object."""
    zone = ZoneInfo(timezone)
    return OfferingConfig(
        course=row.course,
        assignment=row.assignment,
        zone=zone,
        policy=POLICY_FORMAT.load(row.policy).localize_times(zone),
        version=row.version,
        snapshot=ASSIGNMENT_SNAPSHOT_FORMAT.load(row.outline),
        released=row.released,
        withdrawn=row.withdrawn,
        upload=row.upload,
        variant=VARIANT_FORMAT.load(row.variant) if row.variant else None,
    )


def _build_row(config: OfferingConfig) -> OfferingRow:
    return OfferingRow(
        course=config.course,
        assignment=config.assignment,
        seeds=config.policy.seeds,
        policy=POLICY_FORMAT.dump(config.policy),
        version=config.version,
        outline=ASSIGNMENT_SNAPSHOT_FORMAT.dump(config.snapshot),
        released=config.released,
        withdrawn=config.withdrawn,
        upload=config.upload,
        variant=VARIANT_FORMAT.dump(config.variant) if config.variant else None,
    )
