"""The queries with which workers lease outbox rows, and record the result of each attempt."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, or_, select, tuple_

from seedgrade.store import leases
from seedgrade.store.lms.outbox import PRIMARY_KEY
from seedgrade.store.lms.outbox_status import DELIVERIES_WITH_GRADES, USER_JOIN
from seedgrade.store.lms.tables import contexts, deliveries, platforms, users
from seedgrade.store.tables import grade_records


@dataclass(frozen=True)
class ClaimedDelivery:
    """An outbox row that one worker has leased, with the grade as it was when claimed.

    Attributes:
        revision: Incremented each time the row is enqueued.
        forced: Whether staff asked to overwrite or clear the grade in the LMS.
        offered: The score fractions that the LMS may have received from earlier requests.
        delivered_score: The score that the LMS last accepted.
        delivered_submission_at: The POSIX time of the latest submission reported to the LMS.
        pending: Whether a part of the grade awaits a mark.
        subject: The student's id in the LMS.
        work: The serialized grade state, if the student has a grade record.
        holder: The id of the lease.
        timestamp: The time of the claim, which is sent as the score's timestamp.
    """

    course: str
    link: str
    student: str
    revision: int
    attempts: int
    forced: bool
    offered: list[float]
    delivered_score: float | None
    delivered_at: datetime | None
    delivered_submission_at: float | None
    pending: bool | None
    subject: str
    score: float | None
    max_score: float | None
    work: str | None
    holder: str
    timestamp: datetime

    @property
    def score_fractions(self) -> list[float]:
        """`[score / max_score]`, or an empty list if there is no score or no maximum."""
        return [self.score / self.max_score] if self.score is not None and self.max_score else []


@dataclass(frozen=True)
class DeliveryFailure:
    """The result of a failed delivery attempt.

    Attributes:
        problem: The message that staff see.
        retry_at: The time of the next attempt, or None to park the delivery.
        remedy: What staff must do for a withheld score to be sent: force it to "overwrite" or
            "clear" the LMS's grade, or "allow" unchecked scores for the link.
    """

    problem: str
    retry_at: datetime | None
    remedy: str | None = None


def list_due_platform_ids(connection: Connection, now: datetime) -> list[int]:
    """Return the ids of the active platforms that have claimable rows."""
    due_platform_ids = (
        select(contexts.c.platform)
        .join(deliveries, deliveries.c.course == contexts.c.course)
        .where(_is_claimable(now))
    )
    query = select(platforms.c.id).where(platforms.c.active, platforms.c.id.in_(due_platform_ids))
    return list(connection.scalars(query))


def claim_deliveries(
    connection: Connection, platform_id: int, limit: int, lease_id: str, now: datetime
) -> list[ClaimedDelivery]:
    """Lease up to `limit` due rows of a platform, and return them with their current grades.

    Each grade is timestamped when it is read, so a later grade always has a later timestamp.
    """
    course_ids = select(contexts.c.course).where(contexts.c.platform == platform_id)
    claim = leases.build_claim(
        deliveries,
        (deliveries.c.due_at <= now) & deliveries.c.course.in_(course_ids),
        # Rows that keep failing sort last, so that they cannot starve the others.
        deliveries.c.attempts,
        deliveries.c.due_at,
    )
    parameters = leases.build_claim_parameters(lease_id, limit, now)
    keys = [tuple(row) for row in connection.execute(claim.returning(*PRIMARY_KEY), parameters)]
    if not keys:
        return []
    query = (
        select(
            *PRIMARY_KEY,
            *deliveries.c["revision", "attempts", "forced", "offered"],
            *deliveries.c["delivered_score", "delivered_at", "delivered_submission_at"],
            users.c.subject,
            *grade_records.c["score", "max_score", "pending", "work"],
        )
        .select_from(DELIVERIES_WITH_GRADES.join(users, USER_JOIN))
        .where(tuple_(*PRIMARY_KEY).in_(keys))
    )
    rows = connection.execute(query).mappings().all()
    claimed = [ClaimedDelivery(**row, holder=lease_id, timestamp=now) for row in rows]
    for delivery in claimed:
        offered = list({*delivery.offered, *delivery.score_fractions})
        statement = deliveries.update().where(_match_key(delivery))
        connection.execute(statement.values(offered=offered))
    return claimed


def renew_leases(
    connection: Connection, claimed: Collection[ClaimedDelivery], now: datetime
) -> None:
    """Extend the leases on `claimed`, skipping rows that are locked or have a new holder."""
    leases.renew_leases(connection, deliveries, or_(*map(_match_lease, claimed)), now)


def release_delivery(
    connection: Connection,
    delivery: ClaimedDelivery,
    failure: DeliveryFailure | None,
    now: datetime,
    claimable_at: datetime,
    submitted_at: float | None,
    was_withheld: bool,
) -> None:
    """End the lease on `delivery`, and record its success or `failure`.

    The row stays due if its grade changed during the lease, and cannot be claimed again before
    `claimable_at`. Nothing is recorded if another worker has since leased the row.
    `submitted_at` is the POSIX time of the submission that a successful delivery reported.
    `was_withheld` means that no request had the score, so the LMS cannot have received it.
    """
    lease_values: dict[str, object] = {"holder": None, "held_until": claimable_at}
    status_values: dict[str, object]
    if failure is None:
        lease_values |= {
            "offered": delivery.score_fractions,
            "delivered_score": delivery.score,
            "delivered_at": now,
            "delivered_submission_at": submitted_at,
        }
        status_values = {"due_at": None, "problem": None, "remedy": None, "forced": False}
    else:
        status_values = {
            "due_at": failure.retry_at,
            "problem": failure.problem,
            "remedy": failure.remedy,
            "attempts": delivery.attempts + 1,
        }
    if was_withheld:
        lease_values["offered"] = delivery.offered
    release = deliveries.update().where(_match_lease(delivery)).values(lease_values)
    if connection.execute(release).rowcount:
        is_unchanged = _match_key(delivery) & (deliveries.c.revision == delivery.revision)
        connection.execute(deliveries.update().where(is_unchanged).values(status_values))


def _is_claimable(now: datetime) -> ColumnElement[bool]:
    return (deliveries.c.due_at <= now) & leases.is_unleased(deliveries, now)


def _match_key(delivery: ClaimedDelivery) -> ColumnElement[bool]:
    return tuple_(*PRIMARY_KEY) == (delivery.course, delivery.link, delivery.student)


def _match_lease(delivery: ClaimedDelivery) -> ColumnElement[bool]:
    return _match_key(delivery) & (deliveries.c.holder == delivery.holder)
