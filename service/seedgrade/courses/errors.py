"""The errors that course services raise. `http.problems` maps each to an HTTP status."""

from seedgrade.errors import UserError


class UnauthenticatedError(UserError):
    """The token is unknown, replaced or expired."""


class ForbiddenError(UserError):
    """The principal is not authorized to perform the operation."""


class NotFoundError(UserError):
    """The course, assignment, member or part does not exist."""


class ConflictError(UserError):
    """The current state prevents the operation: closed, locked or concurrently modified."""


class InvalidValueError(UserError):
    """An input value is malformed or out of range."""


class PracticeDisabledError(ForbiddenError):
    """Practice checks are disabled, because they would bypass a course's attempt limit.

    Attributes:
        offerings: The course id and assignment id of each offering that disables them.
    """

    def __init__(self, assignment_id: str, offerings: list[tuple[str, str]]) -> None:
        paths = " or ".join(
            f"/api/v1/courses/{course_id}/assignments/{offered_id}/submissions"
            for course_id, offered_id in offerings
        )
        super().__init__(
            f"A course is grading {assignment_id}, so practice checks are off. "
            f"Use submit() with your token, or post to {paths}."
        )
        self.offerings = offerings
