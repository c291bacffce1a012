"""Parsing of one part's answer into the ranges of answer-key values that it matches."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from reference.answer_types import (
    AnswerType,
    AnswerValues,
    Choice,
    Counts,
    Number,
    Numbers,
    NumericType,
    UploadType,
)
from reference.matrix_types import MatrixType
from seedgrade.formatting import format_list, quote_value
from seedgrade.grading.parsing.console_output import parse_console_output
from seedgrade.grading.parsing.labels import are_position_labels, match_option
from seedgrade.grading.parsing.matrices import flatten_matrix
from seedgrade.grading.parsing.numbers import (
    MIN_SIGNIFICANT_DIGITS,
    AnswerParseError,
    ParsedNumber,
    parse_number,
)
from seedgrade.grading.parsing.shapes import (
    CellsByLabel,
    PositionalCells,
    extract_labelled_cells,
    extract_single_cell,
    is_blank,
    strip_captions,
)
from seedgrade.grading.parsing.uploads import describe_upload_format, parse_upload
from seedgrade.grading.range_types import RangeType

MIN_RELATIVE_TOLERANCE = 1e-6
MAX_PROSE_LENGTH = 20_000
_MAX_COUNT = 10**9
_MIN_REPLICATION_ROWS = 10  # Fewer rows are more likely separate metrics than replications.
_MIN_FIXED_DECIMALS = 4  # With fewer, a short value such as 0.05 may well be exact.
_ROUNDING_ERROR_RANGE = (1e-20, 1e-14)  # Relative to the answer's largest value.
_MAX_ROUNDING_ERROR = 1e-12  # Otherwise 10 beside 1e16 would match every key from 0 to 10.
_COUNT_COLUMN_WORDS = "count freq n wins times"

Interval = tuple[float, float]
_UNBOUNDED: Interval = (-math.inf, math.inf)
_OMITTED_NUMBER = (None, 0.0, 0)  # The value, unit and digits of an omitted label.


@dataclass(slots=True)
class ParsedAnswer:
    """One part's parsed answer. Equality compares only `values`.

    Attributes:
        values: The submitted values, with `None` for an omitted label.
        ranges: For each value, the inclusive interval of answer-key values that it matches.
        units: For each number, the place value of its last significant digit.
        has_too_few_digits: Whether a number has fewer than `MIN_SIGNIFICANT_DIGITS` digits, in a
            part with no explicit tolerance.
        digits: For each number, its significant digits as typed, including trailing zeros.
    """

    values: tuple[float | str | None, ...]
    ranges: tuple[Interval, ...] = field(default=(), compare=False)
    units: AnswerValues = field(default=(), compare=False)
    has_too_few_digits: bool = field(default=False, compare=False)
    digits: tuple[int, ...] = field(default=(), compare=False)

    def matches_key(self, expected: AnswerValues) -> bool:
        """Return whether every submitted value matches `expected`, ignoring omitted labels."""
        for (low, high), value in zip(self.ranges, expected, strict=True):
            if not low <= value <= high:
                return False
        return True

    def compare_values(self, expected: AnswerValues) -> list[bool]:
        """Return for each value whether it was submitted and matches `expected`."""
        return [
            submitted is not None and low <= value <= high
            for submitted, (low, high), value in zip(
                self.values, self.ranges, expected, strict=True
            )
        ]


def parse_answer(answer_type: AnswerType, raw: Any, count_total: float = 0) -> ParsedAnswer:
    """Parse the JSON value `raw` as an answer of `answer_type`.

    `count_total` is the expected sum of a `Counts` part, used to convert fractions to counts.

    Raises:
        AnswerParseError: `raw` is invalid or ambiguous. The message states the expected format.
    """
    try:
        if isinstance(answer_type, MatrixType):
            raw = flatten_matrix(raw, answer_type)
        if isinstance(answer_type, Number):
            return _build_numeric_answer(answer_type, [_parse_single_number(raw)])
        if isinstance(answer_type, Numbers):
            return _parse_numbers(answer_type, raw)
        if isinstance(answer_type, Counts):
            return _parse_counts(answer_type, raw, count_total)
        if isinstance(answer_type, Choice):
            return _parse_choice(answer_type, raw)
        if isinstance(answer_type, UploadType):
            return ParsedAnswer(parse_upload(answer_type, raw))
        return _parse_prose(raw)
    except AnswerParseError as error:
        raise AnswerParseError(f"{error} {_describe_expected_format(answer_type)}") from None


def describe_count_mismatch(answer: ParsedAnswer, count_total: float) -> str:
    """Return why the counts can't be an answer if they don't sum to `count_total`, else ""."""
    total = sum([value for value in answer.values if isinstance(value, float)])
    if total == count_total:
        return ""
    return (
        f"These counts add up to {total:,.0f}, and should add up to {count_total:,.0f}. Check the "
        "number of replications or rows, and that each is counted once."
    )


def compute_accepted_range(answer_type: NumericType, number: ParsedNumber) -> Interval:
    """Return the inclusive interval of answer-key values for which `number` is correct."""
    magnitude = abs(number.value)
    low = high = magnitude
    if answer_type.absolute is not None:
        low, high = magnitude - answer_type.absolute, magnitude + answer_type.absolute
    elif answer_type.relative is not None:
        low = magnitude / (1 + answer_type.relative)
        high = magnitude / (1 - answer_type.relative) if answer_type.relative < 1 else math.inf
    if answer_type.accepts_digits:
        # Rounded or truncated. A value one full unit higher would truncate to the next digit.
        next_value = magnitude + number.unit * (1 - 1e-9)
        low = min(low, magnitude - number.unit / 2, magnitude / (1 + MIN_RELATIVE_TOLERANCE))
        high = max(high, next_value, magnitude / (1 - MIN_RELATIVE_TOLERANCE))
    # Allow for floating-point representation error, so that 9.3 is within 0.1 of 9.2.
    margin = 4 * math.ulp(max(magnitude, abs(low)))
    return (low - margin, high + margin) if number.value >= 0 else (-high - margin, margin - low)


def _parse_single_number(raw: Any) -> ParsedNumber:
    cell = extract_single_cell(strip_captions(raw))
    try:
        return parse_number(cell)
    except AnswerParseError:
        if not isinstance(cell, str) or len(cell.split()) + cell.count("=") < 2:
            raise
    return parse_number(extract_single_cell(strip_captions(parse_console_output(cell))))


def _parse_numbers(answer_type: Numbers, raw: Any) -> ParsedAnswer:
    if _has_canonical_shape(raw, answer_type, float):
        return _build_numeric_answer(answer_type, list(map(parse_number, raw.values())))
    cells = _extract_nonblank_cells(raw, answer_type, answer_type.of)
    lengths = {len(column) for column in cells.values()}
    if lengths != {1} and not (answer_type.mean_of_rows and min(lengths) >= _MIN_REPLICATION_ROWS):
        raise AnswerParseError("There is more than one value for a label.")
    if len(lengths) > 1:
        raise AnswerParseError("The table's columns differ in length.")
    answer = _build_numeric_answer(
        answer_type,
        [_compute_mean(_parse_column(name, cells.get(name, []))) for name in answer_type.labels],
    )
    if answer.has_too_few_digits and _has_fixed_decimals(cells):
        raise AnswerParseError(
            "Rounding to a fixed number of decimals left a small value with too few digits. "
            "Print more digits, with signif(x, 6) in R or the format .6g in Python."
        )
    return answer


def _has_fixed_decimals(cells: CellsByLabel) -> bool:
    """Return whether every cell is text with the same large number of decimals."""
    decimals = [str(column[0]).partition(".")[2] for column in cells.values()]
    is_text = all(isinstance(column[0], str) for column in cells.values())
    if not is_text or len(decimals) < 2 or not all(map(str.isdecimal, decimals)):
        return False
    return len(set(map(len, decimals))) == 1 and len(decimals[0]) >= _MIN_FIXED_DECIMALS


def _build_numeric_answer(
    answer_type: NumericType, numbers: list[ParsedNumber | None]
) -> ParsedAnswer:
    values, units, digits = zip(*[number or _OMITTED_NUMBER for number in numbers], strict=True)
    ranges = [
        compute_accepted_range(answer_type, number) if number else _UNBOUNDED for number in numbers
    ]
    has_too_few_digits = False
    if not answer_type.has_tolerance:
        magnitudes = [abs(number.value) for number in numbers if number]
        if min(magnitudes) < _MAX_ROUNDING_ERROR:
            _extend_rounding_errors_to_zero(numbers, ranges)
        has_too_few_digits = min([n.digits for n in numbers if n]) < MIN_SIGNIFICANT_DIGITS
    if isinstance(answer_type, RangeType):
        ranges = list(map(_extend_to_bounds, ranges, answer_type.bounds, strict=True))
    return ParsedAnswer(values, tuple(ranges), units, has_too_few_digits, digits)


def _extend_to_bounds(interval: Interval, bounds: Interval) -> Interval:
    """Let a number that could be a rounded value within `bounds` match every key within them."""
    if interval[0] <= bounds[1] and bounds[0] <= interval[1]:
        return min(interval[0], bounds[0]), max(interval[1], bounds[1])
    return interval


def _extend_rounding_errors_to_zero(
    numbers: list[ParsedNumber | None], ranges: list[Interval]
) -> None:
    """Let a value such as 1e-17 beside 0.12 match 0, which floating-point arithmetic missed."""
    magnitudes = [abs(number.value) if number else 0.0 for number in numbers]
    smallest, largest = (ratio * max(magnitudes) for ratio in _ROUNDING_ERROR_RANGE)
    for index, magnitude in enumerate(magnitudes):
        if smallest < magnitude < min(largest, _MAX_ROUNDING_ERROR):
            low, high = ranges[index]
            ranges[index] = min(low, 0.0), max(high, 0.0)


def _compute_mean(column: list[ParsedNumber]) -> ParsedNumber | None:
    if len(column) < 2:
        return column[0] if column else None
    values, units, _ = zip(*column, strict=True)
    # Cap the unit at that of three digits, or large rows that cancel would match any answer key.
    rounded_mean = parse_number(f"{fmean(values):.2e}")
    return ParsedNumber(fmean(values), min(fmean(units), rounded_mean.unit), MIN_SIGNIFICANT_DIGITS)


def _parse_counts(answer_type: Counts, raw: Any, count_total: float) -> ParsedAnswer:
    if (
        _has_canonical_shape(raw, answer_type, int)
        and min(raw.values()) >= 0
        and 1 < sum(raw.values()) < _MAX_COUNT
    ):
        return _build_exact_answer(tuple(map(float, raw.values())))
    cells = _extract_nonblank_cells(raw, answer_type, _COUNT_COLUMN_WORDS)
    if isinstance(cells, PositionalCells) and not are_position_labels(answer_type.labels):
        raise AnswerParseError(
            "These counts need labels, since table() may have sorted them by name."
        )
    if any(len(column) > 1 for column in cells.values()):
        raise AnswerParseError("There is more than one count for a label.")
    # R's table() omits a label whose count is 0.
    numbers = [_parse_column(label, cells.get(label, [0]))[0] for label in answer_type.labels]
    are_fractions = abs(sum(number.value for number in numbers) - 1) <= sum(
        number.unit for number in numbers
    )
    counts = []
    for label, number in zip(answer_type.labels, numbers, strict=True):
        scale = count_total if are_fractions else 1
        count, tolerance = number.value * scale, number.unit * scale if are_fractions else 1e-9
        if not 0 <= count < _MAX_COUNT or abs(count - round(count)) > tolerance:
            raise AnswerParseError(
                f"{label}: {quote_value(cells[label][0])} is not a possible count."
            )
        counts.append(float(round(count)))
    return _build_exact_answer(tuple(counts))


def _parse_choice(answer_type: Choice, raw: Any) -> ParsedAnswer:
    cell = extract_single_cell(raw)
    option = match_option(str(cell).strip().removeprefix("[1] "), answer_type.options)
    if option is None:
        raise AnswerParseError(f"{quote_value(cell)} is not one of the options.")
    return _build_exact_answer(answer_type.extract_values(option))


def _parse_prose(raw: Any) -> ParsedAnswer:
    paragraphs = raw if isinstance(raw, list) else [raw]
    if not all(isinstance(paragraph, str) for paragraph in paragraphs):
        raise AnswerParseError(f"{quote_value(raw)} is not text.")
    if len(text := "\n".join(paragraphs).strip()) > MAX_PROSE_LENGTH:
        raise AnswerParseError(f"This is over the limit of {MAX_PROSE_LENGTH:,} characters.")
    return ParsedAnswer((text,))


def _build_exact_answer(values: AnswerValues) -> ParsedAnswer:
    return ParsedAnswer(values, tuple(zip(values, values, strict=True)))


def _has_canonical_shape(raw: Any, answer_type: AnswerType, value_type: type) -> bool:
    """Return whether `raw` maps the labels, in order, to values of `value_type` (the fast path)."""
    return (
        type(raw) is dict
        and tuple(raw) == answer_type.labels
        and set(map(type, raw.values())) == {value_type}
    )


def _extract_nonblank_cells(raw: Any, answer_type: AnswerType, quantity: str) -> CellsByLabel:
    cells = extract_labelled_cells(raw, answer_type.labels, quantity)
    for label in [label for label, column in cells.items() if is_blank(column)]:
        del cells[label]
    if not cells:
        raise AnswerParseError("There are no values here.")
    return cells


def _parse_column(label: str, column: list[Any]) -> list[ParsedNumber]:
    try:
        return [parse_number(cell) for cell in column]
    except AnswerParseError as error:
        raise AnswerParseError(f"{label}: {error}") from None


def _describe_expected_format(answer_type: AnswerType) -> str:
    if isinstance(answer_type, UploadType):
        return describe_upload_format(answer_type)
    if isinstance(answer_type, Choice):
        return f"Send one of {format_list(map(quote_value, answer_type.options), 'or')}."
    if isinstance(answer_type, MatrixType):
        rows, columns = format_list(answer_type.rows), format_list(answer_type.columns)
        return f"Send a matrix with the rows {rows}, and the columns {columns}."
    if answer_type.labels:
        description = "a whole count" if isinstance(answer_type, Counts) else "one number"
        return f"Send {description} under each of the labels {format_list(answer_type.labels)}."
    return "Send one number." if isinstance(answer_type, Number) else "Send your answer as text."
