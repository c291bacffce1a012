"""Incremental splitting of JSON documents, and the data frame formats of pandas and R."""

import json
import re
from collections.abc import Iterator
from typing import Any

from seedgrade.bulk.importers.answers.column_matching import ColumnMatcher
from seedgrade.bulk.importers.students.identity_columns import is_identity_heading
from seedgrade.grading.parsing.submission_json import InvalidSubmissionError, decode_json

# A column: an object of scalars keyed by row, or an array of two or more scalars.
_COLUMN_START = re.compile(r'\{\s*"[^"]*\d"\s*:\s*[^\s{]|\[\s*(?:"[^"]*"|[\w.]+)\s*,')
_WHITESPACE = re.compile(r"\s*")


def read_data_frame(
    text: str, spans: dict[str, slice], matcher: ColumnMatcher
) -> list[tuple[str, dict[str, Any]]]:
    """Return each row's name and values, or [] if the JSON object is not a data frame.

    Both column-oriented frames and pandas's "split" orientation are read. `spans` locates each top-
    level member in `text`.

    Raises:
        InvalidSubmissionError: If the rows or columns differ in length.
    """
    if spans.keys() - {"index"} == {"columns", "data"} and text[spans["data"].start] == "[":
        return _read_split_frame({key: text[span] for key, span in spans.items()})
    identity_span = next((span for key, span in spans.items() if is_identity_heading(key)), None)
    if not (
        _COLUMN_START.match(text, identity_span.start)
        if identity_span
        else _has_index(text, spans, matcher)
    ):
        return []
    columns = {key: _read_values(text[span]) for key, span in spans.items()}
    if all(text[span.start] == "{" for span in spans.values()):
        index = list(dict.fromkeys(name for column in columns.values() for name in column))
    elif len({tuple(column) for column in columns.values()}) > 1:
        raise InvalidSubmissionError(
            "This lists several students, but its columns differ in length."
        )
    else:
        index = list(next(iter(columns.values())))
    rows = [{key: column.get(name) for key, column in columns.items()} for name in index]
    return list(zip(get_row_names(index), rows, strict=True))


def get_row_names(index: list[str]) -> list[str]:
    """Return the row names in `index`, or empty names if it is a default index (0, 1, ...)."""
    return [""] * len(index) if index[:2] in (["0"], ["0", "1"]) else list(map(str.strip, index))


def _read_split_frame(texts: dict[str, str]) -> list[tuple[str, dict[str, Any]]]:
    header, cells = decode_json(texts["columns"]), list(_read_values(texts["data"]).values())
    if not all(type(row) is list and len(row) == len(header) for row in [header, *cells]):
        raise InvalidSubmissionError(
            'Each row of "data" must have a value for each of the "columns".'
        )
    index = list(map(str, _read_values(texts.get("index", "")).values())) or [""] * len(cells)
    if len(index) != len(cells):
        raise InvalidSubmissionError('Each row of "data" must have a name in "index".')
    rows = [dict(zip(map(str, header), row, strict=True)) for row in cells]
    return list(zip(get_row_names(index), rows, strict=True))


def _has_index(text: str, spans: dict[str, slice], matcher: ColumnMatcher) -> bool:
    """Return whether the members are columns indexed by student, not one student's answers."""
    if not all(text[span.start] == "{" for span in spans.values()):
        return False
    return any(
        target.label and len(list(iter_json_members(text[span]))) > 1
        for key, span in spans.items()
        if (target := matcher.match_target(key))
    )


def _read_values(text: str) -> dict[str, Any]:
    """Return an object's values by key, or an array's by position.

    Values are decoded individually, because a whole column can exceed the limits of one submission.
    """
    if not text.startswith(("{", "[")):
        return {}
    return {
        str(position) if key is None else key: decode_json(text[span])
        for position, (key, span) in enumerate(iter_json_members(text))
    }


def iter_json_members(text: str) -> Iterator[tuple[str | None, slice]]:
    """Yield the key (None in an array) and span of each member of a JSON object or array.

    The caller parses each record separately, with the rules and limits of an HTTP submission. An
    invalid record therefore affects no other, and a large class is never in memory as one tree.

    Raises:
        json.JSONDecodeError: If `text` is malformed.
    """
    decode_value = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode

    def skip_whitespace(offset: int) -> int:
        space = _WHITESPACE.match(text, offset)
        return space.end() if space else offset

    def consume_token(token: str, offset: int) -> int:
        if not text.startswith(token, offset):
            raise json.JSONDecodeError(f"Expecting '{token}'", text, offset)
        return skip_whitespace(offset + 1)

    is_object = not text.startswith("[")
    offset = consume_token("{" if is_object else "[", 0)
    closing_token = "}" if is_object else "]"
    while not text.startswith(closing_token, offset):
        key = None
        if is_object:
            consume_token('"', offset)
            key, offset = decode_value(text, offset)
            key = key.encode(errors="replace").decode()
            offset = consume_token(":", skip_whitespace(offset))
        _, end = decode_value(text, offset)
        yield key, slice(offset, end)
        offset = skip_whitespace(end)
        if not text.startswith(closing_token, offset):
            offset = consume_token(",", offset)
    if skip_whitespace(offset + 1) < len(text):
        raise json.JSONDecodeError("Extra data", text, skip_whitespace(offset + 1))
