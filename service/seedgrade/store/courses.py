"""Queries on courses and their offerings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, select

from seedgrade.store.database import build_upsert
from seedgrade.store.tables import courses, offerings


@dataclass(frozen=True)
class Course:
    """A course. `timezone` is an IANA name."""

    id: str
    title: str
    timezone: str


@dataclass(frozen=True)
class OfferingRow:
    """A row of `offerings`. `policy` and `outline` are JSON documents."""

    course: str
    assignment: str
    seeds: str
    policy: str
    version: str
    outline: str
    released: bool
    withdrawn: bool
    upload: str | None = None
    variant: str | None = None


_SELECT_WITH_TIME_ZONE = select(offerings, courses.c.timezone).join_from(offerings, courses)
_MATCHES_ASSIGNMENT = offerings.c.assignment == bindparam("assignment")
_SELECT_BY_COURSE = _SELECT_WITH_TIME_ZONE.where(offerings.c.course == bindparam("course"))
_SELECT_ONE = _SELECT_BY_COURSE.where(_MATCHES_ASSIGNMENT)
_SELECT_ACTIVE = _SELECT_WITH_TIME_ZONE.where(~offerings.c.released, ~offerings.c.withdrawn)


def find_course(connection: Connection, course_id: str) -> Course | None:
    """Return a course, or None if it does not exist."""
    row = connection.execute(select(courses).where(courses.c.id == course_id)).first()
    return Course(*row) if row else None


def list_courses(connection: Connection) -> list[Course]:
    """Return every course, sorted by id."""
    return [Course(*row) for row in sorted(connection.execute(select(courses)), key=tuple)]


def save_course(connection: Connection, course: Course) -> None:
    """Insert or update a course."""
    insert = build_upsert(connection, courses).values(vars(course))
    connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=vars(course)))


def list_offerings(
    connection: Connection, course_id: str, assignment_id: str | None = None
) -> list[tuple[OfferingRow, str]]:
    """Return a course's offerings, or only `assignment_id`'s, each with the course's time zone."""
    query = _SELECT_BY_COURSE if assignment_id is None else _SELECT_ONE
    return _parse_offering_rows(
        connection.execute(query, {"course": course_id, "assignment": assignment_id})
    )


def save_offering(connection: Connection, offering: OfferingRow) -> None:
    """Insert or update an offering."""
    insert = build_upsert(connection, offerings).values(vars(offering))
    connection.execute(
        insert.on_conflict_do_update(index_elements=["course", "assignment"], set_=vars(offering))
    )


def list_active_offerings(connection: Connection) -> list[tuple[OfferingRow, str]]:
    """Return the offerings in all courses that are neither released nor withdrawn.

    Each is paired with its course's time zone.
    """
    return _parse_offering_rows(connection.execute(_SELECT_ACTIVE))


def list_all_offerings(connection: Connection) -> list[tuple[OfferingRow, str]]:
    """Return the offerings in all courses, each with its course's time zone."""
    return _parse_offering_rows(connection.execute(_SELECT_WITH_TIME_ZONE))


def _parse_offering_rows(rows: Iterable[Sequence[Any]]) -> list[tuple[OfferingRow, str]]:
    return [(OfferingRow(*row[:-1]), row[-1]) for row in sorted(rows, key=tuple)]
