"""Reading of CSV, TSV and workbook files as a header and rows of text."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from seedgrade.bulk.import_errors import FileTooLargeError, ImportIssue, InvalidFileError
from seedgrade.bulk.importers.sources import DecodedText, decode_text
from seedgrade.bulk.importers.students.identity_columns import is_identity_heading
from seedgrade.bulk.importers.tables.workbooks import MAX_CELLS, is_workbook, read_sheets
from seedgrade.formatting import quote_value

MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_HEADER_SEARCH_ROWS = 30
SAMPLE_ROWS = 500

NumberedRow = tuple[int, list[str]]
"""The row's number as a spreadsheet shows it, and its cells."""

HeadingPredicate = Callable[[str], bool]

_ID_PATTERN = re.compile(r"(?=.*[\d@])(?!\d+\.\d+$)[\w.@-]{1,64}")
_DELIMITERS = ",;\t|"
_CASE_CONVERSIONS = (str, str.lower, str.upper, str.title)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class CsvDialect:
    """The format of a delimited file, kept so that output can be written in the same format."""

    delimiter: str = ","
    encoding: str = "utf_8"
    newline: str = "\r\n"
    quote_all: bool = False

    def encode_rows(self, rows: list[list[str]]) -> bytes:
        """Return `rows` as the content of a file in this dialect."""
        text = io.StringIO()
        csv.writer(
            text,
            delimiter=self.delimiter,
            lineterminator=self.newline,
            quoting=csv.QUOTE_ALL if self.quote_all else csv.QUOTE_MINIMAL,
        ).writerows(rows)
        return text.getvalue().encode(self.encoding)


@dataclass
class InputTable:
    """A table of text cells.

    `rows` is a single-use iterator whose rows are as wide as `header`. `sample` holds its first
    rows.
    """

    name: str
    header: list[str]
    sample: list[NumberedRow]
    rows: Iterator[NumberedRow]
    dialect: CsvDialect

    @property
    def sample_cells(self) -> list[list[str]]:
        """The rows of `sample`, without their numbers."""
        return [cells for _, cells in self.sample]

    def locate_row(self, row: int) -> str:
        """Describe the row with the number `row`, for messages."""
        return f"{self.name}, row {row}"

    def skip_row(self) -> None:
        """Discard the first row from both `sample` and `rows`."""
        del self.sample[0]
        next(self.rows)


def read_tables(
    name: str, data: bytes, is_heading: HeadingPredicate, issues: list[ImportIssue]
) -> Iterator[InputTable]:
    """Yield the table of a delimited file, or of each visible sheet of a workbook.

    The header is the leading row with the most cells that satisfy `is_heading`. Recoverable issues
    are appended to `issues` as the rows are consumed.

    Raises:
        InvalidFileError: If the file is unreadable or exceeds a limit.
    """
    if not is_workbook(data):
        yield from read_delimited_text(name, decode_text(name, data), is_heading, issues)
        return
    for sheet, rows in read_sheets(name, data, issues):
        yield from _build_table(sheet, enumerate(rows, 1), CsvDialect(), is_heading, issues)


def check_line_count(name: str, text: str) -> None:
    """Raise `FileTooLargeError` if `text` has more than `MAX_ROWS` lines."""
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise create_row_limit_error(name)


def create_row_limit_error(name: str) -> FileTooLargeError:
    """Build the error for a file that has more than `MAX_ROWS` rows."""
    return FileTooLargeError(name, f"The limit is {MAX_ROWS:,} rows.")


def check_value_count(name: str, text: str, separators: str) -> None:
    """Raise `FileTooLargeError` if `text` has more than `MAX_CELLS` of the `separators`.

    This runs before parsing, because a parsed value takes many times the memory of its text.
    """
    if sum(map(text.count, separators)) > MAX_CELLS:
        raise FileTooLargeError(name, f"The limit is {MAX_CELLS:,} values.")


def read_delimited_text(
    name: str, text: DecodedText, is_heading: HeadingPredicate, issues: list[ImportIssue]
) -> Iterator[InputTable]:
    """Detect the dialect of `text` and yield its table, unless it is empty; see `read_tables`."""
    check_line_count(name, text.content)
    lines = _LINE.findall(text.content)

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        leading_rows = list(
            islice(_iter_records(name, lines, delimiter, []), MAX_HEADER_SEARCH_ROWS)
        )
        scores = [
            (_count_known_headings(cells, is_heading), len(cells)) for _, cells in leading_rows
        ]
        return max(scores, default=(0, 0))

    first_line = lines[0] if lines else ""
    stripped_line = first_line.rstrip("\r\n")
    # R's write.table puts spaces between quoted headings, and a backslash before a quote in text.
    is_space_delimited = '" "' in stripped_line or (
        not is_heading(stripped_line) and _are_spaced_headings(stripped_line, is_heading)
    )
    delimiters = _DELIMITERS + (" " if is_space_delimited else "")
    check_value_count(name, text.content, delimiters)
    delimiter = max(delimiters, key=score_delimiter)
    if '\\"' in text.content and not _is_well_formed(lines, delimiter):
        requoted_lines = [line.replace('\\"', '""') for line in lines]
        lines = requoted_lines if _is_well_formed(requoted_lines, delimiter) else lines
    quote_all = all(cell.startswith('"') for cell in stripped_line.split(delimiter))
    quote_all |= delimiter == " "
    dialect = CsvDialect(
        delimiter, text.encoding, first_line[len(stripped_line) :] or "\r\n", quote_all
    )
    return _build_table(
        name, _iter_records(name, lines, delimiter, issues), dialect, is_heading, issues
    )


def _are_spaced_headings(line: str, is_heading: HeadingPredicate) -> bool:
    if any(delimiter in line for delimiter in _DELIMITERS):
        return False
    words = line.split(" ", MAX_COLUMNS)
    return len(words) > 1 and all(map(is_heading, filter(None, words)))


def _is_well_formed(lines: list[str], delimiter: str) -> bool:
    try:
        deque(csv.reader(lines, delimiter=delimiter, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True


def _iter_records(
    name: str, lines: list[str], delimiter: str, issues: list[ImportIssue]
) -> Iterator[NumberedRow]:
    """Parse delimited lines, resuming after an error so that a stray quote loses only its line."""
    row_number = next_line_index = 0
    while next_line_index < len(lines):
        start = next_line_index
        remainder = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(remainder, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                row_number += 1
                first_line_index, next_line_index = next_line_index, start + reader.line_num
                for line in lines[first_line_index + 1 : next_line_index]:
                    if _looks_like_a_row(line, delimiter):
                        cause = f"A quoted cell runs on into {quote_value(line.strip())}."
                        advice = "If that is another student's row, remove the stray quotes."
                        issues.append(ImportIssue(f"{name}, row {row_number}", f"{cause} {advice}"))
                yield row_number, cells
            return
        except csv.Error:
            line = lines[next_line_index]
            row_number += 1
            next_line_index += 1
        if len(line) > csv.field_size_limit():
            reason = f"A cell has more than {csv.field_size_limit():,} characters"
        elif line.count('"') % 2:
            reason = "A quotation mark is never closed"
        else:
            yield row_number, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            continue
        issues.append(
            ImportIssue(f"{name}, row {row_number}", f"{reason}, so the row was not read.")
        )


def _looks_like_a_row(line: str, delimiter: str) -> bool:
    """Return whether a line inside a quoted cell resembles another student's row.

    Two stray quotes merge the rows between them into one cell, which is still valid CSV.
    """
    first_cell, separator, remainder = line.partition(delimiter)
    return bool(separator and _ID_PATTERN.fullmatch(first_cell) and not remainder.startswith(" "))


def _count_known_headings(cells: list[str], is_heading: HeadingPredicate) -> int:
    texts = {cell.strip() for cell in cells[:MAX_COLUMNS]}
    return sum(1 for text in texts if text and is_heading(text))


def _count_nonempty(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell)


def _build_table(
    name: str,
    rows: Iterator[NumberedRow],
    dialect: CsvDialect,
    is_heading: HeadingPredicate,
    issues: list[ImportIssue],
) -> Iterator[InputTable]:
    nonempty_rows = (row for row in rows if any(map(str.strip, row[1])))
    leading_rows = list(islice(nonempty_rows, SAMPLE_ROWS))
    if not leading_rows:
        return
    header_index = max(
        range(min(len(leading_rows), MAX_HEADER_SEARCH_ROWS)),
        key=lambda index: _count_known_headings(leading_rows[index][1], is_heading),
    )
    header, sample_rows = leading_rows[header_index][1], leading_rows[header_index + 1 :]
    if len(header) > MAX_COLUMNS:
        raise FileTooLargeError(name, f"The limit is {MAX_COLUMNS:,} columns.")
    for row_number, cells in leading_rows[:header_index]:
        if _count_nonempty(cells) > max(2, len(header) / 2):
            message = "This row is above the header, so it was not read."
            issues.append(ImportIssue(f"{name}, row {row_number}", message))
    if _has_unheaded_row_names(header, sample_rows, dialect):
        header = ["", *header]
    sample = list(_align_rows(name, header, iter(sample_rows), is_heading, []))
    body = _align_rows(name, header, chain(sample_rows, nonempty_rows), is_heading, issues)
    yield InputTable(name, header, sample, body, dialect)


def _has_unheaded_row_names(
    header: list[str], rows: list[NumberedRow], dialect: CsvDialect
) -> bool:
    """Detect the output of R's write.table, whose row names have no heading.

    Unquoted decimal commas also make every row too long, so a comma-delimited file must have quoted
    headings and sequential row numbers.
    """
    if not any(cells[-1] for _, cells in rows):
        return False
    if any(len(cells) != len(header) + 1 for _, cells in rows):
        return False
    is_numbered = all(cells[0] == str(index) for index, (_, cells) in enumerate(rows, 1))
    if dialect.delimiter == ",":
        return dialect.quote_all and is_numbered
    return dialect.quote_all or is_numbered


def _align_rows(
    name: str,
    header: list[str],
    rows: Iterator[NumberedRow],
    is_heading: HeadingPredicate,
    issues: list[ImportIssue],
) -> Iterator[NumberedRow]:
    """Pad or reorder rows to match `header`. Repeated headers and overlong rows are skipped."""
    width, column_order = len(header), []
    identity_headings = {
        case(heading)
        for heading in header
        if is_identity_heading(heading)
        for case in _CASE_CONVERSIONS
    }
    heading_count = max(index for index, heading in enumerate(header, 1) if heading.strip())
    for count, (row_number, cells) in enumerate(rows):
        if row_number > MAX_ROWS:
            raise create_row_limit_error(name)
        # A repeated header, from concatenated files. The first row may be a second header row.
        if cells == header or (
            count and not identity_headings.isdisjoint(cells) and _is_header_row(cells, is_heading)
        ):
            column_order = _get_column_order(f"{name}, row {row_number}", header, cells)
            continue
        if len(cells) != width:
            location = f"{name}, row {row_number}"
            size_message = f"This row has {len(cells)} cells and the header has {heading_count}"
            if any(map(str.strip, cells[width:])):
                advice = "so it was not read. Look for a separator inside a cell."
                issues.append(ImportIssue(location, f"{size_message}, {advice}"))
                continue
            if len(cells) < heading_count:
                issues.append(
                    ImportIssue(location, f"{size_message}. The last ones were treated as empty.")
                )
            cells = (cells + [""] * width)[:width]
        yield row_number, [cells[index] for index in column_order] if column_order else cells


def _is_header_row(cells: list[str], is_heading: HeadingPredicate) -> bool:
    return _count_known_headings(cells, is_heading) > max(1, _count_nonempty(cells) / 2)


def _get_column_order(location: str, header: list[str], repeated_header: list[str]) -> list[int]:
    """Return the index of each column of `header` in `repeated_header`, or [] if unchanged."""
    first, second = ([cell.strip().casefold() for cell in row] for row in (header, repeated_header))
    if first == second:
        return []
    if sorted(first) != sorted(second) or len(set(first)) < len(first):
        cause = "Another table starts here, with different columns."
        raise InvalidFileError(location, f"{cause} Give it a file or a sheet of its own.")
    return [second.index(heading) for heading in first]
