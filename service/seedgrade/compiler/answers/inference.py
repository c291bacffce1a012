"""Chooses a part's answer type from its comment and from its values on several seeds."""

import math
import statistics
from collections.abc import Iterable, Sequence
from typing import NotRequired, TypedDict

from seedgrade.catalog.compiled import limits
from seedgrade.catalog.compiled.answer_specs import (
    ChoiceSpec,
    ComputedSpec,
    CountsSpec,
    MatrixSpec,
    NumberSpec,
    NumbersSpec,
    RangeSpec,
)
from seedgrade.compiler.answers.tables import (
    AnswerTable,
    AnswerValueError,
    LabelTuple,
    create_positional_labels,
)
from seedgrade.compiler.sources.answer_comments import AnswerOptions

_RANGE_STANDARD_DEVIATIONS = 4
_RANGE_TAIL_FACTOR = 1.5


class _Tolerance(TypedDict):
    absolute: float | None
    relative: float | None
    accepts_digits: NotRequired[bool]


def infer_spec(
    options: AnswerOptions,
    tables: Sequence[AnswerTable],
    rounding_digits: int | None,
    input_digits: Sequence[int],
) -> ComputedSpec:
    """Return the answer type of a part. `tables[0]` is its value on the source's own seeds.

    `rounding_digits` are the decimal places at which the value is displayed, and `input_digits`
    those to which its inputs are rounded. A range part gets the type of its values;
    `create_range_spec` converts that.

    Raises:
        AnswerValueError: The value does not fit the kind that `options` names, or any kind.
    """
    first = tables[0]
    if len(first.values) > limits.MAX_VALUES_PER_PART:
        raise AnswerValueError(
            f"gives {len(first.values)} values; the limit is {limits.MAX_VALUES_PER_PART}"
        )
    if options.options or options.kind == "choice" or _is_categorical(first, options):
        return ChoiceSpec(options=options.options or _infer_options(first))
    has_tolerance = options.absolute is not None or options.relative is not None
    is_counts = options.kind == "counts" or (
        options.kind in (None, "matrix")
        and not has_tolerance
        and all(table.is_integer and min(map(_get_number, table.values)) >= 0 for table in tables)
    )
    if is_counts and not all(_get_number(cell).is_integer() for cell in first.values):
        raise AnswerValueError("has kind: counts, but its values are not whole numbers")
    tolerance = _choose_tolerance(options, tables, rounding_digits, input_digits)
    observed = tables if is_counts and first.is_frequency else tables[:1]
    rows = _merge_labels([options.labels or options.rows, *(table.rows for table in observed)])
    spec: ComputedSpec
    if first.is_matrix:
        columns = _merge_labels([options.columns, *(table.columns for table in observed)])
        rows = rows or create_positional_labels(len(first.cells))
        columns = columns or create_positional_labels(len(first.cells[0]))
        if min(len(rows), len(columns)) < 2:
            raise AnswerValueError("gives a table with one row or column; make its inputs factors")
        row_title, column_title = (*first.titles, "", "")[:2]
        spec = MatrixSpec(
            rows=rows,
            columns=columns,
            row_title=row_title,
            column_title=column_title,
            counts=is_counts,
            **(_Tolerance(absolute=None, relative=None) if is_counts else tolerance),
        )
    elif is_counts and len(rows) > 1:
        spec = CountsSpec(labels=rows)
    elif len(first.cells) > 1:
        spec = NumbersSpec(labels=rows or create_positional_labels(len(first.cells)), **tolerance)
    else:
        spec = NumberSpec(**tolerance)
    compatible = {"range": ("number", "numbers"), "counts": ("counts", "matrix", "numbers")}
    if options.kind and spec.kind not in compatible.get(options.kind, (options.kind,)):
        raise AnswerValueError(f"has kind: {options.kind}, but its value is of kind {spec.kind}")
    return spec


def create_range_spec(spec: ComputedSpec, samples: Sequence[Sequence[float]]) -> RangeSpec:
    """Return the bounds of what correct runs give, estimated from `samples` of the values.

    Each bound is the wider of a multiple of the standard deviation, and of the extreme sample
    extended away from the median, which allows for skewed distributions.
    """
    lows, highs = [], []
    for column in zip(*samples, strict=True):
        mean, median = statistics.fmean(column), statistics.median(column)
        margin = _RANGE_STANDARD_DEVIATIONS * statistics.stdev(column)
        lows.append(min(mean - margin, median - _RANGE_TAIL_FACTOR * (median - min(column))))
        highs.append(max(mean + margin, median + _RANGE_TAIL_FACTOR * (max(column) - median)))
    labels = spec.labels if isinstance(spec, NumbersSpec) else ()
    return RangeSpec(labels=labels, low=tuple(lows), high=tuple(highs))


def _get_number(cell: object) -> float:
    return float(cell) if isinstance(cell, int | float) else 0.0


def _is_categorical(table: AnswerTable, options: AnswerOptions) -> bool:
    is_scalar = len(table.values) == 1
    return options.kind is None and is_scalar and isinstance(table.values[0], str | bool)


def _infer_options(table: AnswerTable) -> LabelTuple:
    if isinstance(table.values[0], bool):
        return ("TRUE", "FALSE")
    if len(table.levels) > 1:
        return table.levels
    raise AnswerValueError(
        f"gives {str(table.values[0])[:40]!r}; list the choices in its comment, as in "
        "options: [linear, cubic], or give it a rubric for a person to grade it"
    )


def _choose_tolerance(
    options: AnswerOptions,
    tables: Sequence[AnswerTable],
    rounding_digits: int | None,
    input_digits: Sequence[int],
) -> _Tolerance:
    if options.absolute is not None or options.relative is not None:
        return _Tolerance(absolute=options.absolute, relative=options.relative)
    if all(table.is_integer for table in tables):
        return _Tolerance(absolute=0, relative=None)
    values = [_get_number(cell) for table in tables for cell in table.values]
    for digits in input_digits:
        # The key itself was rounded earlier, so an unrounded answer differs from it.
        if all(math.isclose(value, round(value, digits), rel_tol=1e-12) for value in values):
            return _Tolerance(absolute=10.0**-digits / 2, relative=None, accepts_digits=True)
    if rounding_digits is not None:
        # The default comparison needs three significant digits, which this rounding may not leave.
        unit = 10.0**-rounding_digits
        if any(0 < abs(value) < 100 * unit for value in values):
            return _Tolerance(absolute=unit / 2, relative=None, accepts_digits=True)
    return _Tolerance(absolute=None, relative=None)


def _merge_labels(label_tuples: Iterable[LabelTuple | None]) -> LabelTuple:
    """Return every label, in the order of the longest tuple and then of first occurrence."""
    ordered = sorted(filter(None, label_tuples), key=len, reverse=True)
    return tuple(dict.fromkeys(label for labels in ordered for label in labels))
