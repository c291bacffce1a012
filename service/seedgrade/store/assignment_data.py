"""Queries on data that is derived from one version of an assignment."""

from sqlalchemy import Connection, select

from seedgrade.store.database import build_upsert
from seedgrade.store.queue_tables import assignment_data


def find_content(connection: Connection, version: str, name: str) -> bytes | None:
    """Return the data called `name` of the assignment `version`, if it is stored."""
    query = select(assignment_data.c.content).filter_by(version=version, name=name)
    content: bytes | None = connection.scalar(query)
    return content


def insert_content(connection: Connection, version: str, name: str, content: bytes) -> None:
    """Store the data called `name` of the assignment `version`, unless it is stored already."""
    insert = build_upsert(connection, assignment_data).on_conflict_do_nothing()
    connection.execute(insert.values(version=version, name=name, content=content))
