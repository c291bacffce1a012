"""Recognition of columns by their cells and position, for exports with translated headings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

Sample = Sequence[Sequence[str]]
"""The first rows of a table."""

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")  # A spreadsheet drops the zeros of "10.00".
_YEAR = re.compile(r"\d{4}|\d[/.]\d\d ")
_BLACKBOARD_COLUMN_ID = re.compile(r"\|\d+\s*$")
_UNIX_TIME = re.compile(r"1\d{9}")
_QUIZ_GRADE_HEADING = re.compile(r"[^/\d]+/\d+[.,]\d+")


@dataclass(frozen=True)
class WorksheetColumns:
    """The indices of the grading columns of a Moodle offline grading worksheet."""

    grade_index: int
    maximum_index: int
    editable_index: int


def is_email_address(text: str) -> bool:
    """Return whether `text`, without surrounding spaces, is one email address."""
    return _EMAIL.fullmatch(text.strip()) is not None


def find_email_index(sample: Sample) -> int | None:
    """Return the first column whose non-empty cells are all email addresses."""
    for index, column in enumerate(zip(*sample, strict=False)):
        cells = [cell.strip() for cell in column if cell.strip()]
        if cells and all(map(_EMAIL.fullmatch, cells)):
            return index
    return None


def parse_participant_number(text: str) -> str | None:
    """Return the number in a Moodle worksheet's identifier, such as "Participant 8"."""
    match = _PARTICIPANT.fullmatch(text)
    return match[2] if match else None


def find_worksheet_columns(sample: Sample) -> WorksheetColumns | None:
    """Return the grading columns, if `sample` is a Moodle offline grading worksheet.

    A worksheet starts with participant numbers. Later come the grade, a maximum that is the same
    in every row, the marking workflow's state if that is on, a word that says whether the grade
    can be changed, and a modification time.
    """
    if not sample or not all(_PARTICIPANT.fullmatch(row[0].strip()) for row in sample):
        return None
    columns = [{cell.strip() for cell in column} for column in zip(*sample, strict=False)]
    for editable_index in range(4, len(columns) - 1):
        flags, times = columns[editable_index : editable_index + 2]
        if len(flags) > 2 or not all(map(str.isalpha, flags)):
            continue
        if not all(time == "-" or _YEAR.search(time) for time in times):
            continue
        has_workflow_state = not any(map(_NUMBER.fullmatch, columns[editable_index - 1]))
        maximum_index = editable_index - (2 if has_workflow_state else 1)
        maxima = columns[maximum_index]
        if maximum_index > 2 and len(maxima) == 1 and all(map(_NUMBER.fullmatch, maxima)):
            return WorksheetColumns(maximum_index - 1, maximum_index, editable_index)
    return None


def has_moodle_export_time(sample: Sample) -> bool:
    """Return whether the last column holds one Unix time, as in a Moodle gradebook export."""
    times = {row[-1].strip() for row in sample}
    return bool(times) and all(map(_UNIX_TIME.fullmatch, times))


def has_blackboard_columns(header: Sequence[str]) -> bool:
    """Return whether grade columns, whose headings end in "|4401", follow six others."""
    indices = [i for i, heading in enumerate(header) if _BLACKBOARD_COLUMN_ID.search(heading)]
    return bool(indices) and indices[0] >= 6


def find_quiz_attempt_indices(header: Sequence[str]) -> range | None:
    """Return the columns that describe an attempt, if `header` is a Moodle quiz export's.

    They hold its state, start, completion time and duration, and its grade if the quiz has one.
    """
    for index in range(5, len(header)):
        if _QUIZ_GRADE_HEADING.fullmatch(header[index].strip()):
            return range(index - 4, index + 1)
    for index in range(4, len(header) - 1):
        if header[index - 1] == "Completed" and header[index] in ("Duration", "Time taken"):
            return range(index - 3, index + (2 if header[index + 1].startswith("Grade/") else 1))
    return None
