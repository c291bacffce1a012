"""Imported submissions, and the precedence between duplicates."""

import marshal
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from seedgrade.bulk.documents import DocumentSummary
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.bulk.importers.timestamps import RawTimestamp

AnswerLocations = Mapping[str, Mapping[str | None, str]]
"""The source of each value, by part id and then label: `column "d_linear"` or `row 7`."""


@dataclass(slots=True)
class ImportedSubmission:
    """One student's raw answers, read from `position` (such as "row 7") in `file`.

    Attributes:
        upload_path: The file's path in an LMS's zip, which names the student's feedback page.
        document: The ambiguous parts and the notes, if the answers were read from a document.
    """

    student: StudentIdentity
    file: str
    position: str
    serialized_answers: bytes  # Uses about a sixth of the memory of the dictionaries.
    answer_locations: AnswerLocations
    timestamp: RawTimestamp | None = None
    attempt: int = 0
    upload_path: str = ""
    document: DocumentSummary | None = None

    @property
    def location(self) -> str:
        """The file and position, for messages."""
        return f"{self.file}, {self.position}" if self.position else self.file

    @property
    def answers(self) -> dict[str, Any]:
        """A new copy of the answers, in the form that `Grader.grade` accepts."""
        answers: dict[str, Any] = marshal.loads(self.serialized_answers)
        return answers


def serialize_answers(answers: dict[str, Any]) -> bytes:
    """Serialize `answers` for `ImportedSubmission.serialized_answers`."""
    return marshal.dumps(answers)


def resolve_precedence(
    new: RawTimestamp | None, old: RawTimestamp | None, attempts: tuple[int, int] = (0, 0)
) -> tuple[bool, str]:
    """Decide between two submissions: by timestamp, then attempt number, then file order.

    Args:
        new: The timestamp of the submission that was read second.
        old: The timestamp of the submission that was read first.
        attempts: The new and the old attempt number, with 0 for unknown.

    Returns:
        Whether the new submission takes precedence, and the reason to show to the instructor.
    """
    order = new.compare_time(old) if new and old else 0
    if order:
        return order > 0, "it has the latest time"
    if all(attempts) and attempts[0] != attempts[1]:
        return attempts[0] > attempts[1], "it is the latest attempt"
    if new and old and order is None:
        return True, (
            f'it comes last. "{old.text}" and "{new.text}" can\'t be put in order; '
            "write times as 2027-01-31 14:05"
        )
    return True, "it comes last"
