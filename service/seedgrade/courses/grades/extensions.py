"""Extensions: extra time or extra attempts for one student."""

from dataclasses import dataclass, replace
from datetime import datetime

from seedgrade.courses.access import Principal
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.datetimes import format_datetime, localize_datetime
from seedgrade.courses.domain.deadlines import DAY, MAX_DAYS, Extension
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.policy import MAX_ATTEMPTS, check_range
from seedgrade.courses.domain.scoring import Grade
from seedgrade.courses.errors import ConflictError, InvalidValueError
from seedgrade.courses.grades.adjustments import adjust_grade
from seedgrade.courses.grades.grade_service import CourseGradeRecords
from seedgrade.courses.validation import clean_text

_MAX_EXTENSION_SECONDS = (MAX_DAYS * DAY).total_seconds()


@dataclass(frozen=True)
class ExtensionStatus:
    """An extension and its effect under the current policy.

    Attributes:
        due: The student's due time.
        has_extra_time: False if there is no deadline, or the class's has passed the extension's.
    """

    extension: Extension
    due: datetime | None
    has_extra_time: bool


class ExtensionService:
    """Lists, grants and revokes extensions. Staff only."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def list_extensions(
        self, principal: Principal, course_id: str, assignment_id: str, section: str | None = None
    ) -> dict[str, Extension]:
        """Return the enrolled students' extensions, by student id."""
        statuses = self.list_extension_statuses(principal, course_id, assignment_id, section)
        return {student_id: status.extension for student_id, status in statuses.items()}

    def list_extension_statuses(
        self, principal: Principal, course_id: str, assignment_id: str, section: str | None = None
    ) -> dict[str, ExtensionStatus]:
        """Return the enrolled students' extensions with their effects, by student id."""
        records = CourseGradeRecords.load(
            self._context, principal, course_id, assignment_id, section
        )
        config = records.config
        return {
            student.id: ExtensionStatus(
                state.extension, config.get_window(state).due, config.has_extra_time(state)
            )
            for student, state in records.iter_states()
            if state.extension
        }

    def grant_extension(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str,
        extension: Extension,
        replace_existing: bool = True,
        expected_version: int | None = None,
    ) -> Grade:
        """Set a student's extension, recompute their late penalties, and return their grade.

        Raises:
            ConflictError: The student has an extension and `replace_existing` is false.
            InvalidValueError: `extension` grants nothing, is out of range, has both `days` and
                `due`, or extends an offering that has no due time.
            StaleVersionError: The student's extension changed after `expected_version`.
        """

        def update_state(config: OfferingConfig, state: GradeState) -> str:
            if state.extension and not replace_existing:
                raise ConflictError(f"{student_id} has an extension already.")
            state.extension = _clean_extension(config, state, extension)
            due = config.get_window(state).due
            return f"Now due {format_datetime(due)}" if due else ""

        return adjust_grade(
            self._context,
            principal,
            course_id,
            assignment_id,
            student_id,
            action="extend",
            update_state=update_state,
            expected_version=expected_version,
        )

    def revoke_extension(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str,
        expected_version: int | None = None,
        dry_run: bool = False,
    ) -> Grade:
        """Remove a student's extension, recompute their late penalties, and return their grade.

        `dry_run` rolls the change back.
        """

        def update_state(config: OfferingConfig, state: GradeState) -> str:
            state.extension = None
            return "Revoked"

        return adjust_grade(
            self._context,
            principal,
            course_id,
            assignment_id,
            student_id,
            action="extend",
            update_state=update_state,
            expected_version=expected_version,
            dry_run=dry_run,
        )


def _clean_extension(config: OfferingConfig, state: GradeState, extension: Extension) -> Extension:
    """Validate `extension`, and return it with a localized due time and a stripped reason.

    Extra time that the student already has stays valid, whatever has happened to the deadline.
    """
    check_range("The extra days", extension.days, 0, MAX_DAYS)
    check_range("The extra attempts", extension.attempts, 0, MAX_ATTEMPTS)
    due = extension.due and localize_datetime(extension.due, config.zone)
    if extension.days and due:
        raise InvalidValueError("Give extra days or a new due time, not both.")
    if not (extension.days or due or extension.attempts):
        raise InvalidValueError("Give extra days, a new due time or extra attempts.")
    current = state.extension or Extension()
    if (extension.days or due) and (extension.days, due) != (current.days, current.due):
        base_due = config.get_unextended_window(state).due
        if base_due is None:
            raise InvalidValueError(f"{config.assignment} has no due time to extend.")
        if due and not 0 < due.timestamp() - base_due.timestamp() <= _MAX_EXTENSION_SECONDS:
            raise InvalidValueError(
                f"The new due time must be in the ten years after {format_datetime(base_due)}."
            )
    return replace(extension, due=due, reason=clean_text("The reason", extension.reason))
