"""Queries on grade records: one row for each student and offering."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select

from seedgrade.store.tables import grade_records


@dataclass
class GradeRecordRow:
    """A row of `standings`.

    Attributes:
        pending: Whether any part awaits a manual mark.
        work: The student's grade state, as JSON.
    """

    course: str
    assignment: str
    student: str
    score: float | None
    max_score: float
    pending: bool
    work: str


_IN_OFFERING = (grade_records.c.course == bindparam("in_course")) & (
    grade_records.c.assignment == bindparam("in_assignment")
)
_SELECT_ALL = select(grade_records).where(_IN_OFFERING)
_SELECT_BY_STUDENT = _SELECT_ALL.where(
    grade_records.c.student.in_(bindparam("students", expanding=True))
)
_INSERT = grade_records.insert()
_UPDATE = grade_records.update().where(
    _IN_OFFERING, grade_records.c.student == bindparam("of_student")
)


def select_records(
    connection: Connection,
    course_id: str,
    assignment_id: str,
    student_ids: Collection[str] | None = None,
) -> dict[str, GradeRecordRow]:
    """Return an offering's rows by student id, optionally only those of `student_ids`."""
    parameters = {
        "in_course": course_id,
        "in_assignment": assignment_id,
        "students": list(student_ids or ()),
    }
    rows = connection.execute(
        _SELECT_ALL if student_ids is None else _SELECT_BY_STUDENT, parameters
    ).all()
    return {row[2]: GradeRecordRow(*row) for row in rows}


def insert_records(connection: Connection, rows: Collection[GradeRecordRow]) -> None:
    """Insert rows for students who have none in the offering."""
    if rows:
        connection.execute(_INSERT, [vars(row) for row in rows])


def update_records(connection: Connection, rows: Collection[GradeRecordRow]) -> None:
    """Update existing rows."""
    parameters = [
        {
            "in_course": row.course,
            "in_assignment": row.assignment,
            "of_student": row.student,
            "score": row.score,
            "max_score": row.max_score,
            "pending": row.pending,
            "work": row.work,
        }
        for row in rows
    ]
    if parameters:
        connection.execute(_UPDATE, parameters)
