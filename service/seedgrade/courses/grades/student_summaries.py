"""What the class-wide reports need from each student's grade state."""

from dataclasses import dataclass
from typing import NamedTuple

from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import Grade, build_grade, build_part_report
from seedgrade.courses.grades.answer_groups import UngroupedAnswer, list_unexplained_answers
from seedgrade.courses.grades.cause_records import StudentCause, list_student_causes
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.grades.student_cache import map_students
from seedgrade.grading.grader import Grader
from seedgrade.store.members import Member


class PartOutcome(NamedTuple):
    """A student's status on a part, which is "correct", "incorrect" or "pending"."""

    part: str
    status: str
    attempt_count: int


@dataclass(frozen=True, slots=True)
class StudentSummary:
    """One student's grade, part outcomes, causes and unexplained answers."""

    grade: Grade
    outcomes: list[PartOutcome]
    causes: list[StudentCause]
    unexplained: list[UngroupedAnswer]
    is_flagged: bool
    lacks_diagnosis: bool


def list_student_summaries(
    records: CourseGradeRecords, grader: Grader | None
) -> list[StudentSummary]:
    """Summarize each student in `records`. Without a `grader`, no answer is `unexplained`."""
    return map_students(records, _summarize_student, grader)


def _summarize_student(
    config: OfferingConfig, student: Member, state: GradeState, grader: Grader | None
) -> StudentSummary:
    grade = build_grade(config, student, state)
    outcomes = [
        PartOutcome(part_id, _get_status(config, state, grade, part_id), len(part_state.tried))
        for part_id, part_state in state.parts.items()
        if part_id in config.points and not _is_left_unmarked(state, grade, part_id)
    ]
    return StudentSummary(
        grade=grade,
        outcomes=outcomes,
        causes=list_student_causes(config, student, state),
        unexplained=list_unexplained_answers(config, grader, grade, state) if grader else [],
        is_flagged=any(flag.student == student.id for flag in state.copy_flags),
        lacks_diagnosis=state.lacks_diagnosis or state.lacks_slips,
    )


def _get_status(config: OfferingConfig, state: GradeState, grade: Grade, part_id: str) -> str:
    if part_id in grade.pending:
        return "pending"
    if 0 < config.points[part_id] <= grade.parts[part_id]:
        return "correct"
    # A late answer, or one to a part with no points, can be correct without full points.
    is_correct = build_part_report(config, state, part_id).status == "correct"
    return "correct" if is_correct else "incorrect"


def _is_left_unmarked(state: GradeState, grade: Grade, part_id: str) -> bool:
    """Return whether the answer has no mark and needs none, as when its part is worth nothing."""
    is_decided = part_id in state.marks or part_id in state.overrides
    is_manual = state.parts[part_id].report.status == "pending"
    return is_manual and not is_decided and part_id not in grade.pending
