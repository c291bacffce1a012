"""In-memory models of stored grades. `queries` reads and writes them."""

from dataclasses import dataclass, field
from datetime import datetime

from seedgrade.courses.domain.grade_state import GradeState, StudentPolicy
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import ScoreSummary
from seedgrade.courses.domain.stored_formats import GRADE_STATE_FORMAT
from seedgrade.store.grade_records import GradeRecordRow


@dataclass
class GradeRecord:
    """One student's mutable grade state, with the row that it was loaded from.

    Attributes:
        student: The student's id.
        stored_row: The row as it was read, or None if the student has no row yet.
    """

    student: str
    state: GradeState
    stored_row: GradeRecordRow | None
    _stored_policy: StudentPolicy = field(init=False)

    def __post_init__(self) -> None:
        self._stored_policy = self.state.student_policy

    @classmethod
    def from_row(cls, student_id: str, row: GradeRecordRow | None) -> GradeRecord:
        """Parse `row`, or create an empty record if it is None."""
        return cls(student_id, GRADE_STATE_FORMAT.load(row.work) if row else GradeState(), row)

    @property
    def stored_score(self) -> float | None:
        """The score in `stored_row`, if any."""
        return self.stored_row.score if self.stored_row else None

    def update_policy_history(self, now: datetime) -> None:
        """Add the stored `StudentPolicy` to the history, if `state` has a different one."""
        if self.state.student_policy != self._stored_policy:
            self.state.policy_history.append((self._stored_policy, now.timestamp()))
            self._stored_policy = self.state.student_policy

    def build_row(self, config: OfferingConfig, summary: ScoreSummary) -> GradeRecordRow:
        """Serialize `state`, whose score under `config` is `summary`."""
        return GradeRecordRow(
            course=config.course,
            assignment=config.assignment,
            student=self.student,
            score=summary.score,
            max_score=config.max_score,
            pending=bool(summary.pending),
            work=GRADE_STATE_FORMAT.dump(self.state),
        )


@dataclass(frozen=True)
class ScoreChange:
    """A student's score before and after an operation."""

    student: str
    before: float | None
    after: float | None

    @property
    def is_decrease(self) -> bool:
        """Whether the score falls. No score counts as 0."""
        return (self.after or 0) < (self.before or 0)
