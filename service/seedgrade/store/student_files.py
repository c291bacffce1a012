"""Queries for the documents, plots and other files that students hand in."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import select

from seedgrade.store.database import Connection
from seedgrade.store.tables import student_files

# A preview is a document that its student has uploaded, and has not yet submitted. A placeholder is
# a submitted document whose bytes are still in a spool. Of a data file in an LMS's zip, only the
# name is kept, for naming the student's feedback.
FileRole = Literal["answer", "document", "preview", "placeholder", "name_only"]


@dataclass(frozen=True)
class StudentFile:
    """A stored file, without its bytes.

    `upload_path` is its path in an LMS's zip, if it came in one. `has_image` is true if it can be
    displayed.
    """

    student: str
    id: str
    role: FileRole
    name: str
    upload_path: str
    size: int
    has_image: bool
    uploaded_at: datetime


@dataclass(frozen=True)
class FileContent:
    """A stored file's name and bytes."""

    name: str
    data: bytes


def select_files(
    connection: Connection, course_id: str, assignment_id: str, student_id: str | None
) -> list[StudentFile]:
    """Return the files of one student, or of all for None, oldest first."""
    columns = [student_files.c[field.name] for field in fields(StudentFile)]
    query = select(*columns).filter_by(course=course_id, assignment=assignment_id)
    if student_id is not None:
        query = query.filter_by(student=student_id)
    rows = connection.execute(query.order_by(student_files.c.uploaded_at, student_files.c.id))
    return [StudentFile(*row) for row in rows]


def select_content(
    connection: Connection,
    course_id: str,
    assignment_id: str,
    student_id: str,
    file_id: str,
    column: Literal["original", "image"],
) -> FileContent | None:
    """Return a file as it was uploaded, or its re-encoded PNG. None if there is no such content."""
    query = select(student_files.c.name, student_files.c[column]).filter_by(
        course=course_id, assignment=assignment_id, student=student_id, id=file_id
    )
    row = connection.execute(query).one_or_none()
    return FileContent(row[0], row[1]) if row and row[1] is not None else None


def insert_file(
    connection: Connection,
    course_id: str,
    assignment_id: str,
    file: StudentFile,
    original: bytes | None,
    image: bytes | None,
) -> None:
    """Store a new file."""
    values = {"course": course_id, "assignment": assignment_id, **vars(file)}
    connection.execute(student_files.insert(), {**values, "original": original, "image": image})


def update_file(
    connection: Connection, course_id: str, assignment_id: str, file: StudentFile
) -> None:
    """Replace the description of a stored file, and keep its bytes."""
    statement = student_files.update().filter_by(
        course=course_id, assignment=assignment_id, student=file.student, id=file.id
    )
    connection.execute(statement.values(vars(file)))


def delete_file(
    connection: Connection, course_id: str, assignment_id: str, file: StudentFile
) -> None:
    """Delete a file."""
    connection.execute(
        student_files.delete().filter_by(
            course=course_id, assignment=assignment_id, student=file.student, id=file.id
        )
    )
