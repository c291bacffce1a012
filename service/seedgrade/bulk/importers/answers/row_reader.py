"""Row iteration and cell conversion shared by wide and long tables."""

from collections.abc import Callable, Iterator

from reference.answer_types import Choice, Counts
from seedgrade.bulk.importers.answers.column_layout import ColumnLayout
from seedgrade.bulk.importers.answers.column_matching import ColumnTarget
from seedgrade.bulk.importers.import_state import (
    FileOwner,
    ImportState,
    resolve_student,
)
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.bulk.importers.students.student_rows import StudentRowFilter
from seedgrade.bulk.importers.tables import cells as cell_text
from seedgrade.bulk.importers.tables.reader import InputTable
from seedgrade.bulk.importers.timestamps import DateOrderDetector, RawTimestamp
from seedgrade.formatting import quote_value


class RowReader:
    """Iterates over a table's rows as (row number, cells, student, timestamp).

    Rows that identify no student, summary rows and footnotes are reported and skipped.
    `nonempty_unmatched_indices` collects the unmatched columns that contain a value.
    """

    def __init__(
        self, table: InputTable, layout: ColumnLayout, owner: FileOwner | None, state: ImportState
    ):
        self.table, self.layout, self.owner, self.state = table, layout, owner, state
        self.nonempty_unmatched_indices: set[int] = set()
        first_student = layout.identity.read_student(table.sample[0][1]) if table.sample else None
        self._has_ids = first_student is not None and " " not in first_student.id
        value_indices = [layout.roles["value"]] if layout.is_long else list(layout.targets)
        self._has_decimal_comma = cell_text.uses_decimal_comma(
            table.dialect.delimiter,
            (cells[index] for _, cells in table.sample for index in value_indices),
        )

    def __iter__(self) -> Iterator[tuple[int, list[str], StudentIdentity, RawTimestamp | None]]:
        layout, date_order = self.layout, DateOrderDetector()
        time_index = layout.roles.get("timestamp")
        row_filter = StudentRowFilter(self.table.header, self.table.sample_cells, layout.identity)
        for row_number, cells in self.table.rows:
            if row_filter.is_lms_setting(cells):
                continue
            student = resolve_student(layout.identity.read_student(cells), self.owner)
            if student is None:
                column = layout.describe_column(min(layout.identity.field_indices.values()))
                location = f"{self.table.locate_row(row_number)}, {column}"
                self.state.report_issue(
                    location, "This row names no student, so it was not graded."
                )
            elif reason := (
                row_filter.get_exclusion_reason(student, cells)
                or self._get_skip_reason(student, cells)
            ):
                self.state.report_issue(
                    self.table.locate_row(row_number), f"{reason}, so it was not graded."
                )
            else:
                for index in layout.unmatched:
                    if cells[index].strip() not in cell_text.MISSING_VALUES:
                        self.nonempty_unmatched_indices.add(index)
                yield (
                    row_number,
                    cells,
                    student,
                    None
                    if time_index is None
                    else date_order.register_timestamp(cells[time_index]),
                )

    def read_attempt(self, cells: list[str]) -> int:
        """Return the row's attempt number, or 0 if it has none."""
        index = self.layout.roles.get("attempt")
        text = "" if index is None else cells[index].strip()
        return int(text[:9]) if text.isdecimal() else 0

    def _get_skip_reason(self, student: StudentIdentity, cells: list[str]) -> str | None:
        """Return why the row is not a finished submission: it is a footnote or an open attempt."""
        if " " in student.id and self._has_ids and len([cell for cell in cells if cell]) == 1:
            return f"{quote_value(student.id)} looks like a note or a total"
        if self.layout.is_moodle_quiz and cells[self.layout.roles["timestamp"]].strip() == "-":
            return f"This attempt by {student} was never submitted"
        return None

    def create_converter(self, target: ColumnTarget) -> Callable[[str], object] | None:
        """Return a function from cell text to a raw answer, or None if the text is used as is."""
        answer_type = self.state.column_matcher.parts[target.part].kind
        if answer_type.name == "prose":
            return None
        is_canvas_quiz = self.layout.is_canvas_quiz
        has_decimal_comma = self._has_decimal_comma and not (
            isinstance(answer_type, Choice) and "," in "".join(answer_type.options)
        )
        if target.label and not is_canvas_quiz:
            coerce = (
                cell_text.coerce_count
                if isinstance(answer_type, Counts)
                else cell_text.coerce_number
            )
            return (
                (lambda text: coerce(cell_text.replace_decimal_comma(text)))
                if has_decimal_comma
                else coerce
            )

        def convert(text: str) -> object:
            text = cell_text.strip_canvas_variables(text) if is_canvas_quiz else text
            return cell_text.coerce_json(
                cell_text.replace_decimal_comma(text) if has_decimal_comma else text
            )

        return convert


def describe_missing_value(student: StudentIdentity, text: str) -> str:
    """Build the message for a marker such as NA in an otherwise answered part."""
    return f"{student}: {quote_value(text)} was treated as empty."
