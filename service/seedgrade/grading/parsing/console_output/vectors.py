"""Recognizes vectors and Series, and lines that hold numbers alone."""

import re

from seedgrade.grading.parsing.console_output.blocks import (
    BlockMatch,
    build_mapping,
    is_default_index,
    is_integer,
    is_value,
)

_SEPARATOR = re.compile(r"[\s;|]+|(?<!\d),|,(?!\d)")
_SERIES_FOOTER = re.compile(r"(?:Name: (?P<name>.*?), )?(?P<length>Length: \d+, )?dtype: \w+")
_POLARS_SERIES = re.compile(r"shape: \([\d_]+,\)\nSeries: '(?P<name>.*)' \[\w+\]\n\[")


def split_values(text: str) -> list[str]:
    """Return the numbers in `text`, or an empty list if it holds anything else."""
    values: list[str] = []
    for token in filter(None, _SEPARATOR.split(text)):
        # One comma between digits may be a decimal mark; more than one separates.
        is_list = token.count(",") > 1 or token.count(".") > 1
        values += token.split(",") if is_list else [token]
    return values if all(map(is_value, values)) else []


def match_r_vector(lines: list[str], start: int) -> BlockMatch | None:
    """Match an unnamed R vector, whose wrapped lines have already been joined."""
    if not lines[start].startswith("[1] ") or not (values := split_values(lines[start][4:])):
        return None
    return BlockMatch(values[0] if len(values) == 1 else values, start + 1)


def match_pandas_series(lines: list[str], start: int) -> BlockMatch | None:
    """Match `index value` rows down to pandas' `dtype:` footer, with the index's name if any."""
    has_index_name = not _is_series_row(lines[start])
    if not has_index_name and start > 0 and _is_series_row(lines[start - 1]):
        return None
    first_row = end = start + 1 if has_index_name else start
    while end < len(lines) and _is_series_row(lines[end]):
        end += 1
    footer = _SERIES_FOOTER.fullmatch(lines[end]) if first_row < end < len(lines) else None
    if footer is None:
        return None
    rows = [line.rsplit(maxsplit=1) for line in lines[first_row:end]]
    index, values = [row[0].strip() for row in rows], [row[-1] for row in rows]
    name = footer["name"] or ""
    title = f"{lines[start]} {name}".strip() if has_index_name else name
    is_named = has_index_name and len(lines[start].split()) == 1 and ":" not in lines[start]
    is_positional = index[0] == "0" and is_default_index(index) and name != "count"
    value = values if is_positional and not is_named else build_mapping(index, values)
    return BlockMatch(value, end + 1, title, is_truncated=footer["length"] is not None)


def match_polars_series(lines: list[str], start: int) -> BlockMatch | None:
    """Match a polars Series, which prints one value a line between brackets."""
    opening = _POLARS_SERIES.fullmatch("\n".join(lines[start : start + 3]))
    if opening is None:
        return None
    end = start + 3
    while end < len(lines) and (is_value(lines[end].strip()) or lines[end].strip() == "…"):
        end += 1
    if lines[end : end + 1] != ["]"]:
        return None
    values = [line.strip() for line in lines[start + 3 : end]]
    return BlockMatch(values, end + 1, opening["name"], is_truncated="…" in values)


def match_integer_named_vector(lines: list[str], start: int) -> BlockMatch | None:
    """Match an R vector or `table()` whose names are integers, with its title if any."""
    has_title = re.fullmatch(r"[^\W\d][\w.$]*", lines[start]) is not None
    first_row = start + 1 if has_title else start
    rows = _read_numeric_rows(lines, first_row)
    name_rows, value_rows = rows[0::2], rows[1::2]
    if not rows or list(map(len, name_rows)) != list(map(len, value_rows)):
        return None
    is_wrapped = len(rows[-1]) < len(rows[0])
    if (len(rows) > 2 and not is_wrapped) or (len(rows[0]) == 1 and not has_title):
        return None
    names = [name for row in name_rows for name in row]
    if not all(map(is_integer, names)):
        return None
    mapping = build_mapping(names, [value for row in value_rows for value in row])
    title = lines[start] if has_title else ""
    return None if mapping is None else BlockMatch(mapping, first_row + len(rows), title)


def match_numeric_rows(lines: list[str], start: int) -> BlockMatch | None:
    """Match lines of numbers alone: a number, a vector, `integer value` pairs or a matrix."""
    rows = _read_numeric_rows(lines, start)
    if not rows:
        return None
    end = start + len(rows)
    values = [value for row in rows for value in row]
    if len(rows) == 1 or len(values) == len(rows):
        return BlockMatch(values[0] if len(values) == 1 else values, end)
    if all(len(row) == 2 and is_integer(row[0]) for row in rows):
        return BlockMatch(build_mapping(values[0::2], values[1::2]), end)
    return BlockMatch(rows, end)


def _read_numeric_rows(lines: list[str], start: int) -> list[list[str]]:
    rows = []
    for index in range(start, len(lines)):
        if not (values := split_values(lines[index])):
            break
        rows.append(values)
    return rows


def _is_series_row(line: str) -> bool:
    tokens = line.split()
    return tokens[-1:] == ["..."] or (len(tokens) > 1 and is_value(tokens[-1]))
