"""The check that precedes every read of an offering's content or of a student's work on it."""

from datetime import datetime

from seedgrade.courses.access import Principal
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.grades.queries import get_grade_record
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.store.database import Connection


def get_readable_config(
    connection: Connection, principal: Principal, course_id: str, assignment_id: str, now: datetime
) -> OfferingConfig:
    """Return an offering that `principal`, a member of the course, may read at `now`.

    Raises:
        NotFoundError: It does not exist, or it is hidden from the student.
        ForbiddenError: A student requested it before the opening time.
    """
    is_staff = principal.is_staff_of(course_id)
    config = get_offering_config(connection, course_id, assignment_id, include_withdrawn=is_staff)
    if not is_staff:
        config.require_readable(get_grade_record(connection, config, principal.id).state, now)
    return config
