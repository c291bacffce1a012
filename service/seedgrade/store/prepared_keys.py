"""Queries on answer keys that were computed in idle time. Any row can be recomputed."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, exists, select

from seedgrade.store.database import build_upsert
from seedgrade.store.queue_tables import prepared_keys
from seedgrade.store.tables import members, offerings

_SELECT_CONTENTS = select(prepared_keys.c.student, prepared_keys.c.content).where(
    prepared_keys.c.course == bindparam("course"),
    prepared_keys.c.assignment == bindparam("assignment"),
    prepared_keys.c.version == bindparam("version"),
    prepared_keys.c.student.in_(bindparam("students", expanding=True)),
)
_IS_ACTIVE = ~offerings.c.released & ~offerings.c.withdrawn & (offerings.c.seeds == "personal")


def list_personal_offerings(connection: Connection) -> list[tuple[str, str]]:
    """Return the course id and assignment id of each active offering with personal seeds."""
    query = select(offerings.c.course, offerings.c.assignment).where(_IS_ACTIVE)
    return [(course_id, assignment_id) for course_id, assignment_id in connection.execute(query)]


def list_unprepared_students(
    connection: Connection, course_id: str, assignment_id: str, version: str
) -> list[str]:
    """Return the ids of the course's students who have no keys for `version`."""
    is_prepared = exists().where(
        prepared_keys.c.course == course_id,
        prepared_keys.c.assignment == assignment_id,
        prepared_keys.c.student == members.c.id,
        prepared_keys.c.version == version,
    )
    query = select(members.c.id).filter_by(course=course_id, role="student", active=True)
    return list(connection.scalars(query.where(~is_prepared)))


def select_contents(
    connection: Connection,
    course_id: str,
    assignment_id: str,
    version: str,
    student_ids: Collection[str],
) -> dict[str, str]:
    """Return the serialized keys of `student_ids` for `version`, by student id."""
    parameters = {"course": course_id, "assignment": assignment_id, "version": version}
    rows = connection.execute(_SELECT_CONTENTS, {**parameters, "students": list(student_ids)})
    return {row.student: row.content for row in rows.all()}


def save_contents(
    connection: Connection,
    course_id: str,
    assignment_id: str,
    version: str,
    contents: Mapping[str, str],
) -> None:
    """Insert or replace the serialized keys in `contents`, by student id."""
    insert = build_upsert(connection, prepared_keys)
    upsert = insert.on_conflict_do_update(
        index_elements=prepared_keys.primary_key,
        set_={"version": version, "content": insert.excluded.content},
    )
    offering = {"course": course_id, "assignment": assignment_id, "version": version}
    rows = [{**offering, "student": key, "content": content} for key, content in contents.items()]
    connection.execute(upsert, rows)


def delete_inactive_keys(connection: Connection) -> None:
    """Delete the keys of offerings that are released, withdrawn or on shared seeds."""
    is_active = exists().where(
        offerings.c.course == prepared_keys.c.course,
        offerings.c.assignment == prepared_keys.c.assignment,
        _IS_ACTIVE,
    )
    connection.execute(prepared_keys.delete().where(~is_active))
