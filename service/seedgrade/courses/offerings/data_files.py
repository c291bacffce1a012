"""Access to the data files that accompany a handout."""

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.access import Principal, require_member
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.errors import NotFoundError
from seedgrade.courses.offerings.student_assignments import StudentAssignmentService
from seedgrade.formatting import quote_value


class DataFileService:
    """Serves an assignment's data files to whoever may read its handout."""

    def __init__(self, context: ServiceContext, assignments: StudentAssignmentService) -> None:
        self._context = context
        self._student_assignments = assignments

    def read_public_file(self, assignment_id: str, name: str) -> bytes:
        """Return a data file of an installed assignment, or raise NotFoundError."""
        return _read_file(self._context.catalog.get(assignment_id), name)

    def read_course_file(
        self, principal: Principal, course_id: str, assignment_id: str, name: str
    ) -> bytes:
        """Return a data file of a course's assignment. Staff may read an unpublished one's.

        Raises:
            NotFoundError: There is no such assignment or file.
            ForbiddenError: A student requested it before the opening time.
        """
        require_member(principal, course_id)
        if not principal.is_staff_of(course_id):
            # This raises unless the student may see the handout.
            self._student_assignments.get_assignment(principal, course_id, assignment_id)
        return _read_file(self._context.assignments.get_assignment(course_id, assignment_id), name)


def _read_file(loaded_assignment: LoadedAssignment, name: str) -> bytes:
    if name not in loaded_assignment.data_files:
        raise NotFoundError(f"{loaded_assignment.id} has no data file {quote_value(name)}.")
    return loaded_assignment.read_data_file(name)
