"""The answer types whose values form a matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reference.answer_types import AnswerType, AnswerValues, Counts, Numbers


class MatrixType(AnswerType):
    """Base class of matrices. `labels` names the cells in row-major order, as `row/column`.

    Attributes:
        rows: The row labels.
        columns: The column labels.
        row_title: The name of the rows' dimension, or an empty string.
        column_title: The name of the columns' dimension, or an empty string.
    """

    name = "matrix"
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    row_title: str
    column_title: str

    def extract_values(self, result: Any) -> AnswerValues:
        """Flatten a two-dimensional `result` by position.

        Raises:
            ValueError: If `result` has another shape.
        """
        values = np.asarray(result, dtype=float)
        shape = len(self.rows), len(self.columns)
        if values.shape != shape:
            raise ValueError(f"the result must have the shape {shape}, got {values.shape}")
        return tuple(values.ravel().tolist())

    def format_answer(self, values: AnswerValues) -> object:
        """Map each row label to a mapping of the row's values by column label."""
        cells = map(round, values) if isinstance(self, Counts) else iter(values)
        return {row: {column: next(cells) for column in self.columns} for row in self.rows}

    def _set_dimensions(
        self, rows: Sequence[object], columns: Sequence[object], row_title: str, column_title: str
    ) -> list[str]:
        """Set the attributes, and return the cells' labels."""
        self.rows, self.columns = tuple(map(str, rows)), tuple(map(str, columns))
        self.row_title, self.column_title = row_title, column_title
        if min(len(self.rows), len(self.columns)) < 2:
            raise ValueError(
                f"rows and columns must each have two or more labels, got {rows} and {columns}"
            )
        return [format_cell_label(row, column) for row in self.rows for column in self.columns]


class Matrix(MatrixType, Numbers):
    """A matrix of numbers, each worth an equal fraction of the points.

    Args:
        rows: Two or more distinct row labels.
        columns: Two or more distinct column labels.
        row_title: The name of the rows' dimension.
        column_title: The name of the columns' dimension.
        absolute: The absolute tolerance.
        relative: The relative tolerance.
    """

    def __init__(
        self,
        rows: Sequence[object],
        columns: Sequence[object],
        *,
        row_title: str = "",
        column_title: str = "",
        absolute: float | None = None,
        relative: float | None = None,
    ) -> None:
        labels = self._set_dimensions(rows, columns, row_title, column_title)
        Numbers.__init__(self, *labels, absolute=absolute, relative=relative)


class CountMatrix(MatrixType, Counts):
    """A matrix of counts, such as a confusion matrix, compared exactly and scored as a whole.

    The arguments are those of `Matrix`, without a tolerance.
    """

    def __init__(
        self,
        rows: Sequence[object],
        columns: Sequence[object],
        *,
        row_title: str = "",
        column_title: str = "",
    ) -> None:
        Counts.__init__(self, *self._set_dimensions(rows, columns, row_title, column_title))


def format_cell_label(row: str, column: str) -> str:
    """Return the label of a matrix's cell."""
    return f"{row}/{column}"
