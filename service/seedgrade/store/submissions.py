"""Queries on the append-only table of submissions."""

from collections.abc import Collection, Generator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from seedgrade.store import pending_submissions
from seedgrade.store.members import build_section_query
from seedgrade.store.tables import submissions


@dataclass
class SubmissionRow:
    """A row of `submissions`.

    Attributes:
        number: The submission's position among the student's, from 1.
        sent_at: The time to which deadlines apply. None means on time.
        recorded_by: The id of the staff member who recorded it from a class file.
        version: The assignment version that graded it.
        answers: The raw answers, as JSON.
        outcome: The submission result, as JSON.
    """

    id: int
    course: str
    assignment: str
    student: str
    number: int
    received_at: datetime
    sent_at: datetime | None
    recorded_by: str | None
    idempotency_key: str | None
    version: str
    answers: str
    outcome: str


_FETCH_BATCH_SIZE = 50
_column = submissions.c
_SELECT_BY_OFFERING = select(submissions).where(
    _column.course == bindparam("course"), _column.assignment == bindparam("assignment")
)
_INSERT = submissions.insert().returning(_column.student, _column.id)
# The outer query filters by id alone, which forces the planner to use `submissions_by_key`.
_SELECT_BY_KEY = select(submissions).where(
    _column.id.in_(
        _SELECT_BY_OFFERING.with_only_columns(_column.id).where(
            _column.student.in_(bindparam("students", expanding=True)),
            _column.idempotency_key.in_(bindparam("keys", expanding=True)),
            _column.idempotency_key.is_not(None),
        )
    )
)


def insert_submissions(connection: Connection, rows: Collection[SubmissionRow]) -> None:
    """Insert `rows`, which must be from distinct students, and set each row's `id`."""
    if rows:
        values = [
            {name: value for name, value in vars(row).items() if name != "id"} for row in rows
        ]
        ids_by_student = {
            inserted.student: inserted.id for inserted in connection.execute(_INSERT, values).all()
        }
        for row in rows:
            row.id = ids_by_student[row.student]


def list_by_idempotency_keys(
    connection: Connection, course_id: str, assignment_id: str, keys: Collection[tuple[str, str]]
) -> list[SubmissionRow]:
    """Return the submissions stored under `keys`, each a student id and an idempotency key."""
    parameters = {
        "course": course_id,
        "assignment": assignment_id,
        "students": list({student_id for student_id, _ in keys}),
        "keys": list({key for _, key in keys}),
    }
    rows = [SubmissionRow(*row) for row in connection.execute(_SELECT_BY_KEY, parameters).all()]
    return [row for row in rows if (row.student, row.idempotency_key) in keys]


def get_last_recorded_keys(
    connection: Connection, course_id: str, assignment_id: str
) -> dict[str, tuple[int, str]]:
    """Return the number and idempotency key of each student's last submission from a file."""
    query = _SELECT_BY_OFFERING.with_only_columns(
        _column.student, _column.number, _column.idempotency_key
    ).where(_column.recorded_by.is_not(None))
    parameters = {"course": course_id, "assignment": assignment_id}
    rows = connection.execute(query.order_by(_column.number), parameters)
    return {row.student: (row.number, row.idempotency_key or "") for row in rows}


def has_submissions(connection: Connection, course_id: str, assignment_id: str) -> bool:
    """Return whether any student has submitted to the offering, even if that isn't graded yet."""
    pending_count, _ = pending_submissions.count_rows(connection, course_id, assignment_id)
    if pending_count:
        return True
    parameters = {"course": course_id, "assignment": assignment_id}
    return connection.execute(_SELECT_BY_OFFERING.limit(1), parameters).first() is not None


def iter_submissions(
    connection: Connection,
    course_id: str,
    assignment_id: str,
    student_id: str | None = None,
    after_id: int = 0,
    limit: int | None = None,
    section: str | None = None,
) -> Generator[SubmissionRow]:
    """Stream an offering's submissions, or one student's, oldest first.

    Ids are assigned under the course's lock, so paginating with `after_id` skips no row.
    """
    if student_id is None:
        query = _SELECT_BY_OFFERING.where(_column.id > after_id).order_by(_column.id)
    else:
        # `id + 0` stops the planner from scanning the whole class in `submissions_in_order`.
        query = _SELECT_BY_OFFERING.where(_column.student == student_id, _column.id + 0 > after_id)
        query = query.order_by(_column.number)
    if section is not None:
        query = query.where(_column.student.in_(build_section_query(course_id, section)))
    query = query.limit(limit).execution_options(yield_per=_FETCH_BATCH_SIZE)
    with connection.execute(query, {"course": course_id, "assignment": assignment_id}) as rows:
        for row in rows:
            yield SubmissionRow(*row)
