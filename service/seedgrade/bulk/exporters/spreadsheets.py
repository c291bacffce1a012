"""CSV and XLSX writers that prevent text from being interpreted as formulas."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, Literal

lazy import xlsxwriter

from seedgrade.errors import UserError

CellValue = str | float | None

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html; charset=utf-8",
}
_FORMULA_PREFIXES = ("=", "+", "-", "@")


def escape_formula(cell: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_PREFIXES) else cell


def write_csv(stream: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[CellValue]]) -> None:
    """Write a table to `stream` as UTF-8 CSV, escaping formulas. The stream stays open."""
    # Without the byte-order mark, Excel decodes accented names incorrectly.
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace", newline="")
    writer = csv.writer(text)
    writer.writerow(map(escape_formula, header))
    writer.writerows(
        [escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    text.detach()


class WorkbookWriter:
    """Writes an XlsxWriter workbook one row at a time, to keep memory use constant."""

    def __init__(self, book: Any) -> None:
        self.book = book
        self._header_format = book.add_format(
            {"bold": True, "bg_color": "#1f3b5c", "color": "white"}
        )
        self._text_format = book.add_format({"num_format": "@", "valign": "top"})
        self._wrapped_format = book.add_format({"text_wrap": True, "valign": "top"})
        # A right-aligned number would appear closer to the next column's heading.
        self._number_format = book.add_format({"align": "left", "valign": "top"})

    def add_sheet(self, name: str, widths: Sequence[float]) -> Any:
        """Add and return an empty worksheet, with column `widths` in characters."""
        sheet = self.book.add_worksheet(name)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        return sheet

    def write_header(self, sheet: Any, row: int, header: Sequence[str]) -> None:
        """Write `header` in the heading style at the zero-based index `row`."""
        for column, heading in enumerate(header):
            sheet.write_string(row, column, heading, self._header_format)

    def write_row(
        self, sheet: Any, row: int, cells: Sequence[CellValue], wrap: bool = False
    ) -> None:
        """Write `cells` at the zero-based index `row`. Strings are never treated as formulas."""
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                if cell:
                    sheet.write_string(
                        row, column, cell, self._wrapped_format if wrap else self._text_format
                    )
            elif cell is not None:
                sheet.write_number(row, column, cell, self._number_format)

    def add_table(
        self,
        name: str,
        header: Sequence[str],
        rows: Iterable[Sequence[CellValue]],
        widths: Sequence[float],
        wrap: bool = False,
    ) -> Any:
        """Add and return a worksheet that holds one table, with a frozen header and filters.

        Raises:
            UserError: If `rows` exceeds Excel's row limit.
        """
        sheet = self.add_sheet(name, widths)
        self.write_header(sheet, 0, header)
        row_count = 0
        for row_count, cells in enumerate(rows, 1):
            if row_count == sheet.xls_rowmax:  # XlsxWriter would silently drop further rows.
                raise UserError(f"The sheet {name} has too many rows for a workbook. Write JSON.")
            if wrap:
                sheet.set_row(row_count, _compute_row_height(cells, widths))
            self.write_row(sheet, row_count, cells, wrap)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, row_count, len(header) - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        return sheet


def _compute_row_height(cells: Sequence[CellValue], widths: Sequence[float]) -> float:
    """Estimate a wrapped row's height in points, up to Excel's maximum of 409.

    LibreOffice does not resize rows to fit wrapped text when it opens a file.
    """
    line_counts = (
        sum(1 + len(line) // width for line in str(cell).split("\n"))
        for cell, width in zip(cells, widths, strict=False)
    )
    return min(15 * max(line_counts), 409)


@contextmanager
def create_workbook(stream: BinaryIO) -> Iterator[WorkbookWriter]:
    """Yield a writer whose workbook is saved to `stream` on exit."""
    with xlsxwriter.Workbook(stream, {"constant_memory": True}) as book:
        yield WorkbookWriter(book)


def render_table(
    header: Sequence[str], rows: Iterable[Sequence[CellValue]], format: Literal["csv", "xlsx"]
) -> bytes:
    """Return one table, such as a course's grades, as the content of a CSV or XLSX file."""
    stream = io.BytesIO()
    if format == "csv":
        write_csv(stream, header, rows)
    else:
        with create_workbook(stream) as workbook:
            widths = [
                max(len(heading) + 4, 22 if index < 3 else 9)
                for index, heading in enumerate(header)
            ]
            workbook.add_table("Grades", header, rows, widths)
    return stream.getvalue()
