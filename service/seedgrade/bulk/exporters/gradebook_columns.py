"""Selection of the gradebook column to fill, by its name or the assignment's."""

import re
from collections import Counter
from collections.abc import Sequence

from seedgrade.bulk.gradebook_formats import GradeColumn
from seedgrade.bulk.import_errors import InvalidFileError
from seedgrade.bulk.importers.students.student_matching import normalize_text
from seedgrade.bulk.importers.tables.reader import InputTable
from seedgrade.formatting import format_list, quote_value


class GradeColumnError(InvalidFileError):
    """The grade column cannot be determined. Each of `choices` is a valid `column` argument."""

    cli_hint = "Use --column."

    def __init__(self, location: str, cause: str, choices: list[str]) -> None:
        names = format_list((f'"{choice}"' for choice in choices), "or")
        super().__init__(location, f"{cause} Choose the column from {names}.")
        self.choices = choices


def select_grade_column(
    table: InputTable,
    candidates: list[GradeColumn],
    requested_name: str | None,
    assignment_names: Sequence[str],
) -> GradeColumn:
    """Return the column named `requested_name` or, without one, for any of `assignment_names`.

    Raises:
        GradeColumnError: If no column matches, or more than one does.
    """
    if not candidates:
        raise InvalidFileError(
            table.name, "It has no grade column. Add the assignment, and export again."
        )
    headings = {column: table.header[column.index].strip() for column in candidates}
    names = {column: _normalize_column_name(column.name) for column in candidates}
    if requested_name:
        expected_name = _normalize_column_name(requested_name)
        matches = [column for column in candidates if headings[column] == requested_name.strip()]
        matches = matches or [column for column in candidates if names[column] == expected_name]
    else:
        expected_names = set(map(_normalize_column_name, assignment_names)) - {""}
        matches = [column for column in candidates if names[column] in expected_names]
        # Fall back to one segment of a name such as "Homework 1: Regression".
        matches = matches or [
            column
            for column in candidates
            if expected_names
            & set(map(_normalize_column_name, re.split(r":| [-–—] ", column.name)))
        ]
    if len(matches) == 1:
        return matches[0]
    name_counts = Counter(names.values())
    choices = [
        column.name if name_counts[names[column]] == 1 else headings[column]
        for column in matches or candidates
    ]
    subject = quote_value(requested_name) if requested_name else "the assignment"
    cause = f"{'More than one' if matches else 'No'} column is named for {subject}."
    raise GradeColumnError(table.name, cause, choices)


def _normalize_column_name(name: str) -> str:
    """Normalize a name: "hw7", "HW 07" and "Homework #7" are equal; "hw1.1" and "hw11" are not."""
    with_separators = re.sub(r"(?<=\d)\W+(?=\d)", "point", name)
    return re.sub(r"(?<!\d)0+(?=\d)", "", normalize_text(with_separators).replace("homework", "hw"))
