"""The policy that staff set for an offering."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from seedgrade.courses.domain.datetimes import localize_datetime
from seedgrade.courses.errors import InvalidValueError

SeedsMode = Literal["shared", "personal", "student"]
DEFAULT_MAX_ATTEMPTS = 10
MAX_ATTEMPTS = 1_000_000
MAX_POINTS = 1_000_000


# The field names are stored JSON: see `stored_formats`.
@dataclass(frozen=True)
class Policy:
    """An offering's seeds, attempt limits, deadlines and points.

    Times without an offset are in the course's time zone. `late_penalty` is the fraction lost per
    day or part of a day. Late work is accepted until `closes` or, without it, while the penalty is
    below 100%. `points` replaces the author's points and `part_attempts` replaces `max_attempts`,
    for the parts that they name. If `parts` is set, only those parts are graded. With
    `requires_launch`, a student sees the assignment only after opening it from their LMS.
    `section_due` replaces `due` for the sections that it names, and moves `closes` equally.
    """

    seeds: SeedsMode
    max_attempts: int | None = DEFAULT_MAX_ATTEMPTS
    opens: datetime | None = None
    due: datetime | None = None
    closes: datetime | None = None
    late_penalty: float = 0.0
    points: dict[str, float] = field(default_factory=dict)
    parts: tuple[str, ...] | None = None
    follow_through: float | None = None
    part_attempts: dict[str, int] = field(default_factory=dict)
    section_due: dict[str, datetime] = field(default_factory=dict)
    requires_launch: bool = False

    def localize_times(self, zone: ZoneInfo) -> Policy:
        """Return a copy whose opening, due and closing times are in `zone`."""
        return replace(
            self,
            opens=self.opens and localize_datetime(self.opens, zone, is_deadline=False),
            due=self.due and localize_datetime(self.due, zone),
            closes=self.closes and localize_datetime(self.closes, zone),
            section_due={
                section: localize_datetime(due, zone)
                for section, due in sorted(self.section_due.items())
            },
        )

    def apply_section(self, section: str, zone: ZoneInfo) -> Policy:
        """Return a copy with the due and closing times of `section`. All times are in `zone`."""
        due = self.section_due.get(section)
        if due is None:
            return self
        closes = self.closes
        if closes:
            late_period = closes.replace(tzinfo=None) - (self.due or closes).replace(tzinfo=None)
            closes = localize_datetime(due.replace(tzinfo=None) + late_period, zone)
        return replace(self, due=due, closes=closes)

    def with_due_time(self, due: datetime) -> Policy:
        """Return a copy that is due at `due`, and closes no earlier than that."""
        closes = self.closes and max(self.closes, due, key=datetime.timestamp)
        return replace(self, due=due, closes=closes)

    def get_attempt_limit(self, part: str, option_count: int | None) -> int | None:
        """Return the attempt limit for `part`. None means unlimited.

        A multiple-choice part is limited to half of its `option_count`, so that a student cannot
        earn its points by elimination.
        """
        if part in self.part_attempts:
            return self.part_attempts[part]
        if self.max_attempts is None or option_count is None:
            return self.max_attempts
        return min(self.max_attempts, max(1, option_count // 2))

    def validate(self, part_ids: Collection[str]) -> None:
        """Check the policy for an assignment that has the parts `part_ids`.

        Raises:
            InvalidValueError: A value is out of range, a part is unknown, or the times are
                inconsistent.
        """
        if self.seeds not in get_args(SeedsMode):
            raise InvalidValueError('Seeds must be "shared", "personal" or "student".')
        if self.max_attempts is not None:
            check_range("The number of attempts", self.max_attempts, 1, MAX_ATTEMPTS)
        check_range("The late penalty, a share for each day,", self.late_penalty, 0, 1)
        if self.follow_through is not None:
            check_range("The follow-through share", self.follow_through, 0, 1)
        self._validate_parts(part_ids)
        # An LMS may supply each student's due time.
        if self.late_penalty and self.due is None and not self.requires_launch:
            raise InvalidValueError("A late penalty needs a due time.")
        timestamps = [time.timestamp() for time in (self.opens, self.due, self.closes) if time]
        if timestamps != sorted(timestamps):
            raise InvalidValueError("The times must be in order: opens, then due, then closes.")
        for section, due in self.section_due.items():
            if self.opens and due.timestamp() < self.opens.timestamp():
                raise InvalidValueError(f"Section {section} is due before the assignment opens.")

    def _validate_parts(self, part_ids: Collection[str]) -> None:
        for part in (*self.points, *self.part_attempts, *(self.parts or ())):
            if part not in part_ids:
                raise InvalidValueError(
                    f"There is no part {part[:40]!r}. The parts are {', '.join(part_ids)}."
                )
        for part, points in self.points.items():
            check_range(f"The points for part {part}", points, 0, MAX_POINTS)
        for part, attempts in self.part_attempts.items():
            check_range(f"The attempts for part {part}", attempts, 1, MAX_ATTEMPTS)
        if self.parts is not None and not self.parts:
            raise InvalidValueError("Keep at least one part.")


def check_range(label: str, value: float, minimum: float, maximum: float) -> None:
    """Raise InvalidValueError, naming `label`, unless `minimum <= value <= maximum`."""
    if not minimum <= value <= maximum:
        raise InvalidValueError(f"{label} must be from {minimum:,.10g} to {maximum:,.10g}.")
