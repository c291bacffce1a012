"""Queries on the resource limits that assignments have exceeded."""

from datetime import datetime

from sqlalchemy import Connection, select

from seedgrade.store.database import build_upsert
from seedgrade.store.queue_tables import grading_incidents as table


def save_incident(connection: Connection, version: str, message: str, now: datetime) -> None:
    """Record that the assignment `version` exceeded the limit that `message` describes."""
    insert = build_upsert(connection, table).values(version=version, message=message, last_at=now)
    connection.execute(
        insert.on_conflict_do_update(index_elements=table.primary_key, set_={"last_at": now})
    )


def list_messages(connection: Connection, version: str, since: datetime, limit: int) -> list[str]:
    """Return the messages of an assignment version's latest incidents after `since`."""
    query = select(table.c.message).where(table.c.version == version, table.c.last_at > since)
    return list(connection.scalars(query.order_by(table.c.last_at.desc()).limit(limit)))
