"""Queries on the assignment versions that have graded an offering, besides its current one."""

from sqlalchemy import Connection, select

from seedgrade.store.database import build_upsert
from seedgrade.store.queue_tables import offering_versions as table


def list_versions(connection: Connection, course_id: str, assignment_id: str) -> dict[str, bool]:
    """Return, by version, whether a regrade has superseded it."""
    query = select(table.c.version, table.c.superseded).filter_by(
        course=course_id, assignment=assignment_id
    )
    return {row.version: row.superseded for row in connection.execute(query)}


def add_version(connection: Connection, course_id: str, assignment_id: str, version: str) -> None:
    """Record that `version` has graded a submission."""
    insert = build_upsert(connection, table).on_conflict_do_nothing()
    connection.execute(
        insert.values(course=course_id, assignment=assignment_id, version=version, superseded=False)
    )


def supersede_versions(
    connection: Connection, course_id: str, assignment_id: str, old_version: str, new_version: str
) -> None:
    """Record that `new_version` has replaced `old_version` and every other recorded version."""
    add_version(connection, course_id, assignment_id, old_version)
    in_offering = (table.c.course == course_id) & (table.c.assignment == assignment_id)
    connection.execute(table.update().where(in_offering).values(superseded=True))
    connection.execute(table.delete().where(in_offering, table.c.version == new_version))
