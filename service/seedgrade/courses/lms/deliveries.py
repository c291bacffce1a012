"""Leases, retries and line item lookups for outbox workers, which may run concurrently."""

import random
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.stored_formats import GRADE_STATE_FORMAT
from seedgrade.courses.lms.users import get_lms_course
from seedgrade.store.lms import courses as lms_courses
from seedgrade.store.lms import outbox, outbox_leases, outbox_status
from seedgrade.store.lms.courses import Link
from seedgrade.store.lms.outbox_leases import ClaimedDelivery, DeliveryFailure

# The minimum time between two requests for one row. Moodle compares timestamps in whole seconds.
RESEND_DELAY = timedelta(seconds=1.1)
LINE_ITEM_LOOKUP_TIMEOUT = timedelta(seconds=45)
BACKOFF_FACTOR = 1.25
MAX_RETRY_DELAY_SECONDS = 3600.0
# With the backoff above, these attempts span about one day.
MAX_DELIVERY_ATTEMPTS = 60
_LOCK_NAME = "lti outbox"


@dataclass(frozen=True)
class DeliveryJob:
    """A claimed delivery, with its link and its LMS product family."""

    delivery: ClaimedDelivery
    link: Link
    family: str

    @property
    def submitted_at(self) -> datetime | None:
        """The time of the student's last submission, capped at the score's timestamp."""
        epoch_seconds = _get_last_submission_time(self.delivery)
        if not epoch_seconds:
            return None
        return min(datetime.fromtimestamp(epoch_seconds, UTC), self.delivery.timestamp)

    @property
    def has_new_submission(self) -> bool:
        """Whether the student has submitted since the last delivery that the LMS accepted."""
        last_submission_time = _get_last_submission_time(self.delivery) or 0
        return last_submission_time > (self.delivery.delivered_submission_at or 0)


def _get_last_submission_time(delivery: ClaimedDelivery) -> float | None:
    return GRADE_STATE_FORMAT.load(delivery.work).last_at if delivery.work else None


class DeliveryService:
    """Claims outbox rows for workers, and records the result of each delivery attempt."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def list_due_platform_ids(self) -> list[int]:
        """Return the ids of the active platforms that have grades to send now."""
        with self._context.database.read() as connection:
            return outbox_leases.list_due_platform_ids(connection, self._context.now())

    def claim_jobs(self, platform_id: int, limit: int, lease_id: str) -> list[DeliveryJob]:
        """Lease up to `limit` due deliveries of a platform for `LEASE_DURATION`."""
        with self._context.database.write(_LOCK_NAME) as connection:
            now = self._context.now()
            claimed = outbox_leases.claim_deliveries(connection, platform_id, limit, lease_id, now)
            links, families = {}, {}
            for course_id in {delivery.course for delivery in claimed}:
                links[course_id] = lms_courses.get_links(connection, course_id)
                families[course_id] = get_lms_course(connection, course_id).family
        return [
            DeliveryJob(delivery, links[delivery.course][delivery.link], families[delivery.course])
            for delivery in claimed
        ]

    def renew_leases(self, claimed: Collection[ClaimedDelivery]) -> None:
        """Extend the leases on `claimed` to `LEASE_DURATION` from now."""
        with self._context.database.write(_LOCK_NAME) as connection:
            outbox_leases.renew_leases(connection, claimed, self._context.now())

    def mark_delivered(self, delivery: ClaimedDelivery, was_sent: bool = True) -> None:
        """Record that the LMS has the score, and end the lease.

        `was_sent` is false if no request was needed, as when a teacher entered the same score.
        """
        self._release_delivery(delivery, None, was_withheld=not was_sent)

    def park_delivery(
        self, delivery: ClaimedDelivery, problem: str, remedy: str | None = None
    ) -> None:
        """Stop retrying `delivery`, and record `problem` and `remedy` for staff.

        A `remedy` implies that the score was not sent.
        """
        failure = DeliveryFailure(problem, retry_at=None, remedy=remedy)
        self._release_delivery(delivery, failure, was_withheld=remedy is not None)

    def schedule_retry(
        self, delivery: ClaimedDelivery, problem: str, min_delay_seconds: float = 0
    ) -> None:
        """Retry `delivery` with exponential backoff and jitter, or park it at the attempt limit."""
        if delivery.attempts + 1 >= MAX_DELIVERY_ATTEMPTS:
            self.park_delivery(delivery, f"{problem} It was tried {MAX_DELIVERY_ATTEMPTS} times.")
            return
        backoff_seconds = BACKOFF_FACTOR**delivery.attempts * random.uniform(0.8, 1.2)
        delay_seconds = min(max(backoff_seconds, min_delay_seconds), MAX_RETRY_DELAY_SECONDS)
        retry_at = self._context.now() + timedelta(seconds=delay_seconds)
        self._release_delivery(delivery, DeliveryFailure(problem, retry_at))

    def begin_line_item_lookup(self, link: Link) -> tuple[Link, bool]:
        """Try to acquire the lock on finding or creating the line item of `link`.

        Returns:
            The link as currently stored, and whether the lock was acquired. It is not acquired
            if the link already has a line item, or if another worker holds it.
        """
        with self._context.write_transaction(link.course) as connection:
            link = lms_courses.get_links(connection, link.course)[link.id]
            now = self._context.now()
            if link.line_item or (link.sought_until and link.sought_until > now):
                return link, False
            expires_at = now + LINE_ITEM_LOOKUP_TIMEOUT
            lms_courses.save_link(connection, replace(link, sought_until=expires_at))
        return link, True

    def end_line_item_lookup(self, link: Link, line_item_url: str | None) -> None:
        """Store the lookup's result, which is None if it failed, and release the lock."""
        with self._context.write_transaction(link.course) as connection:
            link = lms_courses.get_links(connection, link.course)[link.id]
            link = replace(link, found_item=line_item_url, sought_until=None)
            lms_courses.save_link(connection, link)

    def get_sent_fractions(self, link: Link) -> dict[str, list[float]]:
        """Return the score fractions that the LMS may hold for `link`, by LMS user id."""
        with self._context.database.read() as connection:
            return outbox_status.get_offered_fractions(connection, link)

    def replace_line_item(self, link: Link, line_item_url: str, superseded_url: str | None) -> None:
        """Make `line_item_url` the destination of the grades of `link`, and requeue them.

        `superseded_url` is the previous line item, if it stays in the LMS's gradebook.
        """
        with self._context.write_transaction(link.course) as connection:
            link = lms_courses.get_links(connection, link.course)[link.id]
            link = replace(link, found_item=line_item_url, superseded_item=superseded_url)
            lms_courses.save_link(connection, link)
            outbox.enqueue_link_grades(connection, link, self._context.now())

    def clear_line_item(self, link: Link, line_item_url: str) -> None:
        """Remove `line_item_url`, which the LMS deleted, from `link`, and requeue its grades."""
        with self._context.write_transaction(link.course) as connection:
            link = lms_courses.get_links(connection, link.course)[link.id]
            if link.line_item != line_item_url:
                return
            # If the line item was the activity's own, the activity was probably deleted too, so
            # no new line item is created. A later launch of the link restores `line_items`.
            line_items = None if link.claimed_item else link.line_items
            link = replace(link, claimed_item=None, found_item=None, line_items=line_items)
            lms_courses.save_link(connection, link)
            outbox.enqueue_link_grades(connection, link, self._context.now())

    def _release_delivery(
        self, delivery: ClaimedDelivery, failure: DeliveryFailure | None, was_withheld: bool = False
    ) -> None:
        with self._context.database.write(_LOCK_NAME) as connection:
            now = self._context.now()
            outbox_leases.release_delivery(
                connection,
                delivery,
                failure,
                now,
                now + RESEND_DELAY,
                _get_last_submission_time(delivery),
                was_withheld,
            )
