"""The check that releasing a solution ends no student's extra time."""

from datetime import datetime

from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import ConflictError
from seedgrade.courses.grades.queries import (
    get_all_grade_records,
)
from seedgrade.courses.queries import get_active_students
from seedgrade.store.database import Connection


def get_enrolled_states(connection: Connection, config: OfferingConfig) -> dict[str, GradeState]:
    """Return the grade states of the active students that have one, by student id."""
    records = get_all_grade_records(connection, config)
    return {
        student_id: records[student_id].state
        for student_id in get_active_students(connection, config.course)
        if student_id in records
    }


def require_no_running_extensions(
    connection: Connection, config: OfferingConfig, now: datetime
) -> None:
    """Reject a release while an extension, or a section's later deadline, is running."""
    class_closes = config.default_window.closes
    extended_ids = []
    for student_id, state in get_enrolled_states(connection, config).items():
        window = config.get_window(state)
        if window.is_closed(now.timestamp()):
            continue
        closes_later = class_closes and window.closes and window.closes > class_closes
        if config.has_extra_time(state) or (closes_later and state.lms_due):
            extended_ids.append(student_id)
        elif closes_later:
            raise ConflictError(
                f"Releasing would cut short the later deadline of section {state.section}. "
                "Wait for it to pass, or clear it."
            )
    if extended_ids:
        raise ConflictError(
            f"Releasing would cut short the extension of {', '.join(extended_ids)}. "
            "Wait for it to end, or take it back."
        )
