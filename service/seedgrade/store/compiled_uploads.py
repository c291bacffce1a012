"""Queries on the compiled assignments that a course's staff have uploaded."""

from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, select

from seedgrade.store.tables import compiled_uploads


@dataclass(frozen=True)
class CompiledUpload:
    """One uploaded version of an assignment. `number` counts from 1, and `size` is in bytes."""

    course: str
    assignment: str
    number: int
    version: str
    title: str
    size: int
    uploaded_at: datetime
    uploaded_by: str


_SELECT_METADATA = select(*(compiled_uploads.c[field.name] for field in fields(CompiledUpload)))


def list_uploads(connection: Connection, course_id: str) -> list[CompiledUpload]:
    """Return all of a course's versions, sorted by assignment id and then oldest first."""
    rows = connection.execute(_SELECT_METADATA.where(compiled_uploads.c.course == course_id))
    uploads = [CompiledUpload(*row) for row in rows]
    return sorted(uploads, key=lambda upload: (upload.assignment, upload.number))


def get_current_versions(connection: Connection, course_id: str) -> dict[str, str]:
    """Return the newest version of each of a course's uploaded assignments, by assignment id."""
    return {upload.assignment: upload.version for upload in list_uploads(connection, course_id)}


def find_content(connection: Connection, course_id: str, version: str) -> bytes | None:
    """Return the zip whose digest is `version`, or None if the course has none."""
    query = select(compiled_uploads.c.content).filter_by(course=course_id, version=version)
    content: bytes | None = connection.scalar(query.limit(1))
    return content


def insert_upload(connection: Connection, upload: CompiledUpload, content: bytes) -> None:
    """Store a version with its zip."""
    connection.execute(compiled_uploads.insert(), vars(upload) | {"content": content})


def delete_uploads(
    connection: Connection, course_id: str, assignment_id: str, max_number: int
) -> None:
    """Delete an assignment's versions up to and including `max_number`."""
    statement = compiled_uploads.delete().filter_by(course=course_id, assignment=assignment_id)
    connection.execute(statement.where(compiled_uploads.c.number <= max_number))
