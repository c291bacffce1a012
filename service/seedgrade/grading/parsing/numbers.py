"""Parsing of one number, as people and programs write it, with its precision."""

import math
import re
import unicodedata
from typing import NamedTuple

from seedgrade.errors import UserError
from seedgrade.formatting import quote_value

MIN_SIGNIFICANT_DIGITS = 3
_DOUBLE_PRECISION_DIGITS = 15
_MAX_TEXT_LENGTH = 80
_MAX_MAGNITUDE = 1e150

_PLAIN_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,3})?")
_PUNCTUATION_TO_ASCII = str.maketrans(dict.fromkeys("−–—‐‑‒", "-") | {"’": "'"})
_WRAPPED_NUMBER = re.compile(
    r"""(?:(?:\#\#|\#>)?\s*\[1\]\s+|[=≈~']\s*)?
        (?:(?:(?:np|numpy)\.)?(?:float|int|array)\d*\()?
        ["']?(?P<number>.*?)(?<![l"')])["']?l?\)?""",
    re.VERBOSE,
)
_FRACTION = re.compile(r"([+-]?[0-9]{1,15}) ?[/⁄] ?(0*[1-9][0-9]{0,14})")
_FRACTION_PRECISION = 1e-9
_POWER_OF_TEN = re.compile(
    r"(?:(?<=[\d.]) ?(?:[*×x·⋅]|\\times|\\cdot) ?10|^(?P<sign>[+-]?)10) ?(?:\^|\*\*) ?"
    r"[({]?(?P<exponent>[+-]?\d{1,3})[)}]?$"
)
_SUPERSCRIPT_EXPONENT = re.compile(r"(?<=[*×x·⋅ ]10)(?=[⁺⁻]?[⁰¹²³⁴-⁹]+\s*$).*")
_GROUPED_NUMBER = re.compile(r"([+-]?[1-9]\d{0,2}([,.' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")


class AnswerParseError(UserError):
    """An answer can't be parsed, so it is reported as invalid rather than incorrect."""


class ParsedNumber(NamedTuple):
    """A number and its precision.

    Attributes:
        value: The number.
        unit: The place value of the last significant digit.
        digits: The number of significant digits as typed.
    """

    value: float
    unit: float
    digits: int


def parse_number(cell: object) -> ParsedNumber:
    """Parse a JSON number, or text such as `9,29`, `21.5%`, `29/200` or `1.5*10^-3`.

    Raises:
        AnswerParseError: `cell` is not one finite number, or its comma is ambiguous.
    """
    is_percentage = False
    if type(cell) is float or type(cell) is int:
        text = repr(cell) if abs(cell) < _MAX_MAGNITUDE else ""
    elif isinstance(cell, str) and len(cell) <= _MAX_TEXT_LENGTH:
        text = cell
        if not _PLAIN_NUMBER.fullmatch(text):
            if fraction := _FRACTION.fullmatch(cell.translate(_PUNCTUATION_TO_ASCII).strip()):
                return _evaluate_fraction(int(fraction[1]), int(fraction[2]))
            text, is_percentage = _normalize_number(cell)
    else:
        text = ""
    value = float(text or "nan")
    if not abs(value) < _MAX_MAGNITUDE:
        raise AnswerParseError(f"{quote_value(cell)} is not a usable number.")

    mantissa, _, exponent = text.partition("e")
    integer_part, _, decimals = mantissa.partition(".")
    digits = (integer_part + decimals).lstrip("+-0")
    if len(digits) > _DOUBLE_PRECISION_DIGITS:  # Drop representation error: 8.972099999999999.
        mantissa, _, exponent = f"{value:.{_DOUBLE_PRECISION_DIGITS - 1}e}".partition("e")
        integer_part, _, decimals = mantissa.partition(".")
        digits = (integer_part + decimals).lstrip("-")
    if not value:
        return ParsedNumber(0.0, 0.0, MIN_SIGNIFICANT_DIGITS)
    # Trailing zeros imply no precision: JSON drops them, and spreadsheets add them.
    digit_count = max(len(digits.rstrip("0")), MIN_SIGNIFICANT_DIGITS)
    unit = math.pow(10, int(exponent or 0) - len(decimals) + len(digits) - digit_count)
    if is_percentage:
        value, unit = value / 100, unit / 100
    return ParsedNumber(value, unit, len(digits))


def is_number(cell: object) -> bool:
    """Return whether `parse_number` accepts `cell`."""
    try:
        parse_number(cell)
    except AnswerParseError:
        return False
    return True


def _evaluate_fraction(numerator: int, denominator: int) -> ParsedNumber:
    """Return a fraction's value, which is exact and so has every digit."""
    value = numerator / denominator
    return ParsedNumber(value, abs(value) * _FRACTION_PRECISION, _DOUBLE_PRECISION_DIGITS)


def _format_exponent(power: re.Match[str]) -> str:
    mantissa = "" if power["sign"] is None else f"{power['sign']}1"
    return f"{mantissa}e{power['exponent']}"


def _normalize_number(cell: str) -> tuple[str, bool]:
    """Return `cell` in plain notation (empty if invalid), and whether it is a percentage."""
    cell = _SUPERSCRIPT_EXPONENT.sub(lambda m: "^" + unicodedata.normalize("NFKC", m[0]), cell)
    if any(unicodedata.category(character) == "No" for character in cell):
        return "", False  # NFKC normalization would turn 3² into 32.
    text = (
        unicodedata.normalize("NFKC", cell)
        .translate(_PUNCTUATION_TO_ASCII)
        .strip("\u200b\ufeff")
        .lower()
    )
    wrapped = _WRAPPED_NUMBER.fullmatch(_POWER_OF_TEN.sub(_format_exponent, text.strip()))
    text = wrapped["number"].strip() if wrapped else ""
    is_percentage = text.endswith("%")
    text = re.sub(r"^([+-]) ", r"\1", text.removesuffix("%").strip())
    if not _PLAIN_NUMBER.fullmatch(text) and (grouped := _GROUPED_NUMBER.fullmatch(text)):
        integer_part, separator, decimals = grouped.groups()
        if separator == "," and not decimals and integer_part.count(",") == 1:
            alternatives = f"{integer_part.replace(',', '.')} or {integer_part.replace(',', '')}"
            raise AnswerParseError(
                f"{quote_value(cell)} could be {alternatives}; write it without the comma."
            )
        text = integer_part.replace(separator, "") + (f".{decimals}" if decimals else "")
    text = text.replace(",", ".")
    return (text if _PLAIN_NUMBER.fullmatch(text) else ""), is_percentage
