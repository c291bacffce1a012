"""Conversion of cell text to raw answers."""

import re
from collections.abc import Iterable

from seedgrade.grading.parsing.submission_json import InvalidSubmissionError, decode_json

# The missing-value markers of R, pandas and manual data entry.
MISSING_VALUES = frozenset({"", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "-", "—"})

_COMMA_NUMBER = re.compile(r"[-+−–]?(?:\d*|\d{1,3}(?:[. \u00a0\u202f]\d{3})+),\d+(?:[eE][-+]?\d+)?")
_POINT_NUMBER = re.compile(r"[-+−–]?\d*\.\d+(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−–]?[1-9]\d{0,2},\d{3}")
_CANVAS_VARIABLES = re.compile(r"(?:[^,=]+=>[^,]*,)+(?!.*=>)")


def uses_decimal_comma(delimiter: str, cells: Iterable[str]) -> bool:
    """Return whether a comma is the decimal separator, so that "9,294" means 9.294.

    It is if `delimiter` is a semicolon, or if no cell has a decimal point and some cell has a comma
    that cannot be a thousands separator.
    """
    if delimiter == ";":
        return True
    has_evidence = False
    for cell in map(str.strip, cells):
        if _POINT_NUMBER.fullmatch(cell):
            return False
        has_evidence = has_evidence or bool(
            _COMMA_NUMBER.fullmatch(cell) and not _THOUSANDS.fullmatch(cell)
        )
    return has_evidence


def replace_decimal_comma(text: str) -> str:
    """Rewrite a number such as "1.234,5" as "1234.5". Other text is returned unchanged."""
    if "," in text and _COMMA_NUMBER.fullmatch(text):
        return re.sub(r"[.\s]", "", text).replace(",", ".")
    return text


def strip_canvas_variables(text: str) -> str:
    """Remove the variables that precede a Canvas formula answer, as in "m=>21,42"."""
    variables = _CANVAS_VARIABLES.match(text)
    return (text[variables.end() :] if variables else text).replace("\\,", ",")


def coerce_number(text: str) -> object:
    """Return the float whose `repr` is exactly `text`, or else `text`.

    The grader parses a float twice as fast as a string, and the `repr` check preserves the digits.
    """
    try:
        return number if repr(number := float(text)) == text and abs(number) < 1e15 else text
    except ValueError:
        return text


def coerce_count(text: str) -> object:
    """Return `text` as an int if it has one to eight ASCII digits, or else unchanged."""
    return int(text) if len(text) < 9 and text.isascii() and text.isdecimal() else text


def coerce_json(text: str) -> object:
    """Decode a cell that holds a JSON object or array. Other text is left for the grader."""
    if text.startswith(("{", "[")):
        try:
            return decode_json(text)
        except InvalidSubmissionError:
            pass
    return text
