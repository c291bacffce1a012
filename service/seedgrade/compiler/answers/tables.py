"""Normalizes a worker's value to a labelled table, and flattens it to a part's stored values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.answer_specs import (
    ChoiceSpec,
    ComputedSpec,
    CountsSpec,
    MatrixSpec,
    NumberSpec,
)
from seedgrade.compiler.execution.protocol import Cell, RawValue
from seedgrade.compiler.script import Script
from seedgrade.formatting import format_count

type LabelTuple = tuple[str, ...]

_FREQUENCY_COLUMNS = (["n"], ["N"], ["Freq"], ["count"])
_LABEL_SYNONYMS = {"const": "intercept", "true": "1", "false": "0"}


class AnswerValueError(Exception):
    """A value that can't be an answer. The message follows "part ID"."""


@dataclass(frozen=True)
class AnswerTable:
    """`cells[row][column]`, with None for an unlabelled axis. A vector is a single column.

    `is_frequency` marks a table of counts, which omits the labels that did not occur.
    """

    cells: list[list[Cell]]
    rows: LabelTuple | None
    columns: LabelTuple | None
    is_matrix: bool
    is_frequency: bool
    titles: LabelTuple
    levels: LabelTuple

    @property
    def values(self) -> list[Cell]:
        """The cells in row-major order."""
        return [cell for row in self.cells for cell in row]

    @property
    def is_integer(self) -> bool:
        """Whether the language gave every cell an integer type."""
        return all(type(cell) is int for cell in self.values)


def create_table(script: Script, part_id: str, raw: RawValue) -> AnswerTable:
    """Normalize `raw`, with the labels that the part's comment or expression gives it.

    Raises:
        AnswerValueError: `raw` is empty or is not a scalar, a vector or a matrix.
    """
    if raw.unsupported:
        raise AnswerValueError(
            f"gives {raw.unsupported}; mark a number, a vector, a table or an option, such as one "
            "of its elements"
        )
    columns, column_labels, row_labels = raw.columns, raw.column_labels, raw.row_labels
    if not columns or not columns[0]:
        raise AnswerValueError("gives an empty value")
    # The leading text columns of a data frame label its rows.
    key_count = next(
        (index for index, column in enumerate(columns) if not isinstance(column[0], str | bool)), 0
    )
    if not key_count and _has_numeric_key(raw):
        key_count = 1
    if key_count:
        keys = zip(*columns[:key_count], strict=True)
        row_labels = [" ".join(map(_format_cell, key)) for key in keys]
        columns, column_labels = columns[key_count:], column_labels and column_labels[key_count:]
    cells = [list(row) for row in zip(*columns, strict=True)]
    is_integer = all(type(cell) is int for cell in cells[0])
    is_frequency = raw.is_frequency and is_integer
    is_matrix = raw.dimensions == 2 and (is_frequency or min(len(cells), len(columns)) > 1)
    if key_count and column_labels in _FREQUENCY_COLUMNS:
        is_frequency = is_integer
    if not is_matrix and len(columns) > 1:
        cells, row_labels = [[cell] for cell in cells[0]], column_labels
    table = AnswerTable(
        cells,
        _clean_labels(row_labels),
        _clean_labels(column_labels) if is_matrix else None,
        is_matrix,
        is_frequency,
        tuple(raw.titles),
        tuple(raw.levels),
    )
    return _apply_written_labels(script, part_id, table)


def _has_numeric_key(raw: RawValue) -> bool:
    """Return whether a table's first column enumerates its rows, as a year or a degree does."""
    if not raw.column_labels or raw.row_labels or min(len(raw.columns), len(raw.columns[0])) < 2:
        return False
    keys, *others = ([c for c in column if isinstance(c, int | float)] for column in raw.columns)
    is_enumeration = keys == sorted(set(keys)) == raw.columns[0] and all(k % 1 == 0 for k in keys)
    has_measurements = any(cell % 1 for column in others for cell in column)
    return is_enumeration and (has_measurements or raw.column_labels[1:] in _FREQUENCY_COLUMNS)


def _format_cell(cell: Cell) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _apply_written_labels(script: Script, part_id: str, table: AnswerTable) -> AnswerTable:
    options = script.get_comment(part_id).options
    rows, columns = options.labels or options.rows, options.columns
    expression = script.get_answer_node(part_id)
    keywords = [argument.name for argument in expression.arguments]
    if not rows and expression.is_call("c", "list") and len(keywords) == len(table.cells):
        # R would name `c(slope = coef(fit)[2])` "slope.x".
        rows = _clean_labels(keywords) if all(keywords) else None
    printed_labels = script.captures[part_id].labels
    if not rows and len(printed_labels) == len(table.cells):
        rows = printed_labels
    if rows and not (table.is_frequency and set(table.rows or ()) <= set(rows)):
        if len(rows) != len(table.cells):
            raise AnswerValueError(
                f"has {len(rows)} labels for {format_count(len(table.cells), 'value')}"
            )
        table = replace(table, rows=rows)
    if columns and not (table.is_frequency and set(table.columns or ()) <= set(columns)):
        if len(columns) != len(table.cells[0]):
            raise AnswerValueError(f"has {len(columns)} labels for {len(table.cells[0])} columns")
        table = replace(table, columns=columns)
    return table


def _clean_labels(labels: Sequence[str] | None) -> LabelTuple | None:
    if not labels:
        return None
    cleaned = tuple(
        label.strip()[: limits.MAX_LABEL_LENGTH] or str(position)
        for position, label in enumerate(labels, 1)
    )
    return cleaned if len({label.casefold() for label in cleaned}) == len(cleaned) else None


def create_positional_labels(count: int) -> LabelTuple:
    """Return the labels of an unlabelled axis."""
    return tuple(str(position) for position in range(1, count + 1))


def encode_table(spec: ComputedSpec, table: AnswerTable, is_strict: bool) -> tuple[float, ...]:
    """Flatten `table` in the order of the labels of `spec`.

    A key is encoded with `is_strict`. A mutant is not: as a student would, it can omit a label or
    send its values under the expected labels.

    Raises:
        AnswerValueError: `table` does not fit `spec`.
    """
    if isinstance(spec, ChoiceSpec):
        return (_find_option(spec.options, table),)
    if isinstance(spec, MatrixSpec) != table.is_matrix:
        raise AnswerValueError("changes between a matrix and a vector")
    rows: Sequence[int | None]
    columns: Sequence[int | None] = [0]
    if isinstance(spec, MatrixSpec):
        can_omit = (spec.counts and table.is_frequency) or not is_strict
        rows = _align(spec.rows, table.rows, len(table.cells), can_omit, is_strict)
        columns = _align(spec.columns, table.columns, len(table.cells[0]), can_omit, is_strict)
    elif isinstance(spec, NumberSpec) or not spec.labels:
        if len(table.cells) != 1:
            raise AnswerValueError(f"gives {len(table.cells)} values instead of one")
        rows = [0]
    else:
        can_omit = (isinstance(spec, CountsSpec) and table.is_frequency) or not is_strict
        rows = _align(spec.labels, table.rows, len(table.cells), can_omit, is_strict)
    return tuple(
        0.0 if row is None or column is None else _convert_number(table.cells[row][column])
        for row in rows
        for column in columns
    )


def _convert_number(cell: Cell) -> float:
    if isinstance(cell, str):
        raise AnswerValueError(f"gives the text {cell[:40]!r} among its numbers")
    if cell is None or abs(cell) >= limits.MAX_MAGNITUDE:
        raise AnswerValueError("gives a missing or infinite value")
    return float(cell)


def _normalize_label(label: str) -> str:
    text = re.sub(r"[\s()_]|\.0$", "", label.casefold())
    return _LABEL_SYNONYMS.get(text, text)


def _align(
    expected: LabelTuple, actual: LabelTuple | None, count: int, can_omit: bool, is_strict: bool
) -> Sequence[int | None]:
    """Return the position in `actual` of each label in `expected`, or None if it is omitted."""
    if actual == expected:
        return range(count)
    positions = {_normalize_label(label): index for index, label in enumerate(actual or ())}
    aligned = [positions.get(_normalize_label(label)) for label in expected]
    matched_count = len(set(aligned) - {None})
    if matched_count == count and (count == len(expected) or can_omit):
        return aligned
    is_unlabelled = actual is None or expected == create_positional_labels(len(expected))
    if count == len(expected) and (is_unlabelled or not is_strict):
        return range(count)
    if matched_count and not is_strict:
        return aligned
    described = f"the labels {', '.join(actual)}" if actual else f"{count} unlabelled values"
    raise AnswerValueError(f"gives {described} instead of {', '.join(expected)}")


def _find_option(options: LabelTuple, table: AnswerTable) -> float:
    if len(table.values) != 1:
        raise AnswerValueError(f"gives {len(table.values)} values instead of one option")
    (cell,) = table.values
    spellings = [_format_cell(cell)]
    if isinstance(cell, bool):
        spellings.append("yes" if cell else "no")
    spellings += table.rows or ()  # which.min() names the position that it returns.
    folded = [option.casefold() for option in options]
    for spelling in spellings:
        if spelling.casefold() in folded:
            return float(folded.index(spelling.casefold()))
    raise AnswerValueError(f"gives {spellings[0]!r}, which is not among {', '.join(options)}")
