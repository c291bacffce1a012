"""The transactional outbox of grades for an LMS, with one row for each link and student.

A row contains no score. It records that the student's grade record must be sent, so a worker
always sends the latest score. Callers that enqueue rows must hold the course's write lock, as
every change to a grade does. `outbox_leases` has the workers' queries, and `outbox_status` the
reports.
"""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from seedgrade.store.database import build_upsert
from seedgrade.store.lms.courses import Link
from seedgrade.store.lms.tables import deliveries, links, users
from seedgrade.store.tables import grade_records, members

_MAX_IN_CLAUSE_SIZE = 500
PRIMARY_KEY = (deliveries.c.course, deliveries.c.link, deliveries.c.student)
_SELECT_ASSIGNMENT_LINKS = select(links).where(
    links.c.course == bindparam("course"), links.c.assignment == bindparam("assignment")
)
_IS_PARKED = deliveries.c.due_at.is_(None) & deliveries.c.problem.is_not(None)


def enqueue_changed_grades(
    connection: Connection,
    course_id: str,
    assignment_id: str,
    student_ids: Collection[str],
    now: datetime,
) -> None:
    """Enqueue the grades of those `student_ids` that are LMS users.

    Call this in the transaction that changes their grade records.
    """
    if not student_ids:
        return
    graded_links = _list_graded_links(connection, course_id, assignment_id)
    if not graded_links:
        return
    query = select(users.c.member).where(users.c.course == course_id)
    if len(student_ids) <= _MAX_IN_CLAUSE_SIZE:
        query = query.where(users.c.member.in_(student_ids))
    lms_student_ids = set(connection.scalars(query)).intersection(student_ids)
    for link in graded_links:
        _enqueue_deliveries(connection, link, lms_student_ids, now)


def enqueue_link_grades(connection: Connection, link: Link, now: datetime) -> None:
    """Enqueue every grade of a new or changed link, including grades that predate the link.

    Rows of the assignment's links that no longer receive grades are deleted.
    """
    if link.assignment is None:
        return
    graded_links = _list_graded_links(connection, link.course, link.assignment)
    ungraded_link_ids = (
        select(links.c.id)
        .filter_by(course=link.course, assignment=link.assignment)
        .where(links.c.id.not_in([graded_link.id for graded_link in graded_links]))
    )
    connection.execute(
        deliveries.delete().where(
            deliveries.c.course == link.course, deliveries.c.link.in_(ungraded_link_ids)
        )
    )
    scored_students = (
        select(users.c.member)
        .join(grade_records, grade_records.c.student == users.c.member)
        .where(users.c.course == link.course, grade_records.c.course == link.course)
        .where(grade_records.c.assignment == link.assignment, grade_records.c.score.is_not(None))
    )
    for graded_link in graded_links:
        # A link without a line item may have just replaced `link` as the recipient of grades.
        if graded_link.id == link.id or not graded_link.line_item:
            queued_students = select(deliveries.c.student).filter_by(
                course=link.course, link=graded_link.id
            )
            student_ids = connection.scalars(scored_students.union(queued_students)).all()
            _enqueue_deliveries(connection, graded_link, student_ids, now)


def requeue_deliveries(
    connection: Connection,
    course_id: str,
    now: datetime,
    *,
    link_id: str | None,
    student_id: str | None,
    include_delivered: bool,
    force: bool,
) -> int:
    """Make the course's waiting and parked rows due at `now`, and return the row count.

    `link_id` and `student_id` restrict the rows, unless they are None.
    """
    student_ids = select(members.c.id).filter_by(course=course_id, role="student")
    statement = deliveries.update().where(
        deliveries.c.course == course_id, deliveries.c.student.in_(student_ids)
    )
    if link_id is not None:
        statement = statement.where(deliveries.c.link == link_id)
    if student_id is not None:
        statement = statement.where(deliveries.c.student == student_id)
    if not include_delivered:
        statement = statement.where(deliveries.c.due_at.is_not(None) | _IS_PARKED)
    values = _build_requeue_values(now) | {"forced": force}
    return connection.execute(statement.values(values)).rowcount


def requeue_unchecked_deliveries(connection: Connection, link: Link, now: datetime) -> None:
    """Make the link's rows due at `now` that are, or may yet be, parked for lack of a check."""
    statement = (
        deliveries.update()
        .filter_by(course=link.course, link=link.id)
        .where((deliveries.c.remedy == "allow") | deliveries.c.due_at.is_not(None))
    )
    values = _build_requeue_values(now) | {"forced": deliveries.c.forced}
    connection.execute(statement.values(values))


def requeue_parked_delivery(
    connection: Connection, course_id: str, link_id: str, student_id: str, now: datetime
) -> None:
    """Make a parked row due at `now`, unless it requires a decision by staff."""
    statement = (
        deliveries.update()
        .filter_by(course=course_id, link=link_id, student=student_id)
        .where(_IS_PARKED, deliveries.c.remedy.is_(None))
    )
    connection.execute(statement.values(_build_requeue_values(now)))


def _list_graded_links(connection: Connection, course_id: str, assignment_id: str) -> list[Link]:
    """Return the assignment's links that have a line item.

    If none has one, return a single link, so that only one line item is created.
    """
    parameters = {"course": course_id, "assignment": assignment_id}
    rows = connection.execute(_SELECT_ASSIGNMENT_LINKS, parameters).mappings()
    candidates = sorted(
        (Link(**row) for row in rows), key=lambda link: (not link.line_items, link.id)
    )
    return [link for link in candidates if link.line_item] or candidates[:1]


def _build_requeue_values(now: datetime) -> dict[str, object]:
    return {
        "revision": deliveries.c.revision + 1,
        "due_at": now,
        "attempts": 0,
        "problem": None,
        "remedy": None,
        "forced": False,
    }


def _enqueue_deliveries(
    connection: Connection, link: Link, student_ids: Iterable[str], now: datetime
) -> None:
    requeue_values = _build_requeue_values(now)
    initial_values = requeue_values | {"revision": 1, "held_until": now, "offered": []}
    rows = [
        {**initial_values, "course": link.course, "link": link.id, "student": student_id}
        for student_id in student_ids
    ]
    if rows:
        insert = build_upsert(connection, deliveries)
        connection.execute(
            insert.on_conflict_do_update(index_elements=PRIMARY_KEY, set_=requeue_values), rows
        )
