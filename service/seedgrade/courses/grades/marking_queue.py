"""The marking queue of an offering: answers to mark, and ambiguous answers to settle."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from reference.steps import Part
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.grade_state import AnswerOption, GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.scoring import compute_score
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.grades.manual_answers import ManualAnswer, build_manual_answer
from seedgrade.courses.grades.rubrics import RubricView, list_manual_parts, load_rubric
from seedgrade.courses.grades.student_cache import map_students
from seedgrade.store.members import Member

_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass
class AmbiguousAnswerView:
    """What a student's `document` has under one part, and the `options` that could be its answer.

    `decision` is empty until staff settle it. `waiting` is true while the grade depends on that.
    """

    student: str
    name: str
    part: str
    document: str
    reason: str
    output: str
    code: str
    options: list[AnswerOption]
    decision: str
    waiting: bool


class MarkingQueue(NamedTuple):
    """The answers that need staff, including those already marked or settled."""

    manual_answers: list[ManualAnswer]
    ambiguous_answers: list[AmbiguousAnswerView]


def load_marking_queue(context: ServiceContext, records: CourseGradeRecords) -> MarkingQueue:
    """Return the queue of the students in `records`, sorted by part.

    Manual answers are then oldest first, and those that are worth nothing come last.
    """
    config = records.config
    parts = sorted(list_manual_parts(context, config), key=lambda part: not config.points[part.id])
    rubrics = []
    with context.database.read() as connection:
        for part in parts:
            rubric = load_rubric(connection, config, part)
            rubrics.append((part, RubricView.from_rubric(part.id, rubric, config.points[part.id])))
    queue = MarkingQueue([], [])
    for student_queue in map_students(records, _build_student_queue, rubrics):
        queue.manual_answers.extend(student_queue.manual_answers)
        queue.ambiguous_answers.extend(student_queue.ambiguous_answers)
    manual_ids, part_ids = [part.id for part in parts], list(config.points)
    queue.manual_answers.sort(
        key=lambda answer: (manual_ids.index(answer.part), answer.submitted_at or _EPOCH)
    )
    queue.ambiguous_answers.sort(key=lambda answer: part_ids.index(answer.part))
    return queue


def _build_student_queue(
    config: OfferingConfig,
    student: Member,
    state: GradeState,
    rubrics: Iterable[tuple[Part, RubricView]],
) -> MarkingQueue:
    pending_parts, window = compute_score(config, state).pending, config.get_window(state)
    manual_answers = []
    for part, rubric in rubrics:
        if part_state := state.parts.get(part.id):
            version = state.get_unmarked_version(part.id, window) or part_state.current_version
            is_waiting = part.id in pending_parts
            manual_answers.append(
                build_manual_answer(config, student, state, part, rubric, version, is_waiting)
            )
    ambiguous_answers = [
        AmbiguousAnswerView(
            student=student.id,
            name=student.name,
            part=answer.part,
            document=answer.document,
            reason=answer.reason,
            output=answer.output,
            code=answer.code,
            options=answer.options,
            decision=answer.decision,
            waiting=not answer.decision and answer.part in pending_parts,
        )
        for answer in state.ambiguous
        if answer.part in config.points
    ]
    return MarkingQueue(manual_answers, ambiguous_answers)
