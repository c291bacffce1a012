"""Queries for the LMS side of a course: its LTI context, its users and its resource links."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Select, select

from seedgrade.store.database import build_upsert
from seedgrade.store.lms.tables import contexts, links, users
from seedgrade.store.tables import courses, members


@dataclass(frozen=True)
class LmsCourse:
    """The mapping from a course to an LTI context, which is a course in the LMS.

    Attributes:
        family: The LMS product, such as "canvas" or "moodle".
        roster_url: The Names and Role Provisioning endpoint, if the LMS offers one.
    """

    course: str
    platform: int
    deployment: str
    context: str
    family: str
    roster_url: str | None = None
    synced_at: datetime | None = None


@dataclass(frozen=True)
class Link:
    """A stored resource link, which is an activity in the LMS.

    A line item is a column of the LMS's gradebook.

    Attributes:
        named_by_lms: Whether the link's own parameters specify `assignment`.
        line_items: The URL of the course's line item container.
        claimed_item: The URL of the line item that launches specify.
        found_item: The URL of a line item that this service looked up or created.
        sought_until: When the lock on looking up the line item expires.
        superseded_item: The URL of a line item that this service created and no longer uses, but
            did not delete because it has a teacher's grade or feedback.
        allows_unchecked: Whether staff allow a score to be sent when the student's current grade
            in the LMS cannot be read.
    """

    course: str
    id: str
    title: str = ""
    assignment: str | None = None
    named_by_lms: bool = False
    scopes: list[str] = field(default_factory=list)
    line_items: str | None = None
    claimed_item: str | None = None
    found_item: str | None = None
    sought_until: datetime | None = None
    superseded_item: str | None = None
    allows_unchecked: bool = False

    @property
    def line_item(self) -> str | None:
        """The URL of the line item that receives this link's scores, if it is known."""
        return self.claimed_item or self.found_item


@dataclass(frozen=True)
class LmsUser:
    """The mapping from a course member to `subject`, the user's id in the LMS."""

    course: str
    member: str
    subject: str
    launched_at: datetime | None = None
    has_taught: bool = False


class LmsMembership(NamedTuple):
    """An LMS user's membership of a course, with the course's title."""

    subject: str
    member: str
    course: str
    title: str


def find_lms_courses(connection: Connection, **column_values: object) -> list[LmsCourse]:
    """Return the LMS courses that match `column_values`, ordered by course id."""
    query = select(contexts).filter_by(**column_values).order_by(contexts.c.course)
    return [LmsCourse(**row) for row in connection.execute(query).mappings()]


def insert_lms_course(connection: Connection, lms_course: LmsCourse) -> None:
    """Insert the mapping from a course to its LTI context."""
    connection.execute(contexts.insert().values(vars(lms_course)))


def update_lms_course(connection: Connection, course_id: str, **column_values: object) -> None:
    """Set `column_values` on the LMS course of `course_id`."""
    statement = contexts.update().where(contexts.c.course == course_id)
    connection.execute(statement.values(column_values))


def find_lms_course_by_link(
    connection: Connection, platform_id: int, deployment_id: str, link_id: str
) -> LmsCourse | None:
    """Return the deployment's LMS course that contains `link_id`, or None."""
    query = select(contexts).filter_by(platform=platform_id, deployment=deployment_id)
    row = connection.execute(query.join(links).where(links.c.id == link_id)).mappings().first()
    return LmsCourse(**row) if row else None


def get_users(
    connection: Connection, course_id: str, subject: str | None = None
) -> dict[str, LmsUser]:
    """Return the course's LMS users by subject, or only `subject` if it is given."""
    query = select(users).where(users.c.course == course_id)
    if subject is not None:
        query = query.where(users.c.subject == subject)
    return {row["subject"]: LmsUser(**row) for row in connection.execute(query).mappings()}


def save_users(connection: Connection, lms_users: Collection[LmsUser]) -> None:
    """Insert `lms_users`, or update `launched_at` and `has_taught` for those that exist."""
    if lms_users:
        insert = build_upsert(connection, users)
        updates = {name: insert.excluded[name] for name in ("launched_at", "has_taught")}
        connection.execute(
            insert.on_conflict_do_update(index_elements=["course", "member"], set_=updates),
            [vars(user) for user in lms_users],
        )


def list_other_student_memberships(
    connection: Connection, lms_course: LmsCourse, subjects: Collection[str]
) -> list[LmsMembership]:
    """Return the active student memberships of `subjects` in the platform's other courses."""
    query = (
        _select_other_memberships(lms_course)
        .join(members, (members.c.course == users.c.course) & (members.c.id == users.c.member))
        .where(users.c.subject.in_(subjects), members.c.role == "student", members.c.active)
        # A teacher who has switched to the student role has already seen the solutions.
        .where(~users.c.has_taught)
    )
    return sorted(LmsMembership._make(row) for row in connection.execute(query))


def list_other_staff_memberships(
    connection: Connection, lms_course: LmsCourse
) -> list[LmsMembership]:
    """Return the platform's other courses in which this course's users are or were staff."""
    course_users = users.alias()
    subjects = select(course_users.c.subject).where(course_users.c.course == lms_course.course)
    query = _select_other_memberships(lms_course).where(
        users.c.subject.in_(subjects), users.c.has_taught
    )
    return sorted(LmsMembership._make(row) for row in connection.execute(query))


def get_links(connection: Connection, course_id: str) -> dict[str, Link]:
    """Return the course's resource links by id."""
    rows = connection.execute(select(links).where(links.c.course == course_id)).mappings()
    return {row["id"]: Link(**row) for row in rows}


def save_link(connection: Connection, link: Link) -> None:
    """Insert or replace `link`."""
    insert = build_upsert(connection, links).values(vars(link))
    connection.execute(
        insert.on_conflict_do_update(index_elements=["course", "id"], set_=vars(link))
    )


def _select_other_memberships(lms_course: LmsCourse) -> Select[str, str, str, str]:
    return (
        select(users.c.subject, users.c.member, courses.c.id, courses.c.title)
        .select_from(users.join(contexts).join(courses))
        .where(contexts.c.platform == lms_course.platform, contexts.c.course != lms_course.course)
    )
