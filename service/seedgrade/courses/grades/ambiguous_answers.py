"""Answers that a document leaves ambiguous, and their settlement by staff."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.datetimes import localize_datetime
from seedgrade.courses.domain.grade_state import AmbiguousAnswer, AnswerOption, GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.policy import check_range
from seedgrade.courses.domain.scoring import Grade
from seedgrade.courses.errors import ConflictError, InvalidValueError, NotFoundError
from seedgrade.courses.grades.adjustments import adjust_grade
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.grades.marking_queue import AmbiguousAnswerView, load_marking_queue
from seedgrade.courses.grades.queries import get_grade_record, save_grade_records
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.queries import get_member
from seedgrade.courses.submissions.submission_service import ClassFileRow, SubmissionService

NO_ANSWER_CHOICE = 0


class AmbiguousAnswerService:
    """Stores, lists and settles ambiguous answers. Staff only. It never consults an answer key."""

    def __init__(self, context: ServiceContext, submissions: SubmissionService) -> None:
        self._context = context
        self._submissions = submissions

    def add_answers(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str,
        ambiguous_answers: Sequence[AmbiguousAnswer],
        sent_at: datetime | None = None,
    ) -> None:
        """Add those of `ambiguous_answers` that are new, so that a repeated upload reopens none.

        `sent_at` is when the document was handed in. None means on time.
        """
        require_staff(principal, course_id)
        with self._context.write_transaction(course_id) as connection:
            config = get_offering_config(connection, course_id, assignment_id)
            get_member(connection, course_id, student_id, "student")
            record = get_grade_record(connection, config, student_id)
            local_time = sent_at and localize_datetime(sent_at, config.zone, is_deadline=False)
            known_keys = {(answer.part, answer.document) for answer in record.state.ambiguous}
            record.state.ambiguous += [
                replace(answer, sent_at=local_time.timestamp() if local_time else None)
                for answer in ambiguous_answers
                if (answer.part, answer.document) not in known_keys
            ]
            save_grade_records(connection, config, [record], self._context.now())

    def list_answers(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        include_settled: bool = False,
        section: str | None = None,
    ) -> list[AmbiguousAnswerView]:
        """Return the answers that await a decision, by part and then by student."""
        records = CourseGradeRecords.load(
            self._context, principal, course_id, assignment_id, section
        )
        views = load_marking_queue(self._context, records).ambiguous_answers
        return [view for view in views if include_settled or view.waiting]

    def settle_answer(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str,
        part: str,
        choice: int | None = None,
        answer: Any = None,
        document: str | None = None,
        seen: str = "",
    ) -> Grade:
        """Record the student's answer to `part` as of the time of their document.

        Args:
            principal: A member of the course's staff.
            course_id: The course.
            assignment_id: The offering.
            student_id: The student.
            part: The ambiguous part.
            choice: The number of an option, from 1, or 0 if the document has no answer.
            answer: A raw answer, in place of `choice`.
            document: The document's id. By default, the first with this part unsettled.
            seen: The `decision` that is being replaced, if there is one.

        Raises:
            ConflictError: The decision differs from `seen`, or the answer cannot be recorded.
            InvalidValueError: `choice` is out of range, or `answer` cannot be read.
            NotFoundError: The student has no such ambiguous answer.
        """
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            config = get_offering_config(connection, course_id, assignment_id)
            get_member(connection, course_id, student_id, "student")
            state = get_grade_record(connection, config, student_id).state
        ambiguous_answer = _find_answer(state, part, document)
        if ambiguous_answer.decision not in ("", seen):
            raise ConflictError(f"This was settled meanwhile: {ambiguous_answer.decision}.")
        option = _select_option(ambiguous_answer, choice, answer)
        if option:
            self._record_option(principal, config, student_id, ambiguous_answer, option)
        description = (
            "".join(filter(str.isprintable, option.description)) if option else "no answer"
        )

        def update_state(_: OfferingConfig, current_state: GradeState) -> str:
            current_answer = _find_answer(current_state, part, ambiguous_answer.document)
            current_answer.decision = f"{principal.id} chose {description}"
            return f"Part {part}: {description}"

        return adjust_grade(
            self._context,
            principal,
            course_id,
            assignment_id,
            student_id,
            action="settle",
            update_state=update_state,
        )

    def _record_option(
        self,
        principal: Principal,
        config: OfferingConfig,
        student_id: str,
        ambiguous_answer: AmbiguousAnswer,
        option: AnswerOption,
    ) -> None:
        answers = {ambiguous_answer.part: option.answer}
        parsed = self._context.assignments.get_offered(config).grader.parse_answers(answers)
        if not parsed.answers:
            raise InvalidValueError(parsed.invalid.get(ambiguous_answer.part, "Give an answer."))
        timestamp = ambiguous_answer.sent_at
        sent_at = None if timestamp is None else datetime.fromtimestamp(timestamp, UTC)
        result = self._submissions.record_class_file(
            principal,
            config.course,
            config.assignment,
            [ClassFileRow(student_id, answers, sent_at)],
        )
        if result.problems:
            raise ConflictError(result.problems[0].message)


def _find_answer(state: GradeState, part: str, document: str | None) -> AmbiguousAnswer:
    matches = [
        answer
        for answer in state.ambiguous
        if answer.part == part and document in (None, answer.document)
    ]
    if not matches:
        raise NotFoundError(f"This student has no ambiguous answer to part {part[:40]!r}.")
    return min(matches, key=lambda answer: bool(answer.decision))


def _select_option(
    ambiguous_answer: AmbiguousAnswer, choice: int | None, answer: Any
) -> AnswerOption | None:
    if (choice is None) == (answer is None):
        raise InvalidValueError("Give either a choice or an answer.")
    if choice is None:
        return AnswerOption(" ".join(str(answer).split())[:200], answer)
    check_range("The choice", choice, NO_ANSWER_CHOICE, len(ambiguous_answer.options))
    return None if choice == NO_ANSWER_CHOICE else ambiguous_answer.options[choice - 1]
