"""Errors in finding or loading an assignment."""

from pathlib import Path

from seedgrade.errors import UserError


class UnknownAssignmentError(UserError):
    """No assignment has the requested id."""


class BrokenAssignmentError(UserError):
    """One of an assignment's files is invalid. `line` is None if the location is unknown."""

    def __init__(self, assignment_id: str, file: Path, line: int | None, cause: str) -> None:
        location = f"{file}, line {line}" if line else file
        super().__init__(f"Assignment {assignment_id} is broken: {location}: {cause}")
        self.id, self.file, self.line, self.cause = assignment_id, file, line, cause
