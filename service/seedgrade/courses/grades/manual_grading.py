"""Manual grading: marks for prose, plots and files, and score overrides."""

from collections.abc import Sequence
from contextlib import closing

from pydantic_core import from_json

from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.grade_state import GradeState, ManualScore, Override, ProseVersion
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.policy import MAX_POINTS, check_range
from seedgrade.courses.domain.rubric import Rubric
from seedgrade.courses.domain.scoring import Grade, compute_score
from seedgrade.courses.errors import ConflictError, InvalidValueError, NotFoundError
from seedgrade.courses.grades.adjustments import adjust_grade, apply_adjustment, format_audit_detail
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.grades.manual_answers import (
    ManualAnswer,
    build_manual_answer,
    describe_mark,
)
from seedgrade.courses.grades.marking_queue import load_marking_queue
from seedgrade.courses.grades.queries import get_grade_record
from seedgrade.courses.grades.rubrics import (
    RubricView,
    get_manual_part,
    get_part_points,
    list_manual_parts,
    load_rubric,
    store_rubric,
)
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.queries import get_member
from seedgrade.courses.validation import clean_text
from seedgrade.store import submissions

_DISPLAY_ROUNDING_ERROR = 0.00501  # The marking form shows points to two decimals.


class ManualGradingService:
    """Lists and marks prose, plots and files, and overrides scores. Staff only."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def list_manual_answers(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        include_marked: bool = False,
        section: str | None = None,
    ) -> list[ManualAnswer]:
        """Return the marking queue, sorted by part and then oldest first.

        A rewritten answer re-enters the queue. If the rewrite has a larger late penalty, the
        earlier version is listed until it is marked. Parts that are worth nothing come last, and
        only with `include_marked`.
        """
        records = CourseGradeRecords.load(
            self._context, principal, course_id, assignment_id, section
        )
        answers = load_marking_queue(self._context, records).manual_answers
        return [answer for answer in answers if answer.waiting or include_marked]

    def get_answer_version(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str,
        part: str,
        number: int,
    ) -> ManualAnswer:
        """Return the version of an answer from submission `number`, even if it was rewritten.

        Raises:
            ConflictError: That version has no mark, and has been replaced.
            NotFoundError: The student or the part is unknown.
        """
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            config = get_offering_config(connection, course_id, assignment_id)
            student = get_member(connection, course_id, student_id, "student")
            state = get_grade_record(connection, config, student_id).state
        manual_part = get_manual_part(self._context, config, part)
        version = _select_version(config, state, student_id, part, number, include_marked=True)
        if version.answer is None:
            version.answer = self._read_submitted_answer(config, student_id, part, number)
        with self._context.database.read() as connection:
            rubric = load_rubric(connection, config, manual_part)
        is_waiting = part in compute_score(config, state).pending and not state.get_manual_score(
            part, number
        )
        rubric_view = RubricView.from_rubric(part, rubric, config.points[part])
        return build_manual_answer(
            config, student, state, manual_part, rubric_view, version, is_waiting
        )

    def mark_answer(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str,
        part: str,
        points: float | None = None,
        comment: str = "",
        number: int | None = None,
        seen: str | None = None,
        ticks: Sequence[int] | None = None,
        rubric_version: str | None = None,
        earlier: bool = False,
    ) -> Grade:
        """Mark a student's answer, and return their grade.

        `ticks` are the ids of the rubric lines that apply, and give the points unless `points` is
        set. `number`, `seen` and `rubric_version` provide optimistic concurrency control. Pass the
        `number`, `mark` and `rubric_version` of the `ManualAnswer` that the marker read. With
        `earlier`, `number` may be a marked version that has since been rewritten.

        Raises:
            ConflictError: The part is unanswered, version `number` has been replaced, the mark or
                the rubric has changed, or several versions need a mark and `number` is None.
            InvalidValueError: `points` is out of range, a tick is unknown, both are None, or the
                part is graded automatically.
            NotFoundError: The offering has no such part.
        """
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            published_config = get_offering_config(connection, course_id, assignment_id)
        parts = {each.id: each for each in list_manual_parts(self._context, published_config)}

        def update_state(config: OfferingConfig, state: GradeState) -> str:
            max_points = get_part_points(config, part)
            version = _select_version(config, state, student_id, part, number, earlier)
            existing_mark = describe_mark(state.get_manual_score(part, version.number), max_points)
            if seen is not None and existing_mark not in ("", seen):
                raise ConflictError(
                    f"While you were reading this answer, {existing_mark}. "
                    "Save again to replace that mark, or go on to the next."
                )
            if part not in parts:
                raise NotFoundError(f"Staff no longer mark part {part}. Override it instead.")
            rubric = load_rubric(connection, config, parts[part])
            current_version = RubricView.from_rubric(part, rubric, max_points).version
            if rubric_version not in (None, current_version):
                raise ConflictError(
                    "The rubric was changed while you were reading this answer. "
                    "Check your ticks and points, and save again."
                )
            fraction, adjustment = _compute_mark(rubric, part, max_points, points, ticks)
            if ticks:
                store_rubric(connection, config, part, rubric)
            new_mark = ManualScore(
                number=version.number,
                share=fraction,
                sent_at=version.sent_at,
                comment=clean_text("The comment", comment),
                by=principal.id,
                ticks=sorted(set(ticks or ())),
                adjustment=adjustment,
            )
            marks = [mark for mark in state.marks.get(part, ()) if mark.number != version.number]
            state.marks[part] = [*marks, new_mark]
            summary = f"Part {part}: {fraction * max_points:g} of {max_points:g}"
            return format_audit_detail(summary, new_mark.comment)

        with self._context.write_transaction(course_id) as connection:
            return apply_adjustment(
                self._context,
                connection,
                principal,
                course_id,
                assignment_id,
                student_id,
                action="mark",
                update_state=update_state,
            )

    def set_override(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str,
        points: float | None,
        part: str | None = None,
        reason: str = "",
        expected_version: int | None = None,
    ) -> Grade:
        """Override the score of `part`, or the total if it is None, and return the grade.

        An override persists across submissions and regrades. `points=None` removes it.

        Raises:
            InvalidValueError: `points` is out of range.
            NotFoundError: The offering has no such part.
        """

        def update_state(config: OfferingConfig, state: GradeState) -> str:
            cleaned_reason = clean_text("The reason", reason)
            override = None
            if points is not None:
                max_points = config.max_score if part is None else get_part_points(config, part)
                check_range("The score", points, 0, min(max_points, MAX_POINTS))
                override = Override(float(points), cleaned_reason, principal.id)
            if part is None:
                state.total_override = override
            elif override:
                state.overrides[part] = override
            elif not state.overrides.pop(part, None):
                get_part_points(config, part)  # Raises NotFoundError for an unknown part.
            target = "Total" if part is None else f"Part {part}"
            value = "removed" if points is None else f"{points:g}"
            return format_audit_detail(f"{target}: {value}", cleaned_reason)

        return adjust_grade(
            self._context,
            principal,
            course_id,
            assignment_id,
            student_id,
            action="override",
            expected_version=expected_version,
            update_state=update_state,
        )

    def _read_submitted_answer(
        self, config: OfferingConfig, student_id: str, part: str, number: int
    ) -> object:
        grader = self._context.assignments.get_offered_or_outline(config).grader
        with self._context.database.read() as connection:
            rows = submissions.iter_submissions(
                connection, config.course, config.assignment, student_id, 0, number
            )
            with closing(rows):
                answers = next((row.answers for row in rows if row.number == number), "{}")
        return grader.parse_answers(from_json(answers)).raw.get(part, "")


def _compute_mark(
    rubric: Rubric, part: str, max_points: float, points: float | None, ticks: Sequence[int] | None
) -> tuple[float, float]:
    """Return the mark as a fraction of `max_points`, and how much of it the ticks don't explain."""
    if points is None and ticks is None:
        raise InvalidValueError("Give the points, or the rubric lines that apply.")
    ticked_fraction = rubric.compute_share(ticks or ())
    if points is None:
        return ticked_fraction, 0.0
    check_range(f"The mark for part {part}", points, 0, max_points)
    if ticks is not None and abs(points - ticked_fraction * max_points) < _DISPLAY_ROUNDING_ERROR:
        return ticked_fraction, 0.0
    fraction = points / max_points if max_points else 1.0
    return fraction, fraction - ticked_fraction


def _select_version(
    config: OfferingConfig,
    state: GradeState,
    student_id: str,
    part: str,
    submission_number: int | None,
    include_marked: bool,
) -> ProseVersion:
    """Return the version with `submission_number`, or the only markable one if that is None.

    `include_marked` adds the rewritten versions that have a mark. Their `answer` is None, since
    the grade state no longer holds it.
    """
    part_state = state.parts.get(part)
    if part_state is None:
        raise ConflictError(f"{student_id} hasn't answered part {part}. Override it instead.")
    if part_state.report.status != "pending":
        raise InvalidValueError(f"Part {part} is graded automatically. Override it instead.")
    window = config.get_window(state)
    versions = {version.number: version for version in part_state.list_markable_versions(window)}
    if submission_number is None and len(versions) > 1:
        raise ConflictError(
            f"{student_id} rewrote part {part} late, so say which answer this mark is for: "
            f"number {' or '.join(map(str, versions))}."
        )
    for mark in state.marks.get(part, ()) if include_marked else ():
        versions.setdefault(mark.number, ProseVersion(None, mark.number, mark.sent_at))
    version = versions.get(part_state.number if submission_number is None else submission_number)
    if version is None:
        raise ConflictError(f"{student_id} has rewritten part {part}. Read the new answer first.")
    return version
