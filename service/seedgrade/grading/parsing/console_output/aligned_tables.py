"""Recognizes tables whose columns are separated by spaces alone.

These are R's named vectors, matrices, data frames, tibbles and data.tables, and pandas'
DataFrames, each of which may be wrapped into several blocks of columns.
"""

import re
from dataclasses import dataclass

from seedgrade.grading.parsing.console_output.blocks import (
    BlockMatch,
    PrintedTable,
    contains_decimal,
    is_value,
)
from seedgrade.grading.parsing.console_output.columns import (
    are_row_numbers,
    has_numeric_column,
    split_by_position,
    split_by_tokens,
)

_TIBBLE_SHAPE = re.compile(r"\s*# A (?:tibble|data frame): ([\d,]{1,12}) [×x] ([\d,]{1,12})")
_TYPES_ROW = re.compile(r"(?:\s*+<[\w\[\],+]+>)+")
_ELLIPSIS_ROW = re.compile(r"\s*+(?:\.{2,3}\s+\.{2,3}.*|---)")
_TRUNCATION_FOOTER = re.compile(
    r"\s*+(?:\[\d+ rows x \d+ columns\]|\d+ variables? not shown|# (?:ℹ|i|…|\.\.\.) .*\d more )"
)
_ABBREVIATED_NAME = re.compile(r"([¹²³⁴⁵⁶⁷⁸⁹])`?([^,`]+)")
_NOT_A_HEADER = re.compile(r":$|[:=] +[-\d]|^\s*+(?:\$|#|\[\[?\d+\])")
_NOT_A_ROW = re.compile(r"\s*+(?:#|\[\[?\d+\]|\[ reached)")
_MAX_WRAPPED_BLOCKS = 100


@dataclass(slots=True)
class _ColumnBlock:
    """One block of a table's columns, and the range of lines that holds its rows."""

    table: PrintedTable
    first_row: int
    end: int
    has_types_row: bool
    has_index_header: bool
    is_truncated: bool


def match_tibble(lines: list[str], start: int) -> BlockMatch | None:
    """Match a tibble from its `# A tibble` line, whose dimensions show what was left out."""
    shape = _TIBBLE_SHAPE.match(lines[start])
    if not shape:
        return None
    block = _read_wrapped_table(lines, _skip_comments(lines, start + 1))
    if block is None:
        return None
    table, end = block.table, _skip_comments(lines, block.end)
    footer = " ".join(line.lstrip("# ") for line in lines[block.end : end])
    full_names = {mark: name.strip() for mark, name in _ABBREVIATED_NAME.findall(footer)}
    table.columns = [full_names.get(name[-1:], name) for name in table.columns]
    row_count, column_count = (int("0" + size.replace(",", "")) for size in shape.groups())
    is_truncated = len(table.rows) < row_count or len(table.columns) < column_count
    value = table.to_value(has_row_numbers=True)
    return None if value is None else BlockMatch(value, end, is_truncated=is_truncated)


def match_aligned_table(lines: list[str], start: int) -> BlockMatch | None:
    """Match a header line and the rows under it."""
    block = _read_wrapped_table(lines, start)
    if block is None:
        return None
    end, is_truncated = block.end, block.is_truncated
    footer_index = end + 1 if lines[end : end + 1] == [""] else end
    if footer_index < len(lines) and _TRUNCATION_FOOTER.match(lines[footer_index]):
        # pandas also prints the dimensions under a table that it only wrapped.
        is_truncated = is_truncated or not lines[footer_index].startswith("[")
        end = _skip_comments(lines, footer_index + 1)
    value = block.table.to_value(has_row_numbers=block.has_types_row)
    return None if value is None else BlockMatch(value, end, is_truncated=is_truncated)


def _skip_comments(lines: list[str], index: int) -> int:
    while index < len(lines) and lines[index].lstrip().startswith("#"):
        if _TIBBLE_SHAPE.match(lines[index]):
            break
        index += 1
    return index


def _read_wrapped_table(lines: list[str], start: int) -> _ColumnBlock | None:
    """Read a block of columns, and append each later block that continues the same rows."""
    merged = _read_first_block(lines, start)
    if merged is None:
        return None
    header_height, height = merged.first_row - start, merged.end - start
    header = lines[start]
    for _ in range(_MAX_WRAPPED_BLOCKS):
        # pandas ends a header that continues with a backslash, and leaves an empty line.
        next_start = merged.end + 1 if header.endswith("\\") else merged.end
        block_lines = lines[next_start : next_start + height]
        if len(block_lines) < height or not _is_possible_header(block_lines[0]):
            break
        index_header = block_lines[1] if merged.has_index_header else ""
        following = _split_columns(block_lines[0], block_lines[header_height:], index_header)
        if following is None or not _append_columns(merged.table, following):
            break
        header, merged.end = block_lines[0], next_start + height
    merged.is_truncated |= header.endswith("\\") or "..." in merged.table.columns
    return merged


def _append_columns(table: PrintedTable, following: PrintedTable) -> bool:
    if table.row_names != following.row_names or len(table.rows) != len(following.rows):
        return False
    if not table.row_names and any(map(is_value, following.columns)):
        return False
    first_new = 0
    if len(following.columns) > 1 and table.columns[0] == following.columns[0]:
        if [row[0] for row in table.rows] != [row[0] for row in following.rows]:
            return False
        first_new = 1  # pandas repeats a named index in every block.
    if not set(table.columns).isdisjoint(following.columns[first_new:]):
        return False
    table.columns += following.columns[first_new:]
    for row, continuation in zip(table.rows, following.rows, strict=True):
        row += continuation[first_new:]
    return True


def _read_first_block(lines: list[str], start: int) -> _ColumnBlock | None:
    header = lines[start] if start + 1 < len(lines) else ""
    if not _is_possible_header(header):
        return None
    first_row, index_header = start + 1, ""
    has_types_row = _TYPES_ROW.fullmatch(lines[first_row]) is not None
    if has_types_row:
        first_row += 1
    elif lines[first_row][:1].strip() and not _count_values(lines[first_row]):
        index_header = lines[first_row]
        first_row += 1
    if first_row == len(lines) or not _can_be_header_of(header, lines[first_row]):
        return None
    for end in _list_possible_ends(lines, header, first_row):
        table = _split_columns(header, lines[first_row:end], index_header)
        if table and (has_numeric_column(table) or are_row_numbers(table.row_names)):
            is_truncated = len(table.rows) < end - first_row
            return _ColumnBlock(
                table, first_row, end, has_types_row, bool(index_header), is_truncated
            )
    return None


def _split_columns(header: str, row_lines: list[str], index_header: str) -> PrintedTable | None:
    header = header.removesuffix("\\").rstrip()
    rows = [line for line in row_lines if not _ELLIPSIS_ROW.fullmatch(line)]
    if not rows:
        return None
    tables = [split_by_position(header, rows, index_header)]
    if not header.startswith(" ") and len(set(map(len, rows))) == 1:
        # Pasting often strips the first line's indent, and R and pandas right-align the header.
        tables.insert(0, split_by_position(header.rjust(len(rows[0])), rows, index_header))
    if not index_header:
        tables.append(split_by_tokens(header, rows))
    return max(filter(None, tables), key=has_numeric_column, default=None)


def _is_possible_header(line: str) -> bool:
    return bool(line.strip(" \\")) and not contains_decimal(line) and not _NOT_A_HEADER.search(line)


def _can_be_header_of(header: str, row: str) -> bool:
    """Return False for two lines of the same form, such as `linear 28` and `cubic 7`."""
    header_count, row_count = _count_values(header), _count_values(row)
    if not row_count or _NOT_A_ROW.match(row):
        return False
    if header_count == len(header.split()):
        return len(row.split()) == header_count + 1 or row_count < len(row.split())
    if header_count == 0 or row_count == len(row.split()) or header.endswith("\\"):
        return True
    return header_count > 1 and len(header.split()) != len(row.split())


def _list_possible_ends(lines: list[str], header: str, first_row: int) -> list[int]:
    """Return where the rows may end: after all similar lines, or after those of equal width."""
    first = lines[first_row]
    value_count = _count_values(first)
    name_end = len(first) - len(first.lstrip()) + len(first.split()[0])
    has_row_names = not header[:name_end].strip()
    end = equal_width_end = first_row + 1
    while end < len(lines) and not _NOT_A_ROW.match(line := lines[end]):
        if not _ELLIPSIS_ROW.fullmatch(line):
            count = _count_values(line)
            is_similar = count == value_count or (count > 0 and len(line) == len(first))
            if not is_similar or (has_row_names and not line[: name_end + 1].strip()):
                break
            if _is_all_values(first) and not has_row_names and not _is_all_values(line):
                break
        end += 1
        if equal_width_end == end - 1 and len(line) == len(first):
            equal_width_end = end
    # A shorter table is tried only where a line of another form follows it.
    if equal_width_end < end and len(lines[equal_width_end].split()) != len(first.split()):
        return [end, equal_width_end]
    return [end]


def _count_values(line: str) -> int:
    tokens = line.split()
    has_row_marker = bool(tokens) and re.fullmatch(r"\d+:|\[\d+,\]", tokens[0]) is not None
    return sum(map(is_value, tokens)) + int(has_row_marker)


def _is_all_values(line: str) -> bool:
    return _count_values(line) == len(line.split())
