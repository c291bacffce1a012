"""Queries for the rubrics that an offering has marked with or edited."""

from sqlalchemy import select

from seedgrade.store.database import Connection
from seedgrade.store.tables import rubrics


def select_rubrics(connection: Connection, course_id: str, assignment_id: str) -> dict[str, str]:
    """Return the JSON of each stored rubric, by part id."""
    query = select(rubrics.c.part, rubrics.c.content).filter_by(
        course=course_id, assignment=assignment_id
    )
    return {row.part: row.content for row in connection.execute(query)}


def replace_rubric(
    connection: Connection, course_id: str, assignment_id: str, part_id: str, content: str
) -> None:
    """Store `content` as the part's rubric. The caller holds the course's lock."""
    key = {"course": course_id, "assignment": assignment_id, "part": part_id}
    connection.execute(rubrics.delete().filter_by(**key))
    connection.execute(rubrics.insert().values(**key, content=content))
