"""Queries on course members."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, Select, select

from seedgrade.store.database import build_upsert
from seedgrade.store.tables import members

Role = Literal["student", "staff"]


@dataclass(frozen=True)
class Member:
    """A student or staff member of a course. `active` is false after their removal."""

    course: str
    id: str
    role: Role
    name: str
    email: str
    active: bool
    section: str = ""


def select_members(
    connection: Connection, course_id: str, member_ids: Collection[str] | None = None
) -> dict[str, Member]:
    """Return members, including removed ones, keyed and sorted by id. `member_ids` filters them."""
    query = select(members).where(members.c.course == course_id)
    if member_ids is not None:
        query = query.where(members.c.id.in_(member_ids))
    # Sorted in Python, because SQLite and PostgreSQL collate differently.
    return {row.id: Member(*row) for row in sorted(connection.execute(query).all(), key=tuple)}


def save_members(connection: Connection, rows: Collection[Member]) -> None:
    """Insert or update members."""
    if rows:
        insert = build_upsert(connection, members)
        updated_columns = {
            name: insert.excluded[name] for name in ("role", "name", "email", "active", "section")
        }
        connection.execute(
            insert.on_conflict_do_update(index_elements=["course", "id"], set_=updated_columns),
            [vars(row) for row in rows],
        )


def select_sections(connection: Connection, course_id: str) -> list[str]:
    """Return the sorted names of the sections that have an active member."""
    query = select(members.c.section).where(
        members.c.course == course_id, members.c.active, members.c.section != ""
    )
    return sorted(connection.scalars(query.distinct()))


def build_section_query(course_id: str, section: str) -> Select[str]:
    """Build a subquery of the ids of a section's members."""
    return select(members.c.id).where(members.c.course == course_id, members.c.section == section)
