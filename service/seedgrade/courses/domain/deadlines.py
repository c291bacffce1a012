"""Submission windows, extensions and late penalties.

Days are calendar days in the course's time zone, so a day can have 23 or 25 hours.
"""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from seedgrade.courses.domain.datetimes import LAST_MINUTE, localize_datetime
from seedgrade.courses.domain.policy import Policy
from seedgrade.scores import scale_points

DAY = timedelta(days=1)
MAX_DAYS = 3650


@dataclass(frozen=True)
class Extension:
    """One student's extra `days` or new `due` time, and extra `attempts` at every part."""

    days: int = 0
    due: datetime | None = None
    attempts: int = 0
    reason: str = ""


@dataclass(frozen=True)
class SubmissionWindow:
    """When one student may submit, and the fraction of credit lost per late day.

    Methods take POSIX timestamps. A timestamp of None is on time.
    """

    opens: datetime | None
    due: datetime | None
    closes: datetime | None
    late_penalty: float

    @classmethod
    def from_policy(
        cls, policy: Policy, zone: ZoneInfo, extension: Extension | None = None
    ) -> SubmissionWindow:
        """Compute the window for a policy whose times are in `zone`.

        Without `policy.closes`, it closes on the last day that the penalty is below 100%, or at
        the due time if there is no penalty. An extension shifts the due and closing times equally.
        """
        due, closes = policy.due or policy.closes, policy.closes
        if due is None:
            return cls(opens=policy.opens, due=None, closes=None, late_penalty=0.0)
        if closes is None:
            closes = due
            if policy.late_penalty:
                late_day_count = math.ceil(min(1 / policy.late_penalty, MAX_DAYS)) - 1
                closes = _postpone(due, late_day_count * DAY, zone)
        if extension:
            shift = extension.days * DAY
            if extension.due:
                shift = _to_naive(localize_datetime(extension.due, zone)) - _to_naive(due)
            due, closes = _postpone(due, shift, zone), _postpone(closes, shift, zone)
        return cls(opens=policy.opens, due=due, closes=closes, late_penalty=policy.late_penalty)

    def is_upcoming(self, timestamp: float) -> bool:
        """Return whether `timestamp` is before the opening time."""
        return self.opens is not None and timestamp < self.opens.timestamp()

    def is_closed(self, timestamp: float) -> bool:
        """Return whether `timestamp` is after the closing time."""
        return self.closes is not None and timestamp > _get_last_instant(self.closes).timestamp()

    def count_days_late(self, timestamp: float | None) -> int:
        """Return the number of days from the due time to `timestamp`, rounded up, or 0."""
        if timestamp is None or self.due is None:
            return 0
        due = _get_last_instant(self.due)
        if timestamp <= due.timestamp():
            return 0
        delay = _to_naive(datetime.fromtimestamp(timestamp, due.tzinfo)) - _to_naive(due)
        return max(1, math.ceil(delay / DAY))

    def compute_penalty(self, timestamp: float | None) -> float:
        """Return the fraction of credit lost by a submission at `timestamp`.

        The closing time is irrelevant: it rejects new submissions, and never voids stored ones.
        """
        if not self.late_penalty:
            return 0.0
        return min(1.0, scale_points(self.count_days_late(timestamp), self.late_penalty))


def _to_naive(value: datetime) -> datetime:
    return value.replace(tzinfo=None)


def _postpone(deadline: datetime, shift: timedelta, zone: ZoneInfo) -> datetime:
    """Add `shift` in wall-clock time. A negative shift leaves the deadline unchanged."""
    if shift <= timedelta():
        return deadline
    return localize_datetime(_to_naive(deadline) + shift, zone)


def _get_last_instant(deadline: datetime) -> datetime:
    """Extend a deadline of 23:59 to the end of that minute."""
    if deadline.time() == LAST_MINUTE:
        return deadline.replace(second=59, microsecond=999_999)
    return deadline
