"""Requiring more than three significant digits of an answer. Nothing here reads an answer key."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from reference.answer_types import NumericType
from seedgrade.formatting import format_list
from seedgrade.grading.parsing.answers import ParsedAnswer, compute_accepted_range
from seedgrade.grading.parsing.numbers import ParsedNumber

_SUGGESTED_DIGITS = 10


def round_to_digits(value: float, digits: int) -> ParsedNumber:
    """Return `value` as if it were typed with `digits` significant digits."""
    rounded = float(f"{value:.{digits - 1}e}")
    return ParsedNumber(rounded, _compute_unit(rounded, digits), digits)


def count_digits(answer: ParsedAnswer) -> list[int]:
    """Return each value's significant digits, including typed trailing zeros; 0 if omitted."""
    counts = []
    for value, unit, typed in zip(answer.values, answer.units, answer.digits, strict=True):
        if isinstance(value, float) and value:
            counts.append(max(typed, _get_exponent(value) - _get_exponent(unit * 1.001) + 1))
        else:
            counts.append(0)
    return counts


def describe_missing_digits(
    answer_type: NumericType, answer: ParsedAnswer, required_digits: Sequence[int]
) -> str:
    """Return a request for more digits, or an empty string if every value has enough.

    JSON and R drop a trailing zero, so a value may be one digit short if another value of the
    answer has both more digits and more decimals.
    """
    counts = count_digits(answer)
    finest_unit = min((unit for unit in answer.units if unit), default=0.0)
    short_indexes = []
    for index, (count, required) in enumerate(zip(counts, required_digits, strict=True)):
        lost_a_zero = max(counts) > count == required - 1 and answer.units[index] > 2 * finest_unit
        if 0 < count < required and not lost_a_zero:
            short_indexes.append(index)
    if not short_indexes:
        return ""
    subject = "this value"
    if answer_type.labels:
        subject = format_list(answer_type.labels[index] for index in short_indexes)
    return (
        f"Give {subject} to at least {max(required_digits)} significant digits; no attempt was "
        f"used. Print more with format(x, digits = {_SUGGESTED_DIGITS}) in R, or "
        f'f"{{x:.{_SUGGESTED_DIGITS}g}}" in Python. If the further digits are zeros, type them, '
        "and in JSON or code put the number in quotes."
    )


def narrow_ranges(
    answer_type: NumericType, answer: ParsedAnswer, required_digits: Sequence[int]
) -> ParsedAnswer:
    """Return `answer` with each value compared at no fewer than its `required_digits`.

    Otherwise trailing zeros would satisfy the requirement, and match as widely as three digits.
    """
    ranges, units = list(answer.ranges), list(answer.units)
    for index, (value, digits) in enumerate(zip(answer.values, required_digits, strict=False)):
        if not (digits and isinstance(value, float) and value):
            continue
        unit = _compute_unit(value, digits)
        if units[index] > 2 * unit:
            units[index] = unit
            ranges[index] = compute_accepted_range(answer_type, ParsedNumber(value, unit, digits))
    return replace(answer, ranges=tuple(ranges), units=tuple(units))


def _compute_unit(value: float, digits: int) -> float:
    return 10.0 ** (_get_exponent(value) - digits + 1) if value else 0.0


def _get_exponent(value: float) -> int:
    return Decimal(repr(value)).adjusted()
