"""The models of a student's handout and progress, built from their grade state."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from seedgrade.catalog import Handout, LoadedAssignment
from seedgrade.catalog.handout import render_with_seed_names
from seedgrade.courses.domain.deadlines import Extension
from seedgrade.courses.domain.grade_state import GradeState, Override
from seedgrade.courses.domain.offering_config import Offering, OfferingConfig
from seedgrade.courses.domain.scoring import (
    Grade,
    build_grade,
    build_part_report,
    compute_late_deductions,
    compute_score,
)
from seedgrade.courses.grades.manual_answers import VersionMark, list_version_marks
from seedgrade.grading.report import PartReport
from seedgrade.store.members import Member


@dataclass
class PartView:
    """A student's progress on one part.

    `report` describes the current `answer`. `score` is what counts towards the grade.
    `answer_number` is the submission that first had `answer`. `marks` covers every marked version.
    `required_digits` is the significant digits that an answer needs, or null for no minimum.
    `days_late` is for `answer`. `late_deduction` is the points that `score` lost to the penalty.
    """

    points: float
    score: float
    attempts_used: int
    attempts_left: int | None
    required_digits: int | None
    answer: Any
    report: PartReport
    override: Override | None
    answer_number: int | None
    marks: list[VersionMark]
    can_resubmit: bool
    days_late: int
    late_deduction: float


@dataclass
class StudentAssignment:
    """A student's handout, seeds, deadlines, attempts and grade.

    `student` and `grade` are null when staff view the general handout. `has_extra_time` is
    whether the extension postpones the student's deadline.
    An answer sent now is `current_days_late` days late, and loses the fraction `current_penalty`.
    Where students choose their own seeds, `seeds` is empty until they report `seed_names`.
    """

    offering: Offering
    student: str | None
    seeds: dict[str, int]
    seed_names: list[str]
    handout: Handout
    parts: dict[str, PartView]
    grade: Grade | None
    extension: Extension | None
    has_extra_time: bool
    override: Override | None
    current_days_late: int
    current_penalty: float


def build_student_assignment(
    loaded_assignment: LoadedAssignment,
    config: OfferingConfig,
    student: Member | None,
    state: GradeState,
    seeds: dict[str, int] | None,
    now: datetime,
) -> StudentAssignment:
    """Build the view of `state` at `now`. `seeds` is None for the default seeds."""
    default_seeds = dict(loaded_assignment.assignment.seeds)
    if config.has_student_seeds and not seeds:
        seeds, handout = (
            {},
            render_with_seed_names(loaded_assignment.render_handout, default_seeds),
        )
    else:
        seeds, handout = seeds or default_seeds, loaded_assignment.render_handout(seeds)
    config = config.ensure_guessability(loaded_assignment)
    part_scores = compute_score(config, state).parts
    attempts_left = config.get_attempts_left(state)
    window, timestamp = config.get_window(state), now.timestamp()
    late_deductions = compute_late_deductions(config, state)
    days_late = {part: window.count_days_late(each.sent_at) for part, each in state.parts.items()}
    is_accepting = config.get_state(state, timestamp) in ("upcoming", "open", "late")
    can_resubmit = {part: is_accepting and count != 0 for part, count in attempts_left.items()}
    parts = {
        part: PartView(
            points=points,
            score=part_scores[part],
            attempts_used=len(state.parts[part].tried) if part in state.parts else 0,
            attempts_left=attempts_left[part],
            required_digits=config.limits[part].digits,
            answer=state.parts[part].answer if part in state.parts else None,
            report=build_part_report(config, state, part, can_resubmit[part]),
            override=state.overrides.get(part),
            answer_number=state.parts[part].number if part in state.parts else None,
            marks=list_version_marks(config, state, part),
            can_resubmit=can_resubmit[part],
            days_late=days_late.get(part, 0),
            late_deduction=late_deductions[part],
        )
        for part, points in config.points.items()
        if part in loaded_assignment.assignment.parts
    }
    return StudentAssignment(
        offering=config.build_offering(state, now),
        student=student.id if student else None,
        seeds=seeds,
        seed_names=list(default_seeds),
        handout=handout,
        parts=parts,
        grade=build_grade(config, student, state) if student else None,
        extension=state.extension,
        has_extra_time=config.has_extra_time(state),
        override=state.total_override,
        current_days_late=window.count_days_late(timestamp),
        current_penalty=window.compute_penalty(timestamp),
    )
