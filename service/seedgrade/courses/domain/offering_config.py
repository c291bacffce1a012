"""The configuration of an offering: one assignment as published in one course."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, cast
from zoneinfo import ZoneInfo

from reference import Choice
from seedgrade.catalog import LoadedAssignment
from seedgrade.catalog.variant import Variant
from seedgrade.courses.domain.datetimes import format_datetime
from seedgrade.courses.domain.deadlines import SubmissionWindow
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.part_limits import PartLimits, compute_part_limits
from seedgrade.courses.domain.policy import Policy
from seedgrade.courses.errors import ForbiddenError, NotFoundError
from seedgrade.grading.guessing import Guessability
from seedgrade.scores import sum_points

OfferingState = Literal["upcoming", "open", "late", "closed", "released", "withdrawn"]


@dataclass(frozen=True)
class AssignmentSnapshot:
    """The properties of an assignment that stored grades depend on.

    Once a submission exists, only a regrade updates the snapshot, so editing the assignment's
    source changes no grade. The field names are stored JSON: see `stored_formats`.

    Attributes:
        points: The author's points, by part.
        options: The number of options of each unseeded multiple-choice part.
        follow_through: The policy's `follow_through` when the snapshot was taken.
        parts: The policy's `parts` when the snapshot was taken.
        guessability: The estimates for the parts that depend on the seeds. None in a snapshot that
            release 0.1.0 took. They set limits on new submissions only, so need no regrade.
    """

    title: str
    points: dict[str, float]
    options: dict[str, int]
    follow_through: float | None
    parts: tuple[str, ...] | None
    guessability: dict[str, Guessability] | None = field(default=None, compare=False)

    @classmethod
    def from_assignment(
        cls, loaded_assignment: LoadedAssignment, policy: Policy
    ) -> AssignmentSnapshot:
        """Take a snapshot of the assignment's current version under `policy`."""
        parts = loaded_assignment.assignment.parts.values()
        option_counts = {
            part.id: len(part.kind.options)
            for part in parts
            if isinstance(part.kind, Choice) and not part.step.seeded
        }
        return cls(
            title=loaded_assignment.assignment.title,
            points={part.id: float(part.points) for part in parts},
            options=option_counts,
            follow_through=policy.follow_through,
            parts=policy.parts,
            guessability=loaded_assignment.grader.get_guessability(),
        )


@dataclass(frozen=True)
class Offering:
    """An assignment as published in a course.

    When it is requested for one student, its times and attempts include their extension.
    `max_attempts` is the general limit, and `attempts` has the limit for each part. `digits` has
    the significant digits that each part requires, omitting parts that have no minimum. `base` is
    the id of the assignment of which it is a variant, or null.
    """

    course: str
    id: str
    title: str
    state: OfferingState
    policy: Policy
    points: dict[str, float]
    max_score: float
    max_attempts: int | None
    attempts: dict[str, int | None]
    digits: dict[str, int]
    opens: datetime | None
    due: datetime | None
    closes: datetime | None
    timezone: str
    released: bool
    version: str
    base: str | None


@dataclass(frozen=True, eq=False)
class OfferingConfig:
    """An offering's settings, and the deadlines and limits that follow from them.

    Methods that take a `GradeState` apply that student's extension. Pass an empty state for the
    values that apply to the class.

    Attributes:
        course: The course id.
        assignment: The assignment id.
        zone: The course's time zone.
        policy: The policy, with its times in `zone`.
        version: The assignment version that `snapshot` describes.
        released: Whether students can see the solution.
        withdrawn: Whether the offering is hidden from students.
        upload: The digest of the course's upload that it grades, or None for an installed
            assignment. It differs from `version` until a new upload is regraded.
        variant: The base assignment and the values that replace its own, if it is a variant.
    """

    course: str
    assignment: str
    zone: ZoneInfo
    policy: Policy
    version: str
    snapshot: AssignmentSnapshot
    released: bool = False
    withdrawn: bool = False
    upload: str | None = None
    variant: Variant | None = None

    @classmethod
    def from_assignment(cls, loaded_assignment: LoadedAssignment, policy: Policy) -> OfferingConfig:
        """Build a configuration that belongs to no course, for applying its rules elsewhere."""
        return cls(
            course="",
            assignment=loaded_assignment.id,
            zone=cast(ZoneInfo, UTC),  # Gradescope's image may have no time zone database.
            policy=policy,
            version=loaded_assignment.version,
            snapshot=AssignmentSnapshot.from_assignment(loaded_assignment, policy),
        )

    @property
    def base_id(self) -> str:
        """The id of the installed or uploaded assignment that the offering grades."""
        return self.variant.base if self.variant else self.assignment

    @property
    def has_shared_seeds(self) -> bool:
        """Whether everybody uses the handout's seeds."""
        return self.policy.seeds == "shared"

    @property
    def has_personal_seeds(self) -> bool:
        """Whether each student is assigned seeds of their own."""
        return self.policy.seeds == "personal"

    @property
    def has_student_seeds(self) -> bool:
        """Whether each student chooses seeds, and reports them."""
        return self.policy.seeds == "student"

    @cached_property
    def points(self) -> dict[str, float]:
        """The points of each graded part, in the assignment's order."""
        return {
            part: float(self.policy.points.get(part, author_points))
            for part, author_points in self.snapshot.points.items()
            if self.policy.parts is None or part in self.policy.parts
        }

    @cached_property
    def max_score(self) -> float:
        """The total points of the graded parts."""
        return sum_points(self.points.values())

    @cached_property
    def default_window(self) -> SubmissionWindow:
        """The submission window of a student with no extension."""
        return SubmissionWindow.from_policy(self.policy, self.zone)

    @cached_property
    def limits(self) -> dict[str, PartLimits]:
        """The attempts and digits of each graded part, for a student with no extension."""
        snapshot = self.snapshot
        return compute_part_limits(
            self.policy, self.points, snapshot.options, snapshot.guessability or {}
        )

    def get_digits_by_value(self, part: str) -> list[int]:
        """Return the digits that each value of `part` requires; 0 or no entry means no minimum."""
        digits, guessability = self.limits[part].digits, self.snapshot.guessability
        if not (digits and guessability):
            return []
        return [digits if is_continuous else 0 for is_continuous in guessability[part].continuous]

    def ensure_guessability(self, loaded_assignment: LoadedAssignment) -> OfferingConfig:
        """Return this configuration, with estimates added if its snapshot predates them."""
        if self.snapshot.guessability is not None:
            return self
        guessability = loaded_assignment.grader.get_guessability()
        return replace(self, snapshot=replace(self.snapshot, guessability=guessability))

    def update_to_version(self, loaded_assignment: LoadedAssignment) -> OfferingConfig:
        """Return a copy with the assignment's current version and a new snapshot."""
        snapshot = AssignmentSnapshot.from_assignment(loaded_assignment, self.policy)
        return replace(self, version=loaded_assignment.version, snapshot=snapshot)

    def is_outdated(self, loaded_assignment: LoadedAssignment) -> bool:
        """Return whether the assignment or the policy has changed so that a regrade is needed."""
        snapshot = AssignmentSnapshot.from_assignment(loaded_assignment, self.policy)
        return self.version != loaded_assignment.version or self.snapshot != snapshot

    def is_visible(self, state: GradeState) -> bool:
        """Return whether the student may see the offering."""
        return not self.withdrawn and (state.has_launched or not self.policy.requires_launch)

    def require_visible(self, state: GradeState) -> None:
        """Raise NotFoundError, as for an unpublished assignment, unless the student may see it."""
        if not self.is_visible(state):
            raise NotFoundError(
                f"{self.course} has no assignment {self.assignment!r} for you. "
                "If it is in your LMS, open it from there first."
            )

    def require_readable(self, state: GradeState, now: datetime) -> None:
        """Apply `require_visible`, and also raise ForbiddenError before the opening time."""
        self.require_visible(state)
        window = self.get_window(state)
        if window.opens and window.is_upcoming(now.timestamp()):
            raise ForbiddenError(f"{self.assignment} opens at {format_datetime(window.opens)}.")

    def get_window(self, state: GradeState) -> SubmissionWindow:
        """Return the student's submission window."""
        if not (state.extension or state.section or state.lms_due):
            return self.default_window
        policy = self.policy.apply_section(state.section, self.zone)
        if state.lms_due:
            policy = policy.with_due_time(state.lms_due).localize_times(self.zone)
        return SubmissionWindow.from_policy(policy, self.zone, state.extension)

    def get_unextended_window(self, state: GradeState) -> SubmissionWindow:
        """Return the student's submission window without their extension."""
        return self.get_window(replace(state, extension=None))

    def has_extra_time(self, state: GradeState) -> bool:
        """Return whether the student's extension postpones their deadline."""
        return self.get_window(state) != self.get_unextended_window(state)

    def list_section_states(self, timestamp: float) -> list[OfferingState]:
        """Return the offering's state for the class, and for each section with its own deadline."""
        sections = ["", *self.policy.section_due]
        return [self.get_state(GradeState(section=section), timestamp) for section in sections]

    def get_seeds(self, state: GradeState) -> dict[str, int] | None:
        """Return the student's assigned or latest reported seeds, or None for the default seeds."""
        if self.has_student_seeds and state.reported_seeds:
            return state.reported_seeds[-1]
        return state.seeds if self.has_personal_seeds else None

    def get_max_attempts(self, state: GradeState) -> int | None:
        """Return the student's general attempt limit. None means unlimited."""
        limit = self.policy.max_attempts
        return limit + state.extension.attempts if limit and state.extension else limit

    def get_attempt_limits(self, state: GradeState) -> dict[str, int | None]:
        """Return the student's attempt limit by part. None means unlimited."""
        extra_attempts = state.extension.attempts if state.extension else 0
        return {
            part: None if limits.attempts is None else limits.attempts + extra_attempts
            for part, limits in self.limits.items()
        }

    def get_attempts_left(self, state: GradeState) -> dict[str, int | None]:
        """Return the student's remaining attempts by part. None means unlimited."""
        used_counts = {part: len(part_state.tried) for part, part_state in state.parts.items()}
        return {
            part: None if limit is None else max(0, limit - used_counts.get(part, 0))
            for part, limit in self.get_attempt_limits(state).items()
        }

    def get_state(self, state: GradeState, timestamp: float) -> OfferingState:
        """Return the offering's state for the student at a POSIX timestamp."""
        if self.withdrawn:
            return "withdrawn"
        if self.released:
            return "released"
        window = self.get_window(state)
        if window.is_upcoming(timestamp):
            return "upcoming"
        if window.is_closed(timestamp):
            return "closed"
        return "late" if window.count_days_late(timestamp) else "open"

    def build_offering(self, state: GradeState, now: datetime) -> Offering:
        """Build the response model of this offering for the student at `now`."""
        window = self.get_window(state)
        return Offering(
            course=self.course,
            id=self.assignment,
            title=self.snapshot.title,
            state=self.get_state(state, now.timestamp()),
            policy=self.policy,
            points=dict(self.points),
            max_score=self.max_score,
            max_attempts=self.get_max_attempts(state),
            attempts=self.get_attempt_limits(state),
            digits={part: limits.digits for part, limits in self.limits.items() if limits.digits},
            opens=window.opens,
            due=window.due,
            closes=window.closes,
            timezone=self.zone.key,
            released=self.released,
            version=self.version,
            base=self.variant.base if self.variant else None,
        )
