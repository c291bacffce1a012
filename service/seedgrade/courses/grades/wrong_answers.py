"""The students behind each cause and each unexplained answer, and staff's reviews of answers."""

from collections.abc import Mapping
from functools import partial
from itertools import chain

from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.grade_state import AnswerReview, GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.policy import check_range
from seedgrade.courses.domain.scoring import Grade
from seedgrade.courses.errors import ConflictError, InvalidValueError
from seedgrade.courses.grades.adjustments import apply_adjustment
from seedgrade.courses.grades.answer_groups import AnswerGroup, group_answers
from seedgrade.courses.grades.cause_records import (
    CauseRecord,
    group_student_causes,
    list_student_causes,
)
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.grades.rubrics import get_part_points
from seedgrade.courses.grades.student_cache import map_students
from seedgrade.courses.grades.student_summaries import list_student_summaries
from seedgrade.courses.validation import clean_text

REVIEW_ACTION = "review"


class WrongAnswerService:
    """Lists wrong answers by cause or by value, and gives them credit or a comment. Staff only."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def list_causes(
        self, principal: Principal, course_id: str, assignment_id: str, section: str | None = None
    ) -> list[CauseRecord]:
        """Return each cause with the students who still have it and those who have fixed it."""
        records = CourseGradeRecords.load(
            self._context, principal, course_id, assignment_id, section
        )
        causes = map_students(records, list_student_causes)
        return group_student_causes(chain.from_iterable(causes))

    def list_answer_groups(
        self, principal: Principal, course_id: str, assignment_id: str, section: str | None = None
    ) -> list[AnswerGroup]:
        """Return the shared wrong answers that have no confirmed cause, the largest group first."""
        records = CourseGradeRecords.load(
            self._context, principal, course_id, assignment_id, section
        )
        grader = self._context.assignments.get_offered(records.config).grader
        summaries = list_student_summaries(records, grader)
        return group_answers(
            grader, (each for summary in summaries for each in summary.unexplained)
        )

    def review_answers(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        part: str,
        submission_numbers: Mapping[str, int | None],
        points: float | None = None,
        comment: str = "",
        expected_version: int | None = None,
    ) -> list[Grade]:
        """Give answers to `part` at least `points`, and a `comment`, in one transaction.

        The credit counts as an attempt that earned `points` would: the answer's late penalty
        applies, and a better attempt replaces it. It persists across regrades. Passing neither
        `points` nor `comment` removes an earlier review.

        Args:
            principal: The staff member.
            course_id: The course.
            assignment_id: The offering.
            part: An automatically graded part.
            submission_numbers: By student id, the submission that first had the answer, or None
                for the student's current answer.
            points: The minimum score of each answer, or None to leave the score unchanged.
            comment: Text that each student sees with the answer's feedback.
            expected_version: The version that the caller read.

        Returns:
            The students' new grades.

        Raises:
            ConflictError: A student has no such answer.
            InvalidValueError: No student is named, `points` is out of range, or staff mark `part`.
            StaleVersionError: One of the students was reviewed after `expected_version`.
        """
        require_staff(principal, course_id)
        if not submission_numbers:
            raise InvalidValueError("Select at least one student.")
        comment = clean_text("The comment", comment)

        def update_state(student_id: str, config: OfferingConfig, state: GradeState) -> str:
            max_points, fraction = get_part_points(config, part), None
            if points is not None:
                check_range(f"The credit for part {part}", points, 0, max_points)
                fraction = points / max_points if max_points else None
            number, sent_at = _find_answer(state, student_id, part, submission_numbers[student_id])
            reviews = [review for review in state.reviews.pop(part, ()) if review.number != number]
            if fraction is not None or comment:
                reviews.append(AnswerReview(number, fraction, sent_at, comment, principal.id))
            if reviews:
                state.reviews[part] = reviews
            return f"Part {part}"

        with self._context.write_transaction(course_id) as connection:
            return [
                apply_adjustment(
                    self._context,
                    connection,
                    principal,
                    course_id,
                    assignment_id,
                    student_id,
                    action=REVIEW_ACTION,
                    update_state=partial(update_state, student_id),
                    expected_version=expected_version,
                )
                for student_id in submission_numbers
            ]


def _find_answer(
    state: GradeState, student_id: str, part: str, number: int | None
) -> tuple[int, float | None]:
    """Return the submission number and timestamp of the current answer, or of answer `number`."""
    part_state = state.parts.get(part)
    if part_state is None:
        raise ConflictError(f"{student_id} hasn't answered part {part}. Override it instead.")
    if part_state.report.status == "pending":
        raise InvalidValueError(f"Part {part} is marked by a person. Mark it instead.")
    timestamps = dict(part_state.tried.values()) | {part_state.number: part_state.sent_at}
    if number is None:
        number = part_state.number
    if number not in timestamps:
        raise ConflictError(
            f"{student_id} has changed part {part} since submission {number}. Read it again."
        )
    return number, timestamps[number]
