"""The authenticated principal, and role-based authorization checks."""

from dataclasses import dataclass, field
from typing import Literal

from seedgrade.courses.errors import ForbiddenError, NotFoundError
from seedgrade.courses.validation import COURSE_ID_PATTERN, is_valid_name


@dataclass(frozen=True)
class Principal:
    """An authenticated caller: the admin, or one member of one course.

    Attributes:
        course: The member's course id, or None for the admin.
        token_digest: The hash of the token that authenticated the caller, if any.
    """

    role: Literal["admin", "staff", "student"]
    id: str
    course: str | None = None
    name: str = ""
    token_digest: str | None = field(default=None, repr=False, compare=False)

    @classmethod
    def system(cls, name: str) -> Principal:
        """Create an admin principal for trusted code, shown as `name` in the audit trail."""
        return cls("admin", name)

    def is_staff_of(self, course_id: str) -> bool:
        """Return whether the principal is the admin or a staff member of the course."""
        return self.role == "admin" or (self.role == "staff" and self.course == course_id)


def require_admin(principal: Principal) -> None:
    """Raise ForbiddenError unless `principal` is the admin."""
    if principal.role != "admin":
        raise ForbiddenError("Only the admin can do that.")


def require_member(principal: Principal, course_id: str) -> None:
    """Check that `principal` is the admin or a member of the course.

    Raises:
        ForbiddenError: The principal belongs to another course.
        NotFoundError: `course_id` is not a well-formed course id.
    """
    if principal.role != "admin" and principal.course != course_id:
        raise ForbiddenError("Your token is for another course.")
    if not COURSE_ID_PATTERN.fullmatch(course_id):
        raise NotFoundError(f"There is no course {course_id[:100]!r}.")


def require_staff(principal: Principal, course_id: str) -> None:
    """Apply `require_member`, and also raise ForbiddenError for a student."""
    require_member(principal, course_id)
    if principal.role == "student":
        raise ForbiddenError("Only the course's staff can do that.")


def resolve_student_id(principal: Principal, course_id: str, student_id: str | None) -> str | None:
    """Return the id of the student whose data a request refers to.

    This is a student's own id. For staff it is `student_id`, which may be None.

    Raises:
        ForbiddenError: A student requested another student's data.
        NotFoundError: `student_id` is not a well-formed id.
    """
    require_member(principal, course_id)
    if principal.role == "student":
        if student_id not in (None, principal.id):
            raise ForbiddenError("You can see only your own work.")
        return principal.id
    if student_id is not None and not is_valid_name(student_id):
        raise NotFoundError(f"There is no student {student_id[:100]!r} in {course_id}.")
    return student_id
