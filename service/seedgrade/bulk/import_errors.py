"""Recoverable issues and fatal errors in imported files."""

from dataclasses import dataclass
from typing import Self

from seedgrade.errors import UserError


@dataclass(frozen=True)
class ImportIssue:
    """A problem at one location in a file. The rest of the file was still read."""

    where: str
    message: str


@dataclass(frozen=True)
class ColumnMappingIssue(ImportIssue):
    """An issue that a column mapping would resolve.

    Attributes:
        cause: The message without its advice on `--map`.
        columns: The heading of each affected column, by its `--map` key.
    """

    cause: str
    columns: dict[str, str]


class InvalidFileError(UserError):
    """A file cannot be used at all. `issue` holds the location and the message."""

    def __init__(self, location: str, message: str) -> None:
        super().__init__(replace_control_characters(f"{location}: {message}"))
        self.issue = ImportIssue(location, message)

    @classmethod
    def from_issue(cls, issue: ImportIssue) -> Self:
        """Create an error that keeps `issue`, including any fields of a subclass."""
        error = cls(issue.where, issue.message)
        error.issue = issue
        return error


class FileTooLargeError(InvalidFileError):
    """A file exceeds one of the documented limits."""


def replace_control_characters(text: str) -> str:
    """Replace non-printable characters with spaces, to prevent terminal escape injection."""
    return "".join(character if character.isprintable() else " " for character in text)
