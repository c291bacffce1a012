"""Reading of Excel and OpenDocument worksheets as rows of text."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from seedgrade.bulk.import_errors import FileTooLargeError, ImportIssue, InvalidFileError
from seedgrade.bulk.importers.sources import MEGABYTE, ZIP_MAGIC, open_zip, read_zip_member
from seedgrade.formatting import quote_value

MAX_UNPACKED_BYTES = 250 * MEGABYTE
MAX_CELLS = 10_000_000

_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([\s/>][^<]*)")
_OPEN_DOCUMENT_ELEMENT_START = re.compile(rb"<table:(?:covered-)?table-(?=row[\s/>]|cell)")
_SHARED_STRING_START = re.compile(rb"<(?:\w+:)?si[\s/>]")
_SHARED_STRING_CELL = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*0*(\d{1,9})""")
_REPEATS = re.compile(rb"-repeated\s*=\s*[\"']\+?0*(\d+)")

_CellPosition = tuple[int, int]


def is_workbook(data: bytes) -> bool:
    """Return whether `data` begins with a zip or legacy Excel signature."""
    return data.startswith((*ZIP_MAGIC, _OLD_EXCEL_MAGIC))


def read_sheets(
    name: str, data: bytes, issues: list[ImportIssue]
) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """Yield the location and rows of each visible, non-empty sheet. Hidden sheets are reported.

    Raises:
        InvalidFileError: If the workbook is corrupt, encrypted or too large.
    """
    if data.startswith(ZIP_MAGIC):
        _check_size(name, data)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            for metadata in book.sheets_metadata:
                is_only_sheet = len(book.sheets_metadata) == 1
                location = name if is_only_sheet else f"{name}, sheet {quote_value(metadata.name)}"
                if metadata.visible != SheetVisibleEnum.Visible:
                    issues.append(
                        ImportIssue(location, "This sheet is hidden, so it was not read.")
                    )
                    continue
                try:
                    sheet = book.get_sheet_by_name(metadata.name, load_merged_cells=True)
                    merged_ranges = sheet.merged_cell_ranges
                except MergedCellsNotSupported:  # Raised for OpenDocument.
                    sheet, merged_ranges = (
                        book.get_sheet_by_name(metadata.name, load_merged_cells=False),
                        [],
                    )
                if sheet.start is not None:
                    yield location, _iter_rows(sheet, merged_ranges)
    except CalamineError:
        raise InvalidFileError(
            name, "This is not a workbook that can be read. It may be damaged, or have a password."
        ) from None


def _iter_rows(
    sheet: CalamineSheet, merged_ranges: list[tuple[_CellPosition, _CellPosition]]
) -> Iterator[list[str]]:
    """Yield rows, repeating a vertically merged cell in each, as for an id merged by pandas."""
    last_rows_by_origin: dict[int, dict[int, int]] = defaultdict(dict)
    # Calamine yields the leading empty rows, but omits the leading empty columns.
    _, left = sheet.start or (0, 0)
    for (top, column), (bottom, _) in merged_ranges:
        last_rows_by_origin[top][column - left] = bottom
    active_merges: dict[int, tuple[int, str]] = {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        cells = [_format_cell(cell) for cell in row]
        active_merges = {
            column: merge for column, merge in active_merges.items() if number <= merge[0]
        }
        for column, (_, text) in active_merges.items():
            cells[column] = cells[column] or text
        for column, bottom in last_rows_by_origin.get(number, {}).items():
            if 0 <= column < len(cells):
                active_merges[column] = bottom, cells[column]
        yield cells


def _check_size(name: str, data: bytes) -> None:
    """Check the limits before loading.

    Calamine allocates each sheet's bounding rectangle, and a copy of a shared string for each cell.
    """
    with open_zip(name, io.BytesIO(data)) as archive:
        if sum(info.file_size for info in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // MEGABYTE
            raise FileTooLargeError(name, f"The limit for a workbook is {limit} MB once unpacked.")
        cell_count = text_size = 0
        string_sizes: list[int] = []
        string_references: Counter[int] = Counter()
        for info in archive.infolist():
            xml = read_zip_member(name, archive, info)
            if info.filename == "content.xml":
                cell_count += _count_open_document_cells(xml)
                text_size += _measure_open_document_text(xml)
            elif info.filename.lower().endswith("sharedstrings.xml"):
                string_sizes = list(map(len, _SHARED_STRING_START.split(xml)[1:]))
            else:
                cell_count += _count_excel_cells(xml)
                string_references.update(map(int, _SHARED_STRING_CELL.findall(xml)))
            if cell_count > MAX_CELLS:
                raise FileTooLargeError(
                    name,
                    f"The limit for a workbook is {MAX_CELLS:,} cells. "
                    "Look for a stray cell far from the table.",
                )
    text_size += sum(size * string_references[index] for index, size in enumerate(string_sizes))
    if text_size > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES // MEGABYTE
        raise FileTooLargeError(
            name, f"The limit for the text in a workbook's cells is {limit} MB."
        )


def _measure_open_document_text(xml: bytes) -> int:
    """Return an upper bound on the bytes of cell text, expanding repeated rows and columns."""
    total, row_repeats = 0, 1
    for element in _OPEN_DOCUMENT_ELEMENT_START.split(xml)[1:]:
        repeats = _REPEATS.search(element.partition(b">")[0])
        repeat_count = int(repeats[1][:18]) if repeats else 1
        if element.startswith(b"row"):
            row_repeats = repeat_count
        elif b"<text:" in element or b"string-value" in element:
            total += len(element) * repeat_count * row_repeats
    return total


def _count_excel_cells(xml: bytes) -> int:
    height, columns = 0, set()
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    return height * max(map(_parse_column_number, columns), default=0)


def _count_open_document_cells(xml: bytes) -> int:
    """Count the cells in each sheet's bounding rectangle, expanding repeated rows and columns.

    Trailing empty rows and columns are excluded, because Calamine does not allocate them.
    """
    total = row = column = height = width = 0
    for tag in _OPEN_DOCUMENT_TAG.finditer(xml):
        repeats = _REPEATS.search(tag[2])
        repeat_count = int(repeats[1][:18]) if repeats else 1
        if tag[1] == b"table":
            total, row, height, width = total + height * width, 0, 0, 0
        elif tag[1] == b"table-row":
            row, column = row + repeat_count, 0
        else:
            column += repeat_count
            if b"value" in tag[2] or b"formula" in tag[2]:
                height, width = row, max(width, column)
    return total + height * width


def _parse_column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)
