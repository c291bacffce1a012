"""Recognizes tables with visible delimiters: Markdown, kable, polars, tabulate, TSV and CSV."""

import re
from itertools import pairwise

from seedgrade.grading.parsing.console_output.blocks import (
    ROW_NAME_COLUMN,
    BlockMatch,
    PrintedTable,
    contains_decimal,
    is_value,
)

_RULE = re.compile(r"[-=+|:\s\u2500-\u257f]*")
_DASH_RULE = re.compile(r"\s*+(?:[-=]++ ++)+[-=]++")
_BAR = re.compile(r"[|│┆┃║]")
_DELIMITERS = (_BAR, re.compile("\t"), re.compile(";"), re.compile(","))
_POLARS_SHAPE = re.compile(r"\s*shape: \([\d_]+, [\d_]+\)")
_ELLIPSES = frozenset(["…", "...", "⋮", "⋯"])
_SUMMARY_MINIMUM = re.compile(r"Min\. +: *\S+")
_SUMMARY_ROW_COUNT = 6


def is_rule(line: str) -> bool:
    """Return whether `line` is a horizontal rule."""
    return len(line.strip()) > 2 and _RULE.fullmatch(line) is not None


def match_polars_frame(lines: list[str], start: int) -> BlockMatch | None:
    """Match a polars DataFrame, whose header has names, a `---` and types above a double rule."""
    if not _POLARS_SHAPE.match(lines[start]):
        return None
    header_rows: list[list[str]] = []
    rows: list[list[str]] = []
    is_in_header = True
    end = start + 2  # The top border follows the shape.
    while end < len(lines) and (_BAR.search(lines[end]) or is_rule(lines[end])):
        if _BAR.search(lines[end]):
            (header_rows if is_in_header else rows).append(_split_cells(lines[end], _BAR))
        else:
            is_in_header = False
        end += 1
    if not rows or not header_rows or len({len(row) for row in (*header_rows, *rows)}) > 1:
        return None
    return _build_match(_join_polars_header(header_rows), rows, end)


def match_delimited_table(lines: list[str], start: int) -> BlockMatch | None:
    """Match rows whose cells are separated by bars, tabs, semicolons or commas."""
    index = start + 1 if is_rule(lines[start]) else start
    if index + 1 >= len(lines) or contains_decimal(lines[index]) or is_rule(lines[index]):
        return None
    delimiter = next((each for each in _DELIMITERS if each.search(lines[index])), None)
    if delimiter is None:
        return None
    header = _split_cells(lines[index], delimiter)
    has_rule = delimiter is _BAR and is_rule(lines[index + 1])
    if not has_rule and not _is_header(header, _split_cells(lines[index + 1], delimiter)):
        return None
    rows: list[list[str]] = []
    end = index + 1
    while end < len(lines) and (delimiter.search(lines[end]) or is_rule(lines[end])):
        if not is_rule(lines[end]):
            rows.append(_split_cells(lines[end], delimiter))
        end += 1
    if rows and delimiter is not _BAR and len(rows[0]) == len(header) + 1:
        header = ["", *header]
    if not rows or any(len(row) != len(header) for row in rows):
        return BlockMatch(None, end) if has_rule else None
    return _build_match(header, rows, end)


def match_dashed_table(lines: list[str], start: int) -> BlockMatch | None:
    """Match a header that is underlined column by column, as in kable's `simple` and `rst`."""
    index = start + 1 if is_rule(lines[start]) else start
    if index + 2 >= len(lines) or not _DASH_RULE.fullmatch(lines[index + 1]):
        return None
    starts = [dashes.start() for dashes in re.finditer(r"[-=]+", lines[index + 1])]
    bounds = list(pairwise([0, *starts[1:], None]))
    end = index + 2
    while end < len(lines) and lines[end] and not is_rule(lines[end]):
        crosses_gap = any(lines[end][left - 1 : left].strip() for left in starts[1:])
        if crosses_gap or len(lines[end]) <= starts[-1]:
            break
        end += 1
    header, *rows = (
        [line[left:right].strip() for left, right in bounds]
        for line in (lines[index], *lines[index + 2 : end])
    )
    return _build_match(header, rows, end) if rows else None


def match_summary(lines: list[str], start: int) -> BlockMatch | None:
    """Match R's `summary()` of a data frame, whose cells read `Mean   :9.313`."""
    end = start + 1 + _SUMMARY_ROW_COUNT
    if end > len(lines) or not (minima := list(_SUMMARY_MINIMUM.finditer(lines[start + 1]))):
        return None
    records: list[dict[str, str]] = [{} for _ in range(_SUMMARY_ROW_COUNT)]
    names = list(re.finditer(r"\S+(?: \S+)*", lines[start]))
    for cell in minima:
        above = [
            name[0] for name in names if name.start() < cell.end() and name.end() > cell.start()
        ]
        if len(above) != 1 or above[0] in records[0]:
            return BlockMatch(None, end)
        for record, line in zip(records, lines[start + 1 : end], strict=True):
            statistic, _, value = line[cell.start() : cell.end()].partition(":")
            record[ROW_NAME_COLUMN], record[above[0]] = statistic.strip(), value.strip()
    return BlockMatch(records, end)


def _split_cells(line: str, delimiter: re.Pattern[str]) -> list[str]:
    cells = delimiter.split(line)
    if delimiter is _BAR and _BAR.match(line.lstrip()):
        cells = cells[1:] if cells[-1].strip() else cells[1:-1]
    return [cell.strip().strip('"*`') for cell in cells]


def _is_header(header: list[str], first_row: list[str]) -> bool:
    if any(re.search(r"[:=] *\d", name) for name in header) or not any(map(is_value, first_row)):
        return False
    if len(first_row) - len(header) not in (0, 1):
        return False
    return not any(map(is_value, header)) or (not header[0] and bool(first_row[0]))


def _join_polars_header(header_rows: list[list[str]]) -> list[str]:
    """Return each column's name: the lines above its `---`, which precedes the data type."""
    names = []
    for column in zip(*header_rows, strict=True):
        name_end = column.index("---") if "---" in column else len(column)
        names.append(_join_wrapped_name(column[:name_end]))
    return names


def _join_wrapped_name(pieces: tuple[str, ...]) -> str:
    """Rejoin a name: polars wraps at spaces, and inside a word only if the name has none."""
    is_identifier = not any(" " in piece for piece in pieces) and "_" in "".join(pieces)
    return ("" if is_identifier else " ").join(pieces)


def _build_match(header: list[str], rows: list[list[str]], end: int) -> BlockMatch:
    complete_rows = [row for row in rows if not _ELLIPSES.issuperset(filter(None, row))]
    is_truncated = any(not _ELLIPSES.isdisjoint(row) for row in (header, *rows))
    if not header:
        return BlockMatch(None, end)
    if header[0] in ("", "\\", "&nbsp;") and len(header) > 1:
        cells = [row[1:] for row in complete_rows]
        table = PrintedTable(header[1:], cells, [row[0] for row in complete_rows])
    else:
        table = PrintedTable(header, complete_rows, [])
    return BlockMatch(table.to_value() or None, end, is_truncated=is_truncated)
