"""The response model of a stored submission."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic_core import from_json

from seedgrade.courses.domain.stored_formats import SUBMISSION_RESULT_FORMAT
from seedgrade.courses.domain.submission_result import SubmissionResult
from seedgrade.store.submissions import SubmissionRow


@dataclass(kw_only=True)
class Submission(SubmissionResult):
    """A stored submission, with its answers and its result.

    `score` is for the student's current answers, and `grade` is the score that counts. `number`
    counts this student's submissions from 1. `version` is the assignment version that graded it.
    """

    id: int
    student: str
    number: int
    submitted_at: datetime
    recorded_by: str | None
    version: str
    answers: dict[str, Any]

    @staticmethod
    def from_row(row: SubmissionRow) -> Submission:
        """Parse a stored row."""
        result = SUBMISSION_RESULT_FORMAT.load(row.outcome)
        return Submission.from_result(row, result, from_json(row.answers))

    @staticmethod
    def from_result(
        row: SubmissionRow, result: SubmissionResult, answers: dict[str, Any]
    ) -> Submission:
        """Combine a row with its result and answers, without parsing its JSON columns."""
        return Submission(
            **vars(result),
            id=row.id,
            student=row.student,
            number=row.number,
            submitted_at=row.sent_at or row.received_at,
            recorded_by=row.recorded_by,
            version=row.version,
            answers=answers,
        )
