"""Filling of one column of an LMS's gradebook export, for import back into the LMS."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from seedgrade.bulk.exporters.gradebook_columns import select_grade_column
from seedgrade.bulk.exporters.spreadsheets import escape_formula
from seedgrade.bulk.gradebook_formats import (
    GENERIC_FORMAT,
    GradebookFormat,
    GradeColumn,
    detect_gradebook_format,
)
from seedgrade.bulk.import_errors import ImportIssue, InvalidFileError
from seedgrade.bulk.importers.sources import FileInput, get_single_source
from seedgrade.bulk.importers.students.identity_columns import (
    IdentityColumns,
    is_identity_heading,
)
from seedgrade.bulk.importers.students.student_matching import (
    StudentIdentity,
    StudentMatcher,
)
from seedgrade.bulk.importers.students.student_rows import StudentRowFilter
from seedgrade.bulk.importers.tables.cells import uses_decimal_comma
from seedgrade.bulk.importers.tables.reader import InputTable, read_tables
from seedgrade.bulk.importers.tables.workbooks import is_workbook
from seedgrade.formatting import (
    format_count,
    format_list,
    format_part_list,
    format_points,
    quote_value,
)


@dataclass(frozen=True)
class GradebookEntry:
    """One student's score to write into a gradebook.

    Attributes:
        pending_parts: The parts that count as 0 in `score` only until staff mark or settle them.
    """

    student: StudentIdentity
    score: float
    max_score: float
    pending_parts: Sequence[str] = ()


@dataclass
class GradebookFile:
    """A filled gradebook.

    Attributes:
        filled: The number of grades written.
        withheld: The number of grades that were not written because they have pending parts.
        unmatched: Students who have a grade but no row.
        ungraded: Students who have a row but no grade.
        problems: The reason for each grade that was not written.
    """

    file_name: str
    data: bytes
    lms: str
    column: str
    filled: int
    withheld: int
    unmatched: list[StudentIdentity]
    ungraded: list[StudentIdentity]
    problems: list[ImportIssue]
    notes: list[str]


class MissingMaximumError(InvalidFileError):
    """The export does not state the column's maximum, and `out_of` was not given."""

    cli_hint = "Use --out-of."


def fill_gradebook(
    export: FileInput,
    entries: Iterable[GradebookEntry],
    *,
    assignment_names: Sequence[str] = (),
    column: str | None = None,
    out_of: float | None = None,
    include_pending: bool = False,
) -> GradebookFile:
    """Write `entries` into one grade column of an LMS's gradebook export.

    Args:
        export: The gradebook as the LMS exported it.
        entries: The scores to write.
        assignment_names: The assignment's id and title, which select the column by default.
        column: The name or full heading of the column to fill.
        out_of: The column's maximum, which is required if the export does not state it.
        include_pending: Whether to write the scores that have `pending_parts`. Otherwise those
            students' cells are left unchanged, and reported as problems.

    Raises:
        GradeColumnError: If no column matches, or more than one does.
        InvalidFileError: If `export` is not a gradebook, or the scores cannot be scaled.
    """
    source = get_single_source(export)
    data = source.read()
    issues: list[ImportIssue] = []
    table = next(read_tables(source.name, data, is_identity_heading, issues), None)
    identity = IdentityColumns(table.header, sample=table.sample_cells) if table else None
    if table is None or identity is None or not identity.field_indices:
        raise InvalidFileError(
            source.name, "This is not a gradebook: no column names the students."
        )
    gradebook_format = detect_gradebook_format(table, identity)
    grade_column = gradebook_format.fixed_column or select_grade_column(
        table, gradebook_format.grade_columns, column, assignment_names
    )
    entries = list(entries)
    out_of = _resolve_max_points(table.name, gradebook_format, grade_column, entries, out_of)
    rows = _read_rows(table, identity)
    students = list(dict.fromkeys(student for _, student in rows if student))
    matched, unmatched = _match_entries(entries, StudentMatcher(students), table.name, issues)

    has_decimal_comma = _uses_decimal_comma(table, gradebook_format)
    output_rows = []
    filled_count = replaced_count = withheld_count = 0
    for cells, student in rows:
        entry = matched.get(student) if student else None
        reason = _get_protection_reason(gradebook_format, cells, grade_column)
        if entry and entry.pending_parts and not (include_pending or reason):
            part_names = format_part_list(list(entry.pending_parts))
            reason = f"has an ambiguous or unmarked answer to {part_names}"
            withheld_count += 1
        if entry and reason:
            issues.append(ImportIssue(table.name, f"{student} {reason}, so no grade was written."))
        if entry and not reason:
            text = _format_grade(entry.score * out_of / entry.max_score)
            if _is_different_grade(cells[grade_column.index], text):
                replaced_count += 1
            text = text.replace(".", ",") if has_decimal_comma else text
            cells[grade_column.index] = text + grade_column.suffix
            output_rows.append(cells)
            filled_count += 1
        elif gradebook_format.lms == GENERIC_FORMAT:
            output_rows.append(cells)

    output_indices = sorted(gradebook_format.retained_indices | {grade_column.index})
    path = PurePosixPath(source.path.name)
    return GradebookFile(
        file_name=f"{path.stem}-filled{'.csv' if is_workbook(data) else path.suffix or '.csv'}",
        data=_encode_gradebook(table, identity, output_rows, output_indices),
        lms=gradebook_format.lms,
        column=grade_column.name,
        filled=filled_count,
        withheld=withheld_count,
        unmatched=unmatched,
        ungraded=[student for student in students if student not in matched],
        problems=issues,
        notes=_build_notes(gradebook_format, entries, out_of, replaced_count),
    )


def describe_unmarked_parts(part_ids: Iterable[str]) -> list[str]:
    """Return a note that names the parts that no score includes, or no note if there are none."""
    distinct_ids = sorted(set(part_ids))
    if not distinct_ids:
        return []
    return [f"No score includes marks for {format_part_list(distinct_ids)}. Add them in the LMS."]


def validate_gradebook_path(path: Path, gradebook_file: GradebookFile) -> None:
    """Raise InvalidFileError unless the extension of `path` suits the delimited text written."""
    own_suffix = PurePosixPath(gradebook_file.file_name).suffix.lower()
    if path.suffix.lower() not in (own_suffix, "", ".csv", ".tsv", ".txt"):
        raise InvalidFileError(
            str(path), f"An LMS imports its gradebook as text. End the name with {own_suffix}."
        )


def _resolve_max_points(
    location: str,
    gradebook_format: GradebookFormat,
    column: GradeColumn,
    entries: list[GradebookEntry],
    out_of: float | None,
) -> float:
    """Return the column's maximum, from the export or else from `out_of`. It is never assumed."""
    if not all(entry.max_score for entry in entries):
        raise InvalidFileError(
            location, "No part that was graded has points, so there is no grade."
        )
    name = quote_value(column.name)
    if out_of and column.max_points and out_of != column.max_points:
        raise InvalidFileError(
            location,
            f"The export says that {name} is out of {_format_grade(column.max_points)}, not "
            f"{_format_grade(out_of)}. Give no maximum, or change it in the LMS and export again.",
        )
    max_points = column.max_points or out_of
    if entries and not max_points:
        subject = "This sheet" if gradebook_format.lms == GENERIC_FORMAT else gradebook_format.lms
        raise MissingMaximumError(
            location,
            f"{subject} doesn't say what {name} is out of, so give its maximum. "
            f"{_format_grade(entries[0].max_score)} keeps the points as they are.",
        )
    return max_points or 0


def _read_rows(
    table: InputTable, identity: IdentityColumns
) -> list[tuple[list[str], StudentIdentity | None]]:
    """Pair each row with its student, or with None if it is not a student's row."""
    row_filter = StudentRowFilter(table.header, table.sample_cells, identity)
    rows = []
    for _, cells in table.rows:
        student = None if row_filter.is_lms_setting(cells) else identity.read_student(cells)
        if student and row_filter.get_exclusion_reason(student, cells):
            student = None
        rows.append((cells, student))
    return rows


def _is_different_grade(cell: str, new_grade: str) -> bool:
    """Return whether `cell` already holds a number other than `new_grade`."""
    number = re.fullmatch(r"\s*(\d+(?:[.,]\d+)?)\s*%?", cell)
    return number is not None and float(number[1].replace(",", ".")) != float(new_grade)


def _format_grade(score: float) -> str:
    """Format a score without a thousands separator, which an LMS could read as a decimal comma."""
    return format_points(score).replace(",", "")


def _encode_gradebook(
    table: InputTable, identity: IdentityColumns, rows: list[list[str]], indices: list[int]
) -> bytes:
    """Encode the columns at `indices` in the export's dialect, escaping formulas in names."""
    name_indices = {
        identity.field_indices.get(field) for field in ("name", "first", "last", "student")
    }
    header = [table.header[index] for index in indices]
    body = [
        [escape_formula(row[index]) if index in name_indices else row[index] for index in indices]
        for row in rows
    ]
    return table.dialect.encode_rows([header, *body])


def _match_entries(
    entries: list[GradebookEntry], matcher: StudentMatcher, location: str, issues: list[ImportIssue]
) -> tuple[dict[StudentIdentity, GradebookEntry], list[StudentIdentity]]:
    """Return the entry for each gradebook student, and the students with no unique match."""
    entries_by_student = defaultdict(list)
    unmatched = []
    for entry in entries:
        match = matcher.match_student(entry.student)
        if match.student:
            entries_by_student[match.student].append(entry)
        else:
            unmatched.append(entry.student)
            issues.append(ImportIssue(location, f"No grade was written: {match.reason}"))
    for student, candidates in entries_by_student.items():
        if len(candidates) > 1:
            unmatched += [entry.student for entry in candidates]
            names = format_list(str(entry.student) for entry in candidates)
            issues.append(
                ImportIssue(location, f"No grade was written: {names} each match {student}.")
            )
    return {
        student: candidates[0]
        for student, candidates in entries_by_student.items()
        if len(candidates) == 1
    }, unmatched


def _get_protection_reason(
    gradebook_format: GradebookFormat, cells: list[str], grade_column: GradeColumn
) -> str | None:
    current_grade = cells[grade_column.index].strip().lower()
    if current_grade in ("ex", "excused", "exempt"):
        return "is excused"
    if current_grade == "n/a" and gradebook_format.lms == "Canvas":
        return "is not assigned this in Canvas, which would discard the grade"
    if gradebook_format.is_locked(cells):
        return "has a locked grade"
    return None


def _uses_decimal_comma(table: InputTable, gradebook_format: GradebookFormat) -> bool:
    cells = [cell for _, row in table.sample for cell in row]
    if any(re.fullmatch(r"\d+\.\d+", cell) for cell in cells):
        return False
    return uses_decimal_comma(
        table.dialect.delimiter if gradebook_format.lms == "Canvas" else ",", cells
    )


def _build_notes(
    gradebook_format: GradebookFormat,
    entries: list[GradebookEntry],
    out_of: float,
    replaced_count: int,
) -> list[str]:
    notes = []
    maxima = " or ".join(sorted({format_points(entry.max_score) for entry in entries}))
    if replaced_count:
        replaced = format_count(replaced_count, "different grade")
        notes.append(f"Importing this replaces {replaced} already in the column.")
    if entries and maxima != format_points(out_of):
        notes.append(f"Scores out of {maxima} were scaled to the column's {format_points(out_of)}.")
    if gradebook_format.lms == "Moodle":
        notes.append("Moodle keeps imported grades as overrides, which hide later LTI scores.")
    return notes
