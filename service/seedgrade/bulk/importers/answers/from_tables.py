"""Extraction of answers from a table: wide (one student per row) or long (one value per row)."""

from collections.abc import Sequence
from typing import Any

from seedgrade.bulk.import_errors import ColumnMappingIssue, InvalidFileError
from seedgrade.bulk.importers.answers.column_layout import AmbiguousColumnsError, ColumnLayout
from seedgrade.bulk.importers.answers.column_matching import ColumnMatcher, ColumnTarget
from seedgrade.bulk.importers.answers.long_tables import read_long_table
from seedgrade.bulk.importers.answers.row_reader import RowReader, describe_missing_value
from seedgrade.bulk.importers.import_state import (
    FileOwner,
    ImportState,
    set_answer,
)
from seedgrade.bulk.importers.students.identity_columns import (
    IdentityColumns,
    is_identity_heading,
    is_row_number,
)
from seedgrade.bulk.importers.students.student_matching import normalize_text
from seedgrade.bulk.importers.tables import cells as cell_text
from seedgrade.bulk.importers.tables.reader import InputTable
from seedgrade.bulk.submissions import ImportedSubmission, serialize_answers
from seedgrade.formatting import format_list, quote_value
from seedgrade.grading.parsing.submission_json import InvalidSubmissionError, decode_submission


def read_answer_table(table: InputTable, owner: FileOwner | None, state: ImportState) -> None:
    """Add the submissions in `table` to `state`. `owner` identifies a single student's table.

    Raises:
        InvalidFileError: If no column holds answers or identifies the students.
        AmbiguousColumnsError: If the columns need an explicit mapping.
    """
    _join_second_header(table, state.column_matcher)
    layout = ColumnLayout(table.name, table.header, state.column_matcher, sample=table.sample_cells)
    if not layout.has_answers:
        raise InvalidFileError.from_issue(
            layout.explain_missing_answers(table.name, state.column_matcher)
        )
    if _row_names_are_ids(table, layout):
        layout.identity = IdentityColumns([], {**layout.identity.field_indices, "id": 0})
    if layout.identity.field_indices:
        owner = owner if owner and owner.is_authoritative else None
    elif not owner or (len(table.sample) > 1 and not layout.is_long):
        cause = "No column says whose answers these are."
        keys = layout.get_mapping_keys(layout.unmatched or [0])
        advice = f'Call one "student", or name it, as in --map "{next(iter(keys))}=student".'
        raise InvalidFileError.from_issue(
            ColumnMappingIssue(table.name, f"{cause} {advice}", cause, keys)
        )
    reader = RowReader(table, layout, owner, state)
    if layout.is_long:
        read_long_table(reader)
    else:
        _check_labels(table.name, layout, state)
        _read_wide_table(reader)
    for index in sorted(reader.nonempty_unmatched_indices):
        location = f"{table.name}, {layout.describe_column(index)}"
        cause = "This column matches no part, so it was not graded."
        state.issues.append(
            state.column_matcher.create_mapping_issue(
                location, cause, layout.get_mapping_keys([index])
            )
        )


def _row_names_are_ids(table: InputTable, layout: ColumnLayout) -> bool:
    """Return whether R row names or a pandas index hold student ids instead of row numbers."""
    names = [cells[0].strip() for _, cells in table.sample]
    if layout.header[0] or not names or not names[0] or 0 in layout.targets:
        return False
    if not layout.identity.field_indices:
        return names[0] not in ("0", "1")
    has_only_names = layout.identity.field_indices.keys() <= {"name", "first", "last"}
    return has_only_names and all(names) and not any(map(is_row_number, names))


def _read_wide_table(reader: RowReader) -> None:
    layout, state, name = reader.layout, reader.state, reader.table.name
    columns = [
        (index, target, reader.create_converter(target)) for index, target in layout.targets.items()
    ]
    answer_locations = layout.get_answer_locations()
    state.parts.update(answer_locations)
    json_index = layout.roles.get("answers")
    for row_number, cells, student, timestamp in reader:
        answers: dict[str, Any] = {}
        if json_index is not None and cells[json_index].strip() not in cell_text.MISSING_VALUES:
            try:
                answers = decode_submission(cells[json_index], allow_bare=True)
            except InvalidSubmissionError as error:
                state.report_issue(
                    f"{reader.table.locate_row(row_number)}, {layout.describe_column(json_index)}",
                    str(error),
                )
            state.register_parts(answers)
            answers = {key: value for key, value in answers.items() if key not in answer_locations}
        missing_value_indices = []
        for index, target, convert in columns:
            text = cells[index].strip()
            if text not in cell_text.MISSING_VALUES:
                set_answer(answers, target, convert(text) if convert else text)
            elif text:
                missing_value_indices.append(index)
        for index in missing_value_indices:
            if layout.targets[index].part in answers:  # The rest of the part has values.
                location = f"{reader.table.locate_row(row_number)}, {layout.describe_column(index)}"
                state.report_issue(location, describe_missing_value(student, cells[index]))
        position, attempt = f"row {row_number}", reader.read_attempt(cells)
        state.add_submission(
            ImportedSubmission(
                student,
                name,
                position,
                serialize_answers(answers),
                answer_locations,
                timestamp,
                attempt,
            )
        )


def _check_labels(name: str, layout: ColumnLayout, state: ImportState) -> None:
    """Report labels that have no column, and raise if an unmatched column may hold one.

    Otherwise a count in an unmatched column would be read as zero and graded as incorrect.
    """
    matcher = state.column_matcher
    for part, locations in layout.get_answer_locations().items():
        missing_labels = [
            label for label in matcher.parts[part].kind.labels if label not in locations
        ]
        if None in locations or not missing_labels:
            continue
        message = f"Part {part} has no column for {format_list(missing_labels)}."
        for index in layout.unmatched:
            heading = layout.header[index]
            if (split := matcher.split_part_prefix(heading)) and split[0] == part:
                cause = f"{message} Is it {quote_value(heading)}?"
                suggestion = ColumnTarget(part, missing_labels[0])
                keys = layout.get_mapping_keys([index])
                raise AmbiguousColumnsError.from_issue(
                    matcher.create_mapping_issue(name, cause, keys, suggestion)
                )
        state.report_issue(name, message)


def _join_second_header(table: InputTable, matcher: ColumnMatcher) -> None:
    """Merge a two-row header: parts (merged or repeated) above their labels."""
    if not table.sample:
        return
    joined_header, part_heading, label_count = [], "", 0
    for upper_cell, lower_cell in zip(table.header, table.sample[0][1], strict=True):
        part_heading = upper_cell.strip() or part_heading
        part = matcher.resolve_part_id(part_heading) if part_heading else None
        labels: Sequence[str] = matcher.parts[part].kind.labels if part else ()
        if normalize_text(lower_cell) in map(normalize_text, labels):
            joined_header.append(f"{part}_{lower_cell.strip()}")
            label_count += 1
        else:
            joined_header.append(upper_cell or lower_cell)
    if label_count < 2:
        return
    table.header = joined_header
    table.skip_row()
    # pandas puts the name of its index on a row of its own.
    if table.sample and not joined_header[0]:
        name, *rest = table.sample[0][1]
        if is_identity_heading(name) and not any(rest):
            joined_header[0] = name
            table.skip_row()
