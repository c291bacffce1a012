"""Queries on the audit trail."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, func, or_, select

from seedgrade.store.members import build_section_query
from seedgrade.store.tables import audit


@dataclass(frozen=True)
class FieldChange:
    """A field's displayed value before and after a change. An empty value means unset."""

    field: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.field}: {self.before or 'none'} -> {self.after or 'none'}"


@dataclass(frozen=True)
class AuditEntry:
    """One audited action. `before` and `after` are the student's score, if it affects one.

    `actor_role` and `actor_name` are as they were at the time, so no later change alters them.
    """

    course: str
    at: datetime
    actor: str
    action: str
    detail: str
    assignment: str | None = None
    student: str | None = None
    before: float | None = None
    after: float | None = None
    actor_role: str = "admin"
    actor_name: str = ""
    changes: list[FieldChange] = field(default_factory=list)


@dataclass(frozen=True)
class AuditScope:
    """A subset of a course's audit entries. A filter that is None matches every entry.

    Attributes:
        section: Selects the entries about the students who are now in this section.
        is_class_wide: Selects the entries that concern no particular student. These include
            the entries that concern no particular assignment, such as a change of time zone.
    """

    course: str
    actions: tuple[str, ...] | None = None
    assignment: str | None = None
    student: str | None = None
    section: str | None = None
    is_class_wide: bool = False

    @classmethod
    def for_course_details(cls, course_id: str) -> AuditScope:
        """Select the changes to a course's title and time zone."""
        return cls(course_id, ("course",), is_class_wide=True)

    @classmethod
    def for_members(cls, course_id: str, member_id: str | None = None) -> AuditScope:
        """Select the changes to one member, or to all members."""
        return cls(course_id, ("enrol", "edit", "remove"), student=member_id)

    @classmethod
    def for_offering(cls, course_id: str, assignment_id: str) -> AuditScope:
        """Select the changes to an offering's policy and visibility, and to its time zone."""
        actions = ("publish", "withdraw", "release", "unrelease", "course")
        return cls(course_id, actions, assignment_id, is_class_wide=True)

    @classmethod
    def for_grading(cls, course_id: str, assignment_id: str) -> AuditScope:
        """Select the changes that invalidate the preview of a class file or of a regrade."""
        actions = ("publish", "course", "upload", "regrade", "record")
        return cls(course_id, actions, assignment_id, is_class_wide=True)

    @classmethod
    def for_upload(cls, course_id: str, assignment_id: str) -> AuditScope:
        """Select the changes to an uploaded assignment."""
        return cls(course_id, ("upload", "delete upload"), assignment_id)


def insert_entries(connection: Connection, entries: Collection[AuditEntry]) -> None:
    """Append `entries` to the audit trail."""
    rows = [vars(entry) | {"changes": json.dumps(entry.changes, default=vars)} for entry in entries]
    if rows:
        connection.execute(audit.insert(), rows)


def select_entries(
    connection: Connection,
    scope: AuditScope,
    limit: int,
    before_id: int | None = None,
    after_id: int | None = None,
) -> list[tuple[int, AuditEntry]]:
    """Return up to `limit` (row id, entry) pairs in `scope`, newest first. Bounds are exclusive."""
    query = select(audit).where(_build_condition(scope))
    if before_id is not None:
        query = query.where(audit.c.id < before_id)
    if after_id is not None:
        query = query.where(audit.c.id > after_id)
    rows = connection.execute(query.order_by(audit.c.id.desc()).limit(limit))
    return [(row.id, _parse_row(row)) for row in rows]


def select_latest_id(connection: Connection, scope: AuditScope) -> int:
    """Return the row id of the newest entry in `scope`, or 0 if there is none."""
    return connection.scalar(select(func.max(audit.c.id)).where(_build_condition(scope))) or 0


def _build_condition(scope: AuditScope) -> ColumnElement[bool]:
    conditions = [audit.c.course == scope.course]
    if scope.actions is not None:
        conditions.append(audit.c.action.in_(scope.actions))
    if scope.is_class_wide:
        conditions.append(audit.c.student.is_(None))
        conditions.append(or_(audit.c.assignment.is_(None), audit.c.assignment == scope.assignment))
    elif scope.assignment is not None:
        conditions.append(audit.c.assignment == scope.assignment)
    if scope.student is not None:
        conditions.append(audit.c.student == scope.student)
    if scope.section is not None:
        section_ids = build_section_query(scope.course, scope.section)
        conditions.append(audit.c.student.in_(section_ids))
    return and_(*conditions)


def _parse_row(row: Row[Any]) -> AuditEntry:
    fields = row._asdict()
    del fields["id"]
    fields["changes"] = [FieldChange(**change) for change in json.loads(row.changes)]
    return AuditEntry(**fields)
