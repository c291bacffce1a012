"""Grading of one practice check: a plain function, which a worker process runs."""

from typing import Any, NamedTuple

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.errors import InvalidValueError
from seedgrade.courses.offerings.practice import PracticeRestrictions
from seedgrade.grading.parsing.submission_json import decode_json, extract_answers
from seedgrade.grading.report import Report


class PracticeTask(NamedTuple):
    """Raw `answers`, or a request body that contains them, and the restrictions that apply."""

    restrictions: PracticeRestrictions
    answers: dict[str, Any] | bytes


class PracticeResult(NamedTuple):
    """A report, and whether it has all the diagnosis that it needs."""

    report: Report
    is_complete: bool


def decode_practice_answers(answers: dict[str, Any] | bytes) -> dict[str, Any]:
    """Return raw `answers`, decoding them if they are a request body.

    Raises:
        InvalidValueError: The body has `seeds`.
    """
    if not isinstance(answers, bytes):
        return answers
    document = decode_json(answers)
    raw_answers = extract_answers(document)
    if document.get("seeds") is not None:
        raise InvalidValueError(
            'A practice check takes no "seeds", because it would reveal a personal answer key. '
            "Use the general handout's seeds here, or submit your own in your course."
        )
    return raw_answers


def grade_practice(loaded_assignment: LoadedAssignment, task: PracticeTask) -> PracticeResult:
    """Grade one practice check."""
    restrictions, answers = task
    raw_answers = decode_practice_answers(answers)
    report = restrictions.grade_answers(loaded_assignment, raw_answers)
    diagnosis_notes = loaded_assignment.grader.list_diagnosis_notes(report)
    report.notes += diagnosis_notes
    return PracticeResult(report, is_complete=not diagnosis_notes)
