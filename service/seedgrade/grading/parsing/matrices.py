"""Extraction of a matrix's cells from nested lists, mappings, records or printed text.

The orientation follows from labels, titles and shape, and never from the answer key. Where those
allow both, the outer level is the rows.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from reference.matrix_types import MatrixType, format_cell_label
from seedgrade.formatting import format_quoted_list
from seedgrade.grading.parsing.console_output import ROW_NAME_COLUMN, parse_console_output
from seedgrade.grading.parsing.labels import are_position_labels, match_labels, split_words
from seedgrade.grading.parsing.matrix_text import RawMatrix, parse_matrix_text
from seedgrade.grading.parsing.numbers import AnswerParseError, is_number
from seedgrade.grading.parsing.shapes import convert_split_orientation

_MARGIN_NAMES = frozenset(["sum", "all", "total"])
_TRUTH_VALUES = {"false": False, "no": False, "0": False, "true": True, "yes": True, "1": True}
_MAX_LISTED_NAMES = 5
_MAX_AXIS_LENGTH = 500


def flatten_matrix(raw: Any, matrix_type: MatrixType) -> dict[str, Any]:
    """Return the cells of `raw` by cell name. Omitted rows and columns have no cells.

    Raises:
        AnswerParseError: `raw` is not a matrix with the rows and columns of `matrix_type`.
    """
    if isinstance(raw, list) and all(isinstance(line, str) for line in raw):
        raw = "\n".join(raw)  # The lines of a printout, as `capture.output` gives them.
    if isinstance(raw, str):
        return _flatten_text(raw, matrix_type)
    if isinstance(raw, dict):
        raw = convert_split_orientation(raw)
        if not any(isinstance(cell, dict) or _is_vector(cell) for cell in raw.values()):
            return _validate_cell_names(raw, matrix_type)
    return _label_cells(_convert_json(raw, matrix_type), matrix_type)


def _validate_cell_names(cells: dict[str, Any], matrix_type: MatrixType) -> dict[str, Any]:
    """Check that each name has both a row and a column, as a form or a class file gives them."""
    known_names = set(map(split_words, matrix_type.labels))
    if unknown := [name for name in cells if split_words(name) not in known_names]:
        raise AnswerParseError(
            f"No cell is named {format_quoted_list(unknown, _MAX_LISTED_NAMES)}."
        )
    return cells


def _flatten_text(text: str, matrix_type: MatrixType) -> dict[str, Any]:
    """Parse a printed grid, or else a literal, a wrapped matrix or a long table."""
    try:
        grid = parse_matrix_text(text, (*matrix_type.rows, *matrix_type.columns))
        return _label_cells(grid, matrix_type)
    except AnswerParseError:
        with suppress(AnswerParseError):
            matrix = _convert_json(parse_console_output(text), matrix_type)
            # That parser drops numeric row names, which could be the labels in another order.
            if matrix.row_names or not matrix.column_names:
                return _label_cells(matrix, matrix_type)
        raise


def _is_vector(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1


def _convert_json(raw: Any, matrix_type: MatrixType) -> RawMatrix:
    if not raw or not isinstance(raw, list | dict):
        raise AnswerParseError("This is not a matrix.")
    rows = list(raw.values()) if isinstance(raw, dict) else raw
    row_names = list(raw) if isinstance(raw, dict) else None
    if len(rows) > _MAX_AXIS_LENGTH:
        raise AnswerParseError(f"There are {len(rows):,} rows here.")
    if all(isinstance(row, list) for row in rows):
        return RawMatrix(rows, row_names)
    if not all(isinstance(row, dict) for row in rows):
        raise AnswerParseError("A list of values doesn't show where each row ends.")
    names = list(dict.fromkeys(name for row in rows for name in row))
    if not 0 < len(names) <= _MAX_AXIS_LENGTH:
        raise AnswerParseError(f"There are {len(names):,} columns here.")
    columns = {name: [row.get(name) for row in rows] for name in names}
    if row_names and any(map(_is_text, columns[names[0]])):
        row_names = None  # The keys are row numbers, and a column holds the names.
    if row_names is None:
        return _convert_columns(columns, matrix_type)
    return RawMatrix([[row.get(name) for name in names] for row in rows], row_names, names)


def _convert_columns(columns: dict[str, list[Any]], matrix_type: MatrixType) -> RawMatrix:
    """Convert a data frame, which is long or has one column for each of the matrix's."""
    row_names = columns.pop(ROW_NAME_COLUMN, None)
    if row_names is None and _is_long_table(list(columns.values())):
        return _convert_long_table(columns)
    row_title = ""
    if row_names is None and _has_name_column(columns, matrix_type):
        row_title = next(iter(columns))
        row_names = columns.pop(row_title)
    cells = [list(row) for row in zip(*columns.values(), strict=True)]
    return RawMatrix(cells, row_names and list(map(str, row_names)), list(columns), row_title)


def _is_long_table(columns: list[list[Any]]) -> bool:
    if len(columns) != 3:
        return False
    first, second, _ = columns
    has_repeats = all(len(set(map(str, column))) < len(column) for column in (first, second))
    return any(map(_is_text, second)) or (has_repeats and len(first) > 2)


def _convert_long_table(columns: dict[str, list[Any]]) -> RawMatrix:
    """Convert the columns row, column and value, as `as.data.frame(table(x, y))` gives them."""
    (row_title, rows), (column_title, names), (_, values) = columns.items()
    rows, names = list(map(str, rows)), list(map(str, names))
    cells = dict(zip(zip(rows, names, strict=True), values, strict=True))
    if len(cells) < len(values):
        raise AnswerParseError("A cell appears twice.")
    rows, names = list(dict.fromkeys(rows)), list(dict.fromkeys(names))
    grid = [[cells.get((row, name)) for name in names] for row in rows]
    return RawMatrix(grid, rows, names, row_title, column_title)


def _has_name_column(columns: dict[str, list[Any]], matrix_type: MatrixType) -> bool:
    first_name, *other_names = columns
    labels = {label.casefold() for label in (*matrix_type.rows, *matrix_type.columns)}
    if first_name.casefold() in labels or not other_names:
        return False
    return (
        any(map(_is_text, columns[first_name]))
        or len(columns) > len(matrix_type.columns)
        or all(name.casefold() in labels for name in other_names)
    )


def _is_text(cell: Any) -> bool:
    return isinstance(cell, bool) or (isinstance(cell, str) and not is_number(cell))


def _label_cells(matrix: RawMatrix, matrix_type: MatrixType) -> dict[str, Any]:
    if not matrix.cells or len({len(row) for row in matrix.cells}) != 1 or not matrix.cells[0]:
        raise AnswerParseError("The matrix's rows differ in length.")
    if _is_transposed(matrix, matrix_type):
        matrix = matrix.transpose()
    rows = _match_axis(matrix.row_names, len(matrix.cells), matrix_type.rows, "row")
    columns = _match_axis(matrix.column_names, len(matrix.cells[0]), matrix_type.columns, "column")
    return {
        format_cell_label(row, column): cell
        for row, cells in zip(rows, matrix.cells, strict=True)
        for column, cell in zip(columns, cells, strict=True)
        if row is not None and column is not None
    }


def _is_transposed(matrix: RawMatrix, matrix_type: MatrixType) -> bool:
    """Return whether the labels, or else the titles, or else the shape say so."""
    rows, columns = matrix_type.rows, matrix_type.columns
    row_names, column_names = matrix.row_names or [], matrix.column_names or []
    as_given = _count_common(row_names, rows) + _count_common(column_names, columns)
    transposed = _count_common(row_names, columns) + _count_common(column_names, rows)
    if as_given != transposed:
        return transposed > as_given
    if _count_common([matrix.row_title], [matrix_type.column_title]) or _count_common(
        [matrix.column_title], [matrix_type.row_title]
    ):
        return split_words(matrix_type.row_title) != split_words(matrix_type.column_title)
    shape = len(matrix.cells), len(matrix.cells[0])
    return len(rows) != len(columns) and shape == (len(columns), len(rows))


def _count_common(names: Sequence[str], labels: Sequence[str]) -> int:
    return len((set(map(split_words, names)) & set(map(split_words, labels))) - {()})


def _match_axis(
    names: list[str] | None, length: int, labels: tuple[str, ...], noun: str
) -> Sequence[str | None]:
    """Return the label of each of `length` rows or columns, with None for a margin."""
    if names is None:
        if length != len(labels):
            raise AnswerParseError(f"This needs {len(labels)} {noun}s, and has {length}.")
        return labels
    margin_names = _MARGIN_NAMES - {label.casefold() for label in labels}
    if len(names) > 1 and names[-1].casefold() in margin_names:
        return [*_match_axis(names[:-1], length - 1, labels, noun), None]
    matches = _match_names(names, labels)
    if None in matches or len(set(matches)) < len(names):
        raise AnswerParseError(
            f"The {noun}s are named {format_quoted_list(names, _MAX_LISTED_NAMES)}."
        )
    return matches


def _match_names(names: list[str], labels: tuple[str, ...]) -> Sequence[str | None]:
    if are_position_labels(labels):
        if len(names) != len(labels):
            return [None]  # Whether the names count from 0 or from 1 is unknown.
        order = sorted(names, key=int) if all(map(str.isdecimal, names)) else names
        return [labels[order.index(name)] for name in names]
    by_name = {label.casefold(): label for label in labels}
    if all(name.casefold() in by_name for name in names):
        return [by_name[name.casefold()] for name in names]
    by_truth_value = {_TRUTH_VALUES.get(label.casefold()): label for label in labels}
    truth_values = [_TRUTH_VALUES.get(name.casefold()) for name in names]
    if by_truth_value.keys() == {False, True} and None not in truth_values:
        return [by_truth_value[value] for value in truth_values]
    return match_labels(names, labels) if len(names) == len(labels) else [None]
