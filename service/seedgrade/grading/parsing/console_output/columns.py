"""Cuts a header and its rows into columns, by character position or else by token count."""

import re
from dataclasses import dataclass
from itertools import pairwise

from seedgrade.grading.parsing.console_output.blocks import PrintedTable, is_value

_TOKEN = re.compile(r"\S+")
_ROW_NUMBER = re.compile(r"\d+:?|\[\d+,\]")
_NAME_VALUE_SEPARATOR = re.compile(r"[^\d\s][:=]|\s[:=]|\s\d+:")


@dataclass(slots=True)
class _Span:
    """A range of character positions, and whether the header and the rows have text in it."""

    start: int
    end: int
    has_header: bool
    has_cells: bool

    def cut_line(self, line: str) -> str:
        return line[self.start : self.end].strip()

    def merge_span(self, other: _Span) -> None:
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.has_header |= other.has_header
        self.has_cells |= other.has_cells


def split_by_position(header: str, rows: list[str], index_header: str = "") -> PrintedTable | None:
    """Cut at the positions that are blank in every line; return None if the lines don't align.

    `index_header` is the second header line in which pandas names the index.
    """
    spans = _find_spans(header, [*rows, index_header])
    name_spans: list[_Span] = []
    while spans and not spans[0].has_header:
        name_spans.append(spans.pop(0))
    if not spans:
        return None
    name_span_count = _count_row_name_spans(name_spans, spans[0], rows)
    if name_span_count < len(name_spans):
        spans[0].start = name_spans[name_span_count].start
    columns = _merge_partial_spans(spans, header, rows)
    if not columns or not all(_is_aligned(span, header, rows) for span in columns):
        return None
    table = PrintedTable(
        [span.cut_line(header).strip("`") for span in columns],
        [[span.cut_line(row) for span in columns] for row in rows],
        [row[: columns[0].start].strip() for row in rows] if name_spans else [],
    )
    if index_header:
        if not name_spans or len(index_header) > columns[0].start:
            return None
        table.columns.insert(0, index_header.strip())
        table.rows = [[name, *row] for name, row in zip(table.row_names, table.rows, strict=True)]
        table.row_names = []
    return table if _is_well_formed(table) else None


def split_by_tokens(header: str, rows: list[str]) -> PrintedTable | None:
    """Cut at whitespace, for text that lost its alignment; every row must fill every column."""
    columns = header.split()
    cells = [row.split() for row in rows]
    if any(_NAME_VALUE_SEPARATOR.search(row.lstrip()) for row in rows):
        return None
    widths = {len(row) for row in cells}
    if widths == {len(columns)}:
        table = PrintedTable(columns, cells, [])
    elif widths == {len(columns) + 1}:
        table = PrintedTable(columns, [row[1:] for row in cells], [row[0] for row in cells])
    else:
        return None
    return table if _is_well_formed(table) else None


def has_numeric_column(table: PrintedTable) -> bool:
    """Return whether any column holds numbers alone."""
    return any(all(map(is_value, column)) for column in zip(*table.rows, strict=True))


def are_row_numbers(names: list[str]) -> bool:
    """Return whether `names` are row numbers, as in `1`, `1:` or `[1,]`."""
    return bool(names) and all(map(_ROW_NUMBER.fullmatch, names))


def _find_spans(header: str, rows: list[str]) -> list[_Span]:
    tokens = {(*token.span(), False) for row in rows for token in _TOKEN.finditer(row)}
    tokens |= {(*token.span(), True) for token in _TOKEN.finditer(header)}
    spans: list[_Span] = []
    for start, end, is_header in sorted(tokens):
        span = _Span(start, end, has_header=is_header, has_cells=not is_header)
        if spans and start <= spans[-1].end:
            spans[-1].merge_span(span)
        else:
            spans.append(span)
    return spans


def _count_row_name_spans(unnamed: list[_Span], first_named: _Span, rows: list[str]) -> int:
    """Return how many leading spans hold row names; the rest begin a right-aligned text column."""
    if len(unnamed) < 2 or is_value(first_named.cut_line(rows[0])):
        return len(unnamed)
    if are_row_numbers([unnamed[0].cut_line(row) for row in rows]):
        return 1
    # pandas leaves two spaces between columns.
    gaps = [right.start - left.end for left, right in pairwise([*unnamed, first_named])]
    return max((index + 1 for index, gap in enumerate(gaps) if gap > 1), default=len(unnamed))


def _merge_partial_spans(spans: list[_Span], header: str, rows: list[str]) -> list[_Span]:
    """Attach the extra words of multi-word names and cells to their columns."""
    columns: list[_Span] = []
    for span, following in pairwise([*spans, None]):
        assert span is not None
        if span.has_header and span.has_cells:
            columns.append(span)
            continue
        line = header if span.has_header else max(rows, key=lambda row: len(span.cut_line(row)))
        is_numeric = span.has_cells and is_value(span.cut_line(line))
        if following and not is_numeric and _continues_at(line, span.end):
            following.merge_span(span)
        elif columns:
            columns[-1].merge_span(span)
        else:
            return []
    return columns


def _continues_at(line: str, position: int) -> bool:
    """Return whether a single space at `position` joins two words."""
    return len(line[position - 1 : position + 2].split()) == 2


def _is_aligned(span: _Span, header: str, rows: list[str]) -> bool:
    """Return whether the name shares its left or its right edge with the cells."""
    name = header[span.start : span.end]
    cells = [row[span.start : span.end] for row in rows]
    if len(name.rstrip()) == max(len(cell.rstrip()) for cell in cells):
        return True
    return _get_indent(name) == min(map(_get_indent, cells))


def _get_indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _is_well_formed(table: PrintedTable) -> bool:
    cells = [cell for row in table.rows for cell in row]
    if not all(cells) or not all(table.row_names) or any(cell.endswith(":") for cell in cells):
        return False
    return not any(" " in cell and all(map(is_value, cell.split())) for cell in cells)
