"""Recognizes bracketed values: JSON, Python's containers, NumPy arrays and R's `c()`.

The text is tokenized and never evaluated.
"""

import re
from collections.abc import Iterator
from typing import Any

from seedgrade.grading.parsing.console_output.blocks import (
    BlockMatch,
    build_mapping,
    contains_decimal,
    is_integer,
    is_value,
)

_MAX_DEPTH = 16
_CONSTRUCTOR = (
    r"(?<![\w.])(?:(?:np|numpy)\.\w+|c|list|dict\w*|array|tensor|Counter|OrderedDict|defaultdict)\("
)
_OPENING = re.compile(rf"{_CONSTRUCTOR}|[\[{{(]")
_TOKEN = re.compile(
    rf"""{_CONSTRUCTOR}|[\[\]{{}}():=]|"(?:[^"\\]|\\.)*+"|'[^']*+'|`[^`]*+`|<class\ '\w+'>
       | [^\s,\[\]{{}}():=]++""",
    re.VERBOSE,
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class _MalformedLiteralError(Exception):
    """The tokens are not a literal, so another recognizer may try the line."""


class _LiteralParser:
    """A recursive-descent parser over the tokens from one position in `lines` onward."""

    def __init__(self, lines: list[str], start: int, column: int) -> None:
        self._lines = lines
        self.line_index = start
        self.pending = _TOKEN.findall(lines[start], column)[::-1]  # This line's unread tokens.
        self.is_truncated = False

    def parse_value(self, depth: int = 0) -> Any:
        """Consume one value, and return it with its numbers as text."""
        token = self._take()
        if token[0] in "\"'`":
            return token[1:-1]
        if token[-1] in _CLOSING:
            return self._parse_container(token, depth + 1)
        if token in ("null", "None"):
            return None
        if is_value(token) or (token[0] not in ")]}:=" and self.pending[-1:] in (["="], [":"])):
            return token
        raise _MalformedLiteralError

    def _parse_container(self, opening: str, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise _MalformedLiteralError
        names, items = [], []
        for token in self._peek_until(_CLOSING[opening[-1]]):
            if token == "..." or token.startswith("<class"):
                self.is_truncated |= self._take() == "..."
                continue
            item = self.parse_value(depth)
            if self.pending[-1:] not in (["="], [":"]):
                items.append(item)
            elif self._take() == "=" and item == "dtype":
                self._take()
            elif item in ("shape", "dtype") and opening == "array(":
                self.parse_value(depth)
            else:
                names.append(str(item))
                items.append(self.parse_value(depth))
        if not names:
            if opening.endswith("(") and len(items) == 1:
                return items[0]
            return _pair_arrays(items) if opening == "(" else items
        if len(names) < len(items) or (mapping := build_mapping(names, items)) is None:
            raise _MalformedLiteralError
        return mapping

    def _peek_until(self, closing: str) -> Iterator[str]:
        while (token := self._take()) != closing:
            self.pending.append(token)
            yield token

    def _take(self) -> str:
        while not self.pending:
            self.line_index += 1
            if self.line_index == len(self._lines):
                raise _MalformedLiteralError
            self.pending = _TOKEN.findall(self._lines[self.line_index])[::-1]
        token: str = self.pending.pop()
        return token


def match_literal(lines: list[str], start: int) -> BlockMatch | None:
    """Match a literal that ends its line. Text before it, as in `MSE: [...]`, is its title."""
    line = lines[start]
    caption = re.match(r"[^\[{]*?(?:[:=]|<-) *(?=[\[{(]|[\w.]+\()|[^\[{(]* (?=[\[{])|\s*", line)
    column = caption.end() if caption and not _OPENING.match(line.lstrip()) else 0
    column += len(line[column:]) - len(line[column:].lstrip())
    is_matrix_header = line.startswith("[,", column)
    if not _OPENING.match(line, column) or is_matrix_header or contains_decimal(line[:column]):
        return None
    parser = _LiteralParser(lines, start, column)
    try:
        values = [parser.parse_value()]
        if parser.pending and _OPENING.match(parser.pending[-1]):
            values.append(parser.parse_value())
    except _MalformedLiteralError:
        return None
    value = values[0] if len(values) == 1 else _pair_arrays(values)
    if parser.pending or (isinstance(value, str) and column > 0):
        return None
    title = line[:column].strip(" :=<-")
    return BlockMatch(value, parser.line_index + 1, title, parser.is_truncated)


def _pair_arrays(items: list[Any]) -> Any:
    """Turn `numpy.unique(..., return_counts=True)`'s two arrays into a mapping."""
    if len(items) != 2 or not all(isinstance(item, list) for item in items):
        return items
    names, values = items
    are_names = all(isinstance(n, str) and (is_integer(n) or not is_value(n)) for n in names)
    if not are_names or len(names) != len(values):
        return items
    return build_mapping(names, values) or items
