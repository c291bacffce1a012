"""The parsed form of one printed object, and the tests that classify its cells."""

import re
from dataclasses import dataclass, field
from typing import Any

ROW_NAME_COLUMN = "_row"  # The name that jsonlite gives to row names.

VALUE_PATTERN = (
    r"(?:[-+−–]?(?:\d++(?:[.,]\d++)*+\.?|\.\d++)"
    r"(?:[eE][-+−]?\d++|/\d++|[*×x]10(?:\^|\*\*)[-+−]?\d++)?[%L]?|NA|NaN|nan|<NA>|null|-?[Ii]nf)"
)
_VALUE = re.compile(VALUE_PATTERN)
_INTEGER = re.compile(r"\d{1,9}(?:\.0+)?")
_DECIMAL = re.compile(r"\d\.\d++(?!\s?%|\.\d)")
_POSITIONAL_ROW_NAME = re.compile(r"\d+:|\[\d+,\]")
_POSITIONAL_COLUMN_NAME = re.compile(r"\[,\d+\]")


@dataclass(frozen=True, slots=True)
class OutputBlock:
    """One printed object, or one line of text that has no structure.

    Attributes:
        value: A cell, a list of cells, a mapping, a list of records or a list of rows. Cells stay
            text, which keeps their digits. None if the text has no structure.
        text: The lines that were parsed.
        title: The caption printed above or before the object, such as `Test MSE:` or `$linear`.
        expression: The code that printed the object, if it was echoed.
        is_truncated: Whether the printer left out rows or columns.
        segment_text: All the output of the same expression, for a reader that knows its shape.
    """

    value: Any
    text: str
    title: str = ""
    expression: str = ""
    is_truncated: bool = False
    segment_text: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class BlockMatch:
    """What a recognizer found. `end` is the index of the first line after the object."""

    value: Any
    end: int
    title: str = ""
    is_truncated: bool = False


@dataclass(slots=True)
class PrintedTable:
    """A table's cells. `row_names` is empty if the table has none."""

    columns: list[str]
    rows: list[list[str]]
    row_names: list[str]

    def to_value(self, *, has_row_numbers: bool = False) -> Any:
        """Return records, or a mapping for a single row; None if a column name repeats.

        With `has_row_numbers`, the row names are known to be positions and are dropped.
        """
        if len(set(self.columns)) < len(self.columns):
            return None
        keeps_row_names = not has_row_numbers and self._has_meaningful_row_names()
        if all(map(_POSITIONAL_COLUMN_NAME.fullmatch, self.columns)):
            if not keeps_row_names:
                return self.rows
            return build_mapping(self.row_names, self.rows)
        records = [dict(zip(self.columns, row, strict=True)) for row in self.rows]
        if keeps_row_names:
            for record, row_name in zip(records, self.row_names, strict=True):
                record[ROW_NAME_COLUMN] = row_name
        return records[0] if len(records) == 1 else records

    def _has_meaningful_row_names(self) -> bool:
        names = self.row_names
        if not names or all(map(_POSITIONAL_ROW_NAME.fullmatch, names)):
            return False
        if not all(name.isdecimal() for name in names):
            return True
        if is_default_index(names):
            return False
        # Sorting permutes the row numbers. They identify rows only if no column can.
        columns = list(zip(*self.rows, strict=True))
        return len(columns) == 1 or not any(map(_could_identify_rows, columns))


def is_value(token: str) -> bool:
    """Return whether `token` is a printed number or missing value."""
    return _VALUE.fullmatch(token) is not None


def is_integer(token: str) -> bool:
    """Return whether `token` is a non-negative integer, such as `3` or `3.0`."""
    return _INTEGER.fullmatch(token) is not None


def contains_decimal(text: str) -> bool:
    """Return whether `text` has a number with a fractional part, other than a percentage."""
    return _DECIMAL.search(text) is not None


def is_default_index(names: list[str]) -> bool:
    """Return whether `names` count up from 0 or 1, as pandas and R number rows."""
    return any(names == [str(i + first) for i in range(len(names))] for first in (0, 1))


def build_mapping(names: list[str], values: list[Any]) -> dict[str, Any] | None:
    """Pair `names` with `values`; return None if a name repeats."""
    mapping = dict(zip(names, values, strict=True))
    return mapping if len(mapping) == len(names) else None


def _could_identify_rows(column: tuple[str, ...]) -> bool:
    return all(is_integer(cell) or not is_value(cell) for cell in column)
