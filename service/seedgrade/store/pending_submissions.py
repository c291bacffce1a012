"""Queries on the submissions that are stored but not yet graded."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, bindparam, exists, func, select

from seedgrade.store import leases
from seedgrade.store.queue_tables import pending_submissions as table


@dataclass(eq=False)
class PendingRow:
    """A row of `pending_submissions`. `SubmissionRow` describes the fields that they share.

    Attributes:
        options: The inputs to grading besides the answers, as JSON.
        failure_count: The number of times that grading it has failed.
    """

    id: int
    course: str
    assignment: str
    student: str
    received_at: datetime
    sent_at: datetime | None
    recorded_by: str | None
    idempotency_key: str
    answers: str
    options: str
    failure_count: int = 0


_COLUMNS = [table.c[field.name] for field in fields(PendingRow)]
_IN_OFFERING = (table.c.course == bindparam("in_course")) & (
    table.c.assignment == bindparam("in_assignment")
)
_HAS_ID = table.c.id.in_(bindparam("ids", expanding=True))
_earlier = table.alias("earlier")
# A submission that can't be graded doesn't hold up the student's later ones.
_IS_NEXT = ~exists().where(
    _earlier.c.course == table.c.course,
    _earlier.c.assignment == table.c.assignment,
    _earlier.c.student == table.c.student,
    _earlier.c.id < table.c.id,
    _earlier.c.failure_count == 0,
)
# Students' own submissions precede the rows of a class file.
_CLAIM = leases.build_claim(
    table, _IN_OFFERING & _IS_NEXT, table.c.recorded_by.is_not(None), table.c.id
).returning(*_COLUMNS)
_INSERT = table.insert()
_DELETE = table.delete().where(_HAS_ID).returning(table.c.id)
_SELECT_BY_STUDENT = select(*_COLUMNS).where(
    _IN_OFFERING, table.c.student.in_(bindparam("students", expanding=True))
)


def insert_rows(connection: Connection, rows: Collection[PendingRow]) -> None:
    """Insert `rows`. Their ids, which the database assigns, are in the order of `rows`."""
    if rows:
        values = [
            {name: value for name, value in vars(row).items() if name != "id"} for row in rows
        ]
        connection.execute(_INSERT, values)


def list_rows(
    connection: Connection, course_id: str, assignment_id: str, student_ids: Collection[str]
) -> list[PendingRow]:
    """Return the pending submissions of `student_ids` to an offering."""
    parameters = {
        "in_course": course_id,
        "in_assignment": assignment_id,
        "students": [*student_ids],
    }
    return [PendingRow(*row) for row in connection.execute(_SELECT_BY_STUDENT, parameters).all()]


def claim_rows(
    connection: Connection,
    course_id: str,
    assignment_id: str,
    lease_id: str,
    limit: int,
    now: datetime,
) -> list[PendingRow]:
    """Lease the next submission of up to `limit` students, and return them oldest first."""
    parameters = leases.build_claim_parameters(lease_id, limit, now)
    parameters |= {"in_course": course_id, "in_assignment": assignment_id}
    rows = [PendingRow(*row) for row in connection.execute(_CLAIM, parameters).all()]
    return sorted(rows, key=lambda row: row.id)


def list_claimable_offerings(connection: Connection, now: datetime) -> list[tuple[str, str]]:
    """Return the course id and assignment id of each offering with a claimable submission."""
    query = select(table.c.course, table.c.assignment).distinct()
    rows = connection.execute(query.where(leases.is_unleased(table, now), _IS_NEXT))
    return [(course_id, assignment_id) for course_id, assignment_id in rows]


def renew_leases(
    connection: Connection, lease_id: str, row_ids: Collection[int], now: datetime
) -> None:
    """Extend the leases that `lease_id` holds on `row_ids`."""
    leases.renew_leases(
        connection, table, table.c.id.in_(row_ids) & (table.c.holder == lease_id), now
    )


def release_leases(connection: Connection, lease_id: str) -> None:
    """Let other processes claim the rows that `lease_id` holds."""
    leases.release_leases(connection, table, lease_id)


def release_rows(connection: Connection, row_ids: Collection[int]) -> None:
    """Make rows claimable at once."""
    if row_ids:
        statement = table.update().where(table.c.id.in_(row_ids))
        connection.execute(statement.values(holder=None, held_until=None))


def postpone_row(connection: Connection, row_id: int, retry_at: datetime) -> None:
    """Count a failure to grade a row, and make it claimable again at `retry_at`."""
    values = {"failure_count": table.c.failure_count + 1, "holder": None, "held_until": retry_at}
    connection.execute(table.update().where(table.c.id == row_id).values(values))


def delete_rows(connection: Connection, row_ids: Collection[int]) -> set[int]:
    """Delete rows, and return the ids of those that existed."""
    return set(connection.scalars(_DELETE, {"ids": list(row_ids)}).all()) if row_ids else set()


def count_rows(connection: Connection, course_id: str, assignment_id: str) -> tuple[int, int]:
    """Count an offering's pending submissions, and those among them whose grading failed."""
    has_failed = table.c.failure_count > 0
    query = select(func.count(), func.count().filter(has_failed)).where(_IN_OFFERING)
    parameters = {"in_course": course_id, "in_assignment": assignment_id}
    total_count, failed_count = connection.execute(query, parameters).one()
    return total_count, failed_count
