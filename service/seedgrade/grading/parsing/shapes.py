"""Extraction of each label's value from a vector, mapping, table or matrix.

This module has no access to the answer key, so an ambiguous shape is never resolved in favour of
the correct interpretation.
"""

import re
from typing import Any

from seedgrade.formatting import format_quoted_list, quote_value
from seedgrade.grading.parsing.console_output import ROW_NAME_COLUMN, parse_console_output
from seedgrade.grading.parsing.labels import are_position_labels, match_labels, select_best_names
from seedgrade.grading.parsing.numbers import AnswerParseError, is_number

CellsByLabel = dict[str, list[Any]]
_MAX_LISTED_NAMES = 5
_SAMPLE_ROW_COUNT = 5  # The rows inspected to decide whether a column is numeric.
_MAX_EXTRA_COLUMNS = 200
_MAX_NAMED_ROWS = 10  # A longer table holds replications.
_HAS_DIGIT = re.compile(r"\d")


class PositionalCells(dict[str, list[Any]]):
    """Cells that were assigned to labels by position alone."""


def is_blank(value: Any) -> bool:
    """Return whether `value` is null, whitespace, or a container of only such values."""
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, dict):
        return all(map(is_blank, value.values()))
    if isinstance(value, list):
        return all(map(is_blank, value))
    return value is None


def extract_single_cell(value: Any) -> Any:
    """Unwrap the only scalar from nested containers, such as jsonlite's `[8.97]`.

    Raises:
        AnswerParseError: A container does not have exactly one item.
    """
    while isinstance(value, list | dict):
        if len(value) != 1:
            names = f": {_format_names(list(value))}" if isinstance(value, dict) and value else ""
            raise AnswerParseError(f"There are {len(value)} values here{names}.")
        (value,) = value.values() if isinstance(value, dict) else value
    return value


def strip_captions(value: Any) -> Any:
    """Remove the text cells from a one-row table if exactly one cell remains."""
    record = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(record, dict):
        return value
    remaining = {name: cell for name, cell in record.items() if not _is_caption(cell)}
    return remaining if len(remaining) == 1 else value


def _is_caption(cell: Any) -> bool:
    (first, *others) = _to_list(cell) or [None]
    return isinstance(first, str) and not others and not _HAS_DIGIT.search(first)


def extract_labelled_cells(value: Any, labels: tuple[str, ...], quantity: str) -> CellsByLabel:
    """Return the cells of each label in `value`: one cell, or a table's column.

    `quantity` describes what the part asks for, and selects among several candidate columns.

    Raises:
        AnswerParseError: The shape of `value` is unsupported or ambiguous.
    """
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        (value,) = value
    if isinstance(value, str):
        value = parse_console_output(value, labels)
    if isinstance(value, dict):
        value = convert_split_orientation(value)
        value = _drop_foreign_names(value, labels)
    if isinstance(value, dict) and _has_numbered_records(value, labels):
        value = list(value.values())
    if _is_named_by_header(value, labels):
        value = _zip_unique_names(*value)
    if isinstance(value, dict):
        return _extract_from_columns(value, labels, quantity)
    if not isinstance(value, list):
        raise AnswerParseError(f"{quote_value(value)} is only one value.")
    if value and all(isinstance(row, dict) for row in value):
        return _extract_from_columns(_convert_records_to_columns(value), labels, quantity)
    if len(value) == 1 and isinstance(value[0], list):
        return extract_labelled_cells(value[0], labels, quantity)
    if value and all(isinstance(row, list) and len(row) > 1 for row in value):
        return _extract_from_matrix(value, labels, quantity)
    if len(value) != len(labels):
        raise AnswerParseError(f"This needs {len(labels)} values, and has {len(value)}.")
    return PositionalCells(
        {label: [extract_single_cell(v)] for label, v in zip(labels, value, strict=True)}
    )


def _drop_foreign_names(vector: dict[str, Any], labels: tuple[str, ...]) -> Any:
    """Return the values of a named vector as a list, if the solution's own vector has no names."""
    if not are_position_labels(labels) or len(vector) != len(labels):
        return vector
    if any(map(_is_nested, vector.values())) or None not in match_labels(list(vector), labels):
        return vector
    # pandas numbers from 0. Other numbers, such as 1 and 4 for 1 and 2, may be wrong labels.
    indexes = [str(index) for index in range(len(labels))]
    if vector.keys() == set(indexes):
        return [vector[index] for index in indexes]
    return vector if any(map(is_number, vector)) else list(vector.values())


def _is_named_by_header(value: Any, labels: tuple[str, ...]) -> bool:
    """Return whether `value` is two rows, the first of which spells out numeric labels."""
    if (
        not isinstance(value, list)
        or len(value) != 2
        or not all(isinstance(r, list) for r in value)
    ):
        return False
    header, cells = value
    return len(header) == len(cells) > 1 and all(name in labels for name in header)


def _convert_records_to_columns(records: list[dict[str, Any]]) -> dict[str, Any]:
    names = dict.fromkeys(name for record in records for name in record)
    cell_count = sum(map(len, records))
    if len(names) == cell_count:  # One record, or a record for each label.
        return {name: cell for record in records for name, cell in record.items()}
    if len(names) * len(records) > 4 * cell_count:
        raise AnswerParseError("The table's rows have different columns.")
    return {name: [record.get(name) for record in records] for name in names}


def convert_split_orientation(table: dict[str, Any]) -> dict[str, Any]:
    """Convert pandas' `orient="split"` to `orient="index"`; return other tables unchanged."""
    index, data, names = (table.get(name) for name in ("index", "data", "columns"))
    if not isinstance(index, list) or not isinstance(data, list) or len(index) != len(data):
        return table
    if isinstance(names, list):
        if not all(isinstance(row, list) and len(row) == len(names) for row in data):
            return table
        data = [_zip_unique_names(names, row) for row in data]
    return _zip_unique_names(index, data)


def _zip_unique_names(names: list[Any], cells: list[Any]) -> dict[str, Any]:
    if len(cells_by_name := dict(zip(map(str, names), cells, strict=True))) < len(names):
        raise AnswerParseError("A name appears twice.")
    return cells_by_name


def _has_numbered_records(table: dict[str, Any], labels: tuple[str, ...]) -> bool:
    """Return whether the keys are row numbers, and the rows themselves name the labels."""
    if not table or not all(n.isdigit() and isinstance(row, dict) for n, row in table.items()):
        return False
    first = next(iter(table.values()))
    texts = [*first, *(cell for cell in first.values() if isinstance(cell, str))]
    if any(match_labels([text], labels)[0] for text in texts if not _HAS_DIGIT.search(text)):
        return True
    # pandas numbers rows from 0; a numeric column, such as the degree, then holds the labels.
    columns = ([row.get(name) for row in table.values()] for name in first)
    return "0" in table and any(_match_label_column(column, labels) for column in columns)


def _extract_from_matrix(
    rows: list[list[Any]], labels: tuple[str, ...], quantity: str
) -> CellsByLabel:
    if len({len(row) for row in rows}) != 1:
        raise AnswerParseError("The table's rows differ in length.")
    columns = [list(column) for column in zip(*rows, strict=True)]
    if len(columns) == 2 and _match_label_column(columns[0], labels):
        return _extract_from_columns({"label": columns[0], quantity: columns[1]}, labels, quantity)
    orientations = [series for series in (columns, rows) if len(series) == len(labels)]
    if len(orientations) != 1:
        raise AnswerParseError(f"A {len(rows)} × {len(columns)} table needs labels.")
    return PositionalCells(zip(labels, orientations[0], strict=True))


def _extract_from_columns(
    columns: dict[str, Any], labels: tuple[str, ...], quantity: str
) -> CellsByLabel:
    names = list(columns)
    if len(names) > len(labels) + _MAX_EXTRA_COLUMNS:
        raise AnswerParseError(f"There are {len(names):,} names here.")
    matches = match_labels(names, labels)
    # R calls a table's label column Var1, which is not the first label.
    if not any(matches) or (None in matches and len(matches) - matches.count(None) == 1):
        if cells := _extract_from_long_table(columns, labels, quantity):
            return cells
        nested = [name for name in names if _is_nested(columns[name])]
        if nested and not any(matches):
            return extract_labelled_cells(
                columns[_select_single_name(nested, quantity)], labels, quantity
            )
    if None in matches and not set(labels) <= set(matches):
        unknown = [name for name, label in zip(names, matches, strict=True) if label is None]
        raise AnswerParseError(
            f"{_format_names(unknown)} {'is' if len(unknown) == 1 else 'are'} not a label."
        )
    cells, rows = {}, _find_row_names(columns)
    for label in dict.fromkeys(filter(None, matches)):
        candidates = [name for name, match in zip(names, matches, strict=True) if match == label]
        column = columns[_select_single_name(candidates, quantity)]
        if isinstance(column, list) and len(column) == len(rows) > 1:
            column = _zip_unique_names(rows, column)
        if isinstance(column, dict) and not all(name.isdigit() for name in column):
            column = column[_select_single_name(list(column), quantity)]
        cells[label] = [extract_single_cell(cell) for cell in _to_list(column) or [None]]
    return cells


def _find_row_names(columns: dict[str, Any]) -> list[Any]:
    """Return a wide table's row names: `_row`, or its one text column, as polars' `statistic`."""
    if ROW_NAME_COLUMN in columns:
        return _to_list(columns[ROW_NAME_COLUMN])
    text_columns = [
        column
        for column in columns.values()
        if isinstance(column, list)
        and len(column) < _MAX_NAMED_ROWS
        and all(isinstance(cell, str) for cell in column)
        and not any(map(is_number, column[:1]))
    ]
    return text_columns[0] if len(text_columns) == 1 else []


def _extract_from_long_table(
    columns: dict[str, Any], labels: tuple[str, ...], quantity: str
) -> CellsByLabel:
    """Extract from a table with a column of labels; the result is empty if it has none."""
    series = {name: _to_list(column) for name, column in columns.items()}
    if len(series) < 2 or len({len(column) for column in series.values()}) != 1:
        return {}
    labels_by_column = {
        name: matched_labels
        for name in series
        if (matched_labels := _match_label_column(series[name], labels))
    }
    text_columns = [name for name in labels_by_column if isinstance(series[name][0], str)]
    label_columns = (
        [name for name in text_columns if not is_number(series[name][0])]
        or text_columns
        or [*labels_by_column]
    )
    if not label_columns:
        return {}
    if any(labels_by_column[name] != labels_by_column[label_columns[0]] for name in label_columns):
        raise AnswerParseError(f"Either of {_format_names(label_columns)} could hold the labels.")
    value_columns = [
        name
        for name in series
        if name != ROW_NAME_COLUMN
        and labels_by_column.get(name) != labels_by_column[label_columns[0]]
    ]
    numeric_columns = [
        name for name in value_columns if any(map(is_number, series[name][:_SAMPLE_ROW_COUNT]))
    ]
    if not value_columns:
        return {}
    cells: CellsByLabel = {}
    column = series[_select_single_name(numeric_columns or value_columns, quantity)]
    for label, cell in zip(labels_by_column[label_columns[0]], column, strict=True):
        cells.setdefault(label, []).append(extract_single_cell(cell))
    return cells


def _match_label_column(column: list[Any], labels: tuple[str, ...]) -> list[str]:
    """Return each cell's label, or an empty list unless distinct cells match distinct labels."""
    names = [str(cell) if isinstance(cell, str | int | float) else "" for cell in column]
    distinct = list(dict.fromkeys(names))
    if len(distinct) > len(labels):
        return []
    matched_labels = dict(zip(distinct, match_labels(distinct, labels), strict=True))
    if len(set(matched_labels.values()) - {None}) < len(distinct):
        return []
    return [matched_labels[name] or "" for name in names]


def _is_nested(column: Any) -> bool:
    """Return whether `column` is a container, other than one number in jsonlite's brackets."""
    if isinstance(column, list) and len(column) == 1:
        return not is_number(column[0])
    return isinstance(column, list | dict)


def _to_list(column: Any) -> list[Any]:
    if isinstance(column, dict):
        return list(column.values())
    return column if isinstance(column, list) else [column]


def _select_single_name(names: list[str], quantity: str) -> str:
    if len(names) > 1 and len(names := select_best_names(names, quantity)) > 1:
        raise AnswerParseError(f"{_format_names(names)} could each be the answer; send only one.")
    return names[0]


def _format_names(names: list[str]) -> str:
    return format_quoted_list(names, _MAX_LISTED_NAMES)
