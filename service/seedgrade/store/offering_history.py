"""Queries on the settings that an offering had before each change."""

from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from seedgrade.store.queue_tables import offering_history as table


@dataclass(frozen=True)
class OfferingHistoryRow:
    """The settings that applied until `replaced_at`. `policy` is a JSON document."""

    course: str
    assignment: str
    replaced_at: datetime
    policy: str
    released: bool
    withdrawn: bool


_SELECT_AFTER = (
    select(*(table.c[field.name] for field in fields(OfferingHistoryRow)))
    .where(
        table.c.course == bindparam("course"),
        table.c.assignment == bindparam("assignment"),
        table.c.replaced_at > bindparam("after"),
    )
    .order_by(table.c.id)
)


def insert_row(connection: Connection, row: OfferingHistoryRow) -> None:
    """Append `row`."""
    connection.execute(table.insert(), vars(row))


def list_rows(
    connection: Connection, course_id: str, assignment_id: str, after: datetime
) -> list[OfferingHistoryRow]:
    """Return an offering's settings that were replaced later than `after`, oldest first."""
    parameters = {"course": course_id, "assignment": assignment_id, "after": after}
    return [OfferingHistoryRow(*row) for row in connection.execute(_SELECT_AFTER, parameters).all()]
