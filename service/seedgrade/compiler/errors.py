"""The error that stops a build."""

from seedgrade.errors import UserError


class BuildError(UserError):
    """A fault in a source. `location` is a file name, with its line where there is one."""

    def __init__(self, location: str, cause: str) -> None:
        super().__init__(f"{location}: {' '.join(cause.split())}")
        self.location = location
        self.cause = cause
