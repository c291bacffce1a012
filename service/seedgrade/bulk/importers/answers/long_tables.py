"""Extraction of answers from a long table, which has one value per row."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from seedgrade.bulk.importers.answers.column_matching import ColumnMatcher, ColumnTarget
from seedgrade.bulk.importers.answers.row_reader import RowReader, describe_missing_value
from seedgrade.bulk.importers.import_state import (
    ImportState,
    set_answer,
)
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.bulk.importers.tables import cells as cell_text
from seedgrade.bulk.importers.tables.reader import InputTable
from seedgrade.bulk.importers.timestamps import RawTimestamp
from seedgrade.bulk.submissions import ImportedSubmission, resolve_precedence, serialize_answers
from seedgrade.formatting import quote_value
from seedgrade.grading.parsing.labels import match_label


class _RowValue(NamedTuple):
    value: object
    row_number: int
    timestamp: RawTimestamp | None
    attempt: int


class _MissingValue(NamedTuple):
    """A cell that holds a missing-value marker, such as NA."""

    part_id: str
    row_number: int
    text: str


@dataclass
class _StudentRows:
    """One student's rows of a long table."""

    student: StudentIdentity
    first_row_number: int
    timestamp: RawTimestamp | None = None
    values: dict[ColumnTarget, _RowValue] = field(default_factory=dict)
    missing_values: list[_MissingValue] = field(default_factory=list)

    def set_value(self, target: ColumnTarget, row_value: _RowValue) -> None:
        """Store the value, and keep the latest timestamp of the student's rows."""
        self.values[target] = row_value
        timestamp = row_value.timestamp
        if timestamp and timestamp != self.timestamp:
            is_later, _ = resolve_precedence(timestamp, self.timestamp)
            if is_later:
                self.timestamp = timestamp


def read_long_table(reader: RowReader) -> None:
    """Group the table's rows by student, and add one submission for each to `reader.state`."""
    state = reader.state
    rows_by_student: dict[str, _StudentRows] = {}
    has_matched_row = False
    for row_number, cells, student, timestamp in reader:
        student_rows = rows_by_student.setdefault(
            student.id.casefold(), _StudentRows(student, row_number)
        )
        target = _read_row_target(reader, cells, row_number)
        if target is None:
            continue
        state.parts.add(target.part)
        has_matched_row = True
        text = cells[reader.layout.roles["value"]].strip()
        if text in cell_text.MISSING_VALUES:
            if text:
                student_rows.missing_values.append(_MissingValue(target.part, row_number, text))
            continue
        convert = reader.create_converter(target)
        value = convert(text) if convert else text
        row_value = _RowValue(value, row_number, timestamp, reader.read_attempt(cells))
        if previous := student_rows.values.get(target):
            row_value = _resolve_duplicate(reader, student, target, previous, row_value)
        if row_value is not previous:
            student_rows.set_value(target, row_value)
    if not has_matched_row:
        return  # Otherwise every student would be graded on an empty submission.
    for student_rows in rows_by_student.values():
        state.add_submission(_build_submission(student_rows, reader.table, state))


def _read_row_target(reader: RowReader, cells: list[str], row_number: int) -> ColumnTarget | None:
    """Return the answer that a row holds, or report an issue and return None."""
    roles, matcher = reader.layout.roles, reader.state.column_matcher
    part = cells[roles["part"]].strip()
    label = cells[roles["label"]].strip() if "label" in roles else ""
    if target := _match_row_target(
        matcher, part, "" if label in cell_text.MISSING_VALUES else label
    ):
        return target
    location = reader.table.locate_row(row_number)
    if name := f"{part} {label}".strip():
        cause = f"{quote_value(name)} matches no part."
        reader.state.issues.append(matcher.create_mapping_issue(location, cause, {name: name}))
    else:
        reader.state.report_issue(location, "This row names no part, so it was not graded.")
    return None


def _match_row_target(matcher: ColumnMatcher, part: str, label: str) -> ColumnTarget | None:
    name = f"{part} {label}".strip()
    mapped = matcher.apply_mapping([part, name], positional=False)
    if isinstance(exact := mapped.get(1), ColumnTarget):
        return exact
    target = mapped.get(0) or matcher.match_target(part)
    if not isinstance(target, ColumnTarget):
        return None
    labels = matcher.parts[target.part].kind.labels
    if label and labels and not target.label:
        # An unknown label is passed to the grader, which reports the expected labels.
        return ColumnTarget(target.part, match_label(label, labels) or label)
    return target


def _resolve_duplicate(
    reader: RowReader,
    student: StudentIdentity,
    target: ColumnTarget,
    previous: _RowValue,
    current: _RowValue,
) -> _RowValue:
    """Return the value that counts, and report the superseded row."""
    is_later, reason = resolve_precedence(
        current.timestamp, previous.timestamp, (current.attempt, previous.attempt)
    )
    kept, superseded = (current, previous) if is_later else (previous, current)
    reader.state.report_issue(
        reader.table.locate_row(superseded.row_number),
        f"{student} gives {target} twice. Row {kept.row_number} counts: {reason}.",
    )
    return kept


def _build_submission(
    rows: _StudentRows, table: InputTable, state: ImportState
) -> ImportedSubmission:
    answers: dict[str, Any] = {}
    locations: dict[str, dict[str | None, str]] = {}
    labelled_parts = {target.part for target in rows.values if target.label}
    for target, row_value in rows.values.items():
        if target.label is None and target.part in labelled_parts:
            message = f"Part {target.part}'s other rows have labels and this has none."
            state.report_issue(
                table.locate_row(row_value.row_number), f"{message} It was not graded."
            )
            continue
        set_answer(answers, target, row_value.value)
        locations.setdefault(target.part, {})[target.label] = f"row {row_value.row_number}"
    for part_id, row_number, text in rows.missing_values:
        if part_id in answers:
            state.report_issue(
                table.locate_row(row_number), describe_missing_value(rows.student, text)
            )
    position = f"from row {rows.first_row_number}"
    return ImportedSubmission(
        rows.student, table.name, position, serialize_answers(answers), locations, rows.timestamp
    )
