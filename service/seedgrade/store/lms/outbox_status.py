"""Reports on the outbox: what has been sent to an LMS, and what is waiting or parked."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from seedgrade.store.lms.courses import Link
from seedgrade.store.lms.tables import deliveries, links, users
from seedgrade.store.tables import grade_records, members

DELIVERIES_WITH_GRADES = deliveries.join(links).outerjoin(
    grade_records,
    (grade_records.c.course == deliveries.c.course)
    & (grade_records.c.assignment == links.c.assignment)
    & (grade_records.c.student == deliveries.c.student),
)
USER_JOIN = (users.c.course == deliveries.c.course) & (users.c.member == deliveries.c.student)
_MEMBER_JOIN = (members.c.course == deliveries.c.course) & (members.c.id == deliveries.c.student)


@dataclass(frozen=True)
class Delivery:
    """The delivery status of one student's grade for one link."""

    link: str
    student: str
    name: str
    score: float | None
    max_score: float | None
    due_at: datetime | None
    attempts: int
    problem: str | None
    remedy: str | None
    delivered_score: float | None
    delivered_at: datetime | None

    @property
    def state(self) -> str:
        """One of "waiting", "parked", "delivered" and, if there is no score, "empty"."""
        if self.due_at:
            return "waiting"
        if self.problem:
            return "parked"
        return "empty" if self.score is None else "delivered"


def get_offered_fractions(connection: Connection, link: Link) -> dict[str, list[float]]:
    """Return the score fractions that the LMS may have received for `link`, by LMS user id."""
    query = (
        select(users.c.subject, deliveries.c.offered)
        .select_from(deliveries.join(users, USER_JOIN))
        .where(deliveries.c.course == link.course, deliveries.c.link == link.id)
    )
    return {row.subject: row.offered for row in connection.execute(query)}


def list_deliveries(connection: Connection, course_id: str) -> list[Delivery]:
    """Return the course's deliveries, ordered by link and student name.

    Grades that staff earned in the student role are omitted, because no LMS accepts them.
    """
    query = (
        select(
            *deliveries.c["link", "student"],
            members.c.name,
            *grade_records.c["score", "max_score"],
            *deliveries.c["due_at", "attempts", "problem", "remedy"],
            *deliveries.c["delivered_score", "delivered_at"],
        )
        .select_from(DELIVERIES_WITH_GRADES.join(members, _MEMBER_JOIN))
        .where(deliveries.c.course == course_id, members.c.role == "student")
    )
    return sorted(
        (Delivery(**row) for row in connection.execute(query).mappings()),
        key=lambda delivery: (delivery.link, delivery.name, delivery.student),
    )
